//! init, and the downloads, against stand-ins on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arh_contract::Config;
use arh_contract::digest::sha256;
use arh_testkit::{Fixture, Ran, Running, eventually, text};

#[test]
fn init_writes_enwik8s_challenge_whose_file_shows_the_defaults() {
    let fixture = Fixture::bare();
    fixture.arh(&["init", "new"]).exits(0);
    assert_eq!(Config::load(&fixture.path("new/autoresearch.toml")).unwrap(), Config::default());
    fixture.write("small.txt", "abc").arh(&["-C", "new/src", "run", "--corpus", "small.txt"]).exits(0);
}

#[test]
fn init_pins_a_copy_of_any_file_and_keeps_what_is_there() {
    let fixture = Fixture::bare();
    fixture.write("my \"odd\" näme.log", text(5000, 1)).write("other.log", "x").write("empty", "");
    fixture.arh(&["init", "new", "--corpus", "my \"odd\" näme.log", "--slice", "3k"]).exits(0);
    std::fs::remove_file(fixture.path("my \"odd\" näme.log")).unwrap();
    let result = fixture.arh(&["-C", "new", "run", "--json"]).exits(0).json();
    assert_eq!(
        (&result["corpus_sha256"], &result["corpus_pinned"]),
        (&sha256(&text(3000, 1)).into(), &true.into())
    );

    let rules = fixture.read("new/autoresearch.toml");
    fixture.write("new/src/compress/main.c", "mine").arh(&["init", "new"]).exits(0).says("Kept");
    fixture.arh(&["init", "new", "--corpus", "other.log"]).exits(2).says("already holds a challenge");
    assert_eq!(
        (fixture.read("new/src/compress/main.c"), fixture.read("new/autoresearch.toml")),
        (b"mine".into(), rules)
    );
    fixture.arh(&["init", "none", "--corpus", "empty"]).exits(2).says("is empty");
}

/// Serves `body` at /file, redirects /moved there, and counts the bodies sent.
///
/// /unsteady is first refused and then cut short. As a proxy it has `body` at any URL with a path of /proxied.
fn file_server(body: Vec<u8>) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, served) = (listener.local_addr().unwrap(), Arc::new(AtomicUsize::new(0)));
    let counter = served.clone();
    std::thread::spawn(move || {
        let mut unsteady_requests = 0;
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let target = head[0].split(' ').nth(1).unwrap();
            unsteady_requests += usize::from(target == "/unsteady");
            let (status, body) = match target {
                "/unsteady" if unsteady_requests == 1 => ("503 Busy".into(), &[][..]),
                "/file" | "/unsteady" | "/zig/zig-x86_64-linux-0.17.0.tar.xz" | "/z.whl" => {
                    ("200 OK".into(), &body[..])
                }
                url if url.starts_with("http://") && url.ends_with("/proxied") => {
                    ("200 OK".into(), &body[..])
                }
                "/moved" => ("302 Found\r\nLocation: /file".into(), &[][..]),
                "/away" => {
                    (format!("302 Found\r\nLocation: http://localhost:{}/file", address.port()), &[][..])
                }
                _ => ("404 Not Found".to_owned(), &[][..]),
            };
            counter.fetch_add(usize::from(!body.is_empty()), Ordering::SeqCst);
            write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            )
            .unwrap();
            let is_cut = target == "/unsteady" && unsteady_requests == 2;
            stream.write_all(if is_cut { &body[..100] } else { body }).unwrap();
        }
    });
    (format!("http://{address}"), served)
}

/// `arh verify` of a copying codec against a corpus at `url`, with a cache of the fixture's own.
fn verify_from(fixture: &Fixture, url: &str) -> Running {
    verify_with(fixture, url, &[])
}

/// No other variable reaches it, so the host's own proxy is never asked.
fn verify_with(fixture: &Fixture, url: &str, variables: &[(&str, &str)]) -> Running {
    let pin = format!(
        "name = \"remote\"\nurl = \"{url}\"\nbytes = 20000\nsha256 = \"{}\"",
        sha256(&fixture.corpus)
    );
    fixture
        .write("remote/autoresearch.toml", format!("[corpus]\n{pin}\n[build]\negress = [\"127.0.0.1\"]\n"));
    let mut verify = fixture.command("arh", &["-C", "remote", "verify", "bin/decompress", "corpus.txt"]);
    Running::start(
        verify.env_clear().env("ARH_CACHE_DIR", fixture.path("cache")).envs(variables.iter().copied()),
    )
}

#[test]
fn the_corpus_is_downloaded_once_and_only_if_it_is_the_pinned_one() {
    let fixture = Fixture::new("");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let (wrong, _) = file_server(text(20_000, 9));
    verify_from(&fixture, &format!("{wrong}/file")).finish().exits(3).says("is not the pinned corpus");
    let (right, served) = file_server(fixture.corpus.clone());
    verify_from(&fixture, &format!("{right}/away"))
        .finish()
        .exits(3)
        .says("\"localhost\" is not in `egress`");
    verify_from(&fixture, &format!("{right}/moved")).finish().exits(0);
    verify_from(&fixture, &format!("{right}/moved")).finish().exits(0);
    assert_eq!(served.load(Ordering::SeqCst), 1);
}

#[test]
fn without_a_download_the_error_says_where_to_put_the_file() {
    let fixture = Fixture::new("");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let url = format!("{}/absent", file_server(Vec::new()).0);
    let ran = verify_from(&fixture, &url).finish().exits(3);
    let folder = ran.stderr.split_once("remote.zip in ").unwrap().1.split_once(", or").unwrap().0;
    std::fs::write(format!("{folder}/remote"), &fixture.corpus).unwrap();
    verify_from(&fixture, &url).finish().exits(0);
}

#[test]
fn a_download_that_is_refused_or_cut_short_is_tried_again() {
    let fixture = Fixture::new("");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let (server, served) = file_server(fixture.corpus.clone());
    verify_from(&fixture, &format!("{server}/unsteady")).finish().exits(0);
    assert_eq!(served.load(Ordering::SeqCst), 2);
}

#[test]
fn a_download_goes_through_the_proxy_of_its_scheme() {
    let fixture = Fixture::new("");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let url = format!("{}/proxied", file_server(Vec::new()).0);
    let (proxy, _) = file_server(fixture.corpus.clone());
    let proxy = proxy.as_str();
    verify_with(&fixture, &url, &[("https_proxy", proxy)]).finish().exits(3).says("404");
    verify_with(&fixture, &url, &[("http_proxy", proxy), ("no_proxy", "127.0.0.0/8")])
        .finish()
        .exits(3)
        .says("404");
    verify_with(&fixture, &url, &[("http_proxy", proxy)]).finish().exits(0);
}

#[test]
fn a_mirror_of_the_toolchain_is_asked_and_held_to_the_pins() {
    let fixture = Fixture::new("[build]\negress = []");
    let (mirror, _) = file_server(b"forged".into());
    for (path, words) in [("zig/", "not the pinned 1cbe"), ("z.whl", "not the pinned 9707"), ("none", "404")]
    {
        let mut prepare = fixture.command("arh-worker", &["prepare"]);
        prepare.env_clear().env("PATH", "").env("ARH_CACHE_DIR", fixture.path("cache"));
        Ran::of(prepare.env("ARH_ZIG_MIRROR", format!("{mirror}/{path}"))).exits(3).says(words);
    }
}

/// A build on an empty cache, with a stand-in pip that runs `script` to download, and no other host allowed.
fn build_with_pip(fixture: &Fixture, script: &str) -> Running {
    // Not rewritten while it may be running.
    if !fixture.path("tools/pip").exists() {
        fixture.write("tools/pip", "#!/bin/sh\n[ \"$1\" = --version ] || eval \"$SCRIPT\"\n");
        std::fs::set_permissions(fixture.path("tools/pip"), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut build = fixture.command("arh", &["build", "--out", "bin"]);
    build.env("PATH", format!("{}:/usr/bin:/bin", fixture.path("tools").display())).env("SCRIPT", script);
    Running::start(
        build.env("ARH_CACHE_DIR", fixture.path("cache")).env_remove("ARH_ZIG").env_remove("ARH_ZIG_MIRROR"),
    )
}

#[test]
fn a_toolchain_with_the_wrong_hash_is_never_kept() {
    let fixture = Fixture::new("[build]\negress = []");
    build_with_pip(&fixture, "echo forged > zig.whl").finish().exits(3).says("not the pinned");
    build_with_pip(&fixture, "echo no index >&2; exit 1").finish().exits(3).says("no index").says("ARH_ZIG");
    assert_eq!(std::fs::read_dir(fixture.path("cache")).unwrap().count(), 1, "only the lock");
}

#[test]
fn a_second_fetch_waits_for_the_first_and_clears_what_it_left() {
    let fixture = Fixture::new("[build]\negress = []");
    let first = build_with_pip(&fixture, "touch half; touch ../../../started; exec sleep 1000");
    eventually("the first fetch starts", || fixture.path("started").exists().then_some(()));
    let second = build_with_pip(&fixture, "echo \"found [$(ls)]\" >&2; exit 1");
    eventually("the second has opened the lock", || {
        let open = std::fs::read_dir(format!("/proc/{}/fd", second.pid())).unwrap().flatten();
        let mut targets = open.filter_map(|entry| std::fs::read_link(entry.path()).ok());
        targets.find(|path| path.extension().is_some_and(|ending| ending == "lock"))
    });
    assert!(fixture.shell("ls cache/*.partial/download").exits(0).stdout.contains("half"));
    drop(first);
    second.finish().exits(3).says("found []");
}

#[test]
fn arh_zig_must_be_the_pinned_version() {
    let fixture = Fixture::new("");
    Ran::of(fixture.command("arh", &["run"]).env("ARH_ZIG", "/bin/echo"))
        .exits(3)
        .says("its version is \"version\"");
}
