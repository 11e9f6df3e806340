//! With ARH_SERVER the verbs say what they say locally.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use arh_testkit::{Fixture, Ran, history};
use serde_json::json;

use super::{GAIN, HELD, NO_JOBS, Service, VISITOR};

/// Leaves out what differs from run to run: the time of day, and what the programs used.
fn steady(ran: &Ran) -> (Option<i32>, Vec<&str>) {
    let start = |line| {
        ["compress: ", " at 2", "  CPU s", "   0."]
            .iter()
            .fold(line, |line: &str, mark| line.split(mark).next().unwrap())
    };
    (ran.status, ran.stdout.lines().map(start).collect())
}

#[test]
fn the_verbs_give_the_same_output_locally_and_through_a_server() {
    let (service, local) = (Service::start(Fixture::dial(""), &[]), Fixture::dial(""));
    for fixture in [&service.fixture, &local] {
        for (folder, total) in [("gain", GAIN), ("small", GAIN - 1), ("large", HELD), ("larger", HELD - 1)] {
            fixture.variant(folder, &fixture.dial_compressor(total, ""));
        }
        fixture.variant("broken", "int main(").write("gain/data.bin", [0, 255, 10]);
        fixture.write("stray.diff", b"--- a/src/no.c\n+++ b/src/no.c\n@@ -1 +1 @@\n-\xff\n+b\n");
    }
    for (status, line) in [
        (0, "submit --src gain -m naïve&more"),
        (0, "submit --src gain"),
        (1, "submit --src broken"),
        (1, "submit stray.diff"),
        (1, "submit --src large --base 0"),
        (1, "submit --src larger --base 0"),
        (2, "submit --src small --base 99"),
        (2, "cancel 1"),
        (0, "review 5 reject -m no"),
        (0, "review 4 approve -m yes"),
        (2, "review 4 approve -m twice"),
        (0, "revoke 4 -m copied"),
        (0, "wait 1"),
        (0, "checkout --to work"),
        (2, "checkout --to small"),
        (0, "rebase --src work"),
        (0, "export --git"),
        (0, "export"),
        (2, "round"),
    ] {
        let arguments: Vec<&str> = line.split(' ').collect();
        let here = Ran::of(local.command("arh", &arguments).env("ARH_AUTHOR", "organiser")).exits(status);
        let there = service.arh(&service.owner, &arguments);
        assert_eq!(steady(&here), steady(&there), "{line}: {}", there.stderr);
        assert!(status != 2 || here.stderr == there.stderr, "{line}: {here:?} {there:?}");
    }
    assert_eq!(service.fixture.read("work/data.bin"), [0, 255, 10]);

    // On one history they agree to the byte.
    for line in [
        "status",
        "log",
        "log --grep ÏVE&m",
        "log --status invalid",
        "log --author organiser --before 4 -n 2",
        "log -n 0",
        "log --frontier",
        "show 0",
        "show 1 --diff",
        "show 2",
        "show 3 --diff",
        "show 4 --out kept",
        "show 99",
        "wait 5",
    ] {
        for json in [&[][..], &["--json"]] {
            let arguments: Vec<&str> = line.split(' ').chain(json.iter().copied()).collect();
            let (here, there) = (service.fixture.arh(&arguments), service.arh(&service.owner, &arguments));
            assert_eq!(
                (here.status, here.stdout, here.stderr),
                (there.status, there.stdout, there.stderr),
                "{line}"
            );
        }
    }
    service.fixture.arh(&["verify", "kept/decompress", "kept/archive"]).exits(0).says("80,000");
}

#[test]
fn a_parent_that_the_caller_may_not_read_gives_way_to_its_base() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let submit = |token: &str, total: u64| {
        service.fixture.set_total(total);
        service.arh(token, &["submit", "--no-wait", "--json"]).json()
    };
    submit(&service.rival, GAIN);
    let own = submit(&service.author, GAIN - 1000);
    assert_eq!(own["base"], 0);
    assert_eq!(submit(&service.author, GAIN - 2000)["base"], own["id"]);
}

#[test]
fn a_long_log_comes_in_pages() {
    let fixture = Fixture::dial("");
    history::grow(fixture.root(), 520);
    let service = Service::start(fixture, NO_JOBS);
    for count in ["500", "501", "9999"] {
        let arguments = ["log", "-n", count];
        assert_eq!(service.arh(VISITOR, &arguments).exits(0).stdout, service.fixture.arh(&arguments).stdout);
    }
    let first = service.get(VISITOR, "/entries").text;
    assert!(
        first.contains("/entries/470\"") && !first.contains("/entries/469\"") && first.contains("before=470")
    );
    assert!(!service.get(VISITOR, "/entries?before=50").text.contains("Older entries"));
}

#[test]
fn a_participant_gets_the_challenge_and_nothing_private() {
    let fixture = Fixture::dial(
        "[gate]\nk = 7\n[audit]\nreferences = [\"unannounced\"]\nprivate.logs = \"unannounced\"",
    );
    fixture.write("unannounced/a.c", "int a;\n").write("PROGRAM.md", "The owner's words.\n");
    let service = Service::start(fixture, &[]);
    service.fixture.set_total(GAIN);
    service.arh(&service.rival, &["submit"]).exits(0);

    let home = Fixture::bare();
    let arh =
        |arguments: &[&str]| Ran::of(service.command(&service.author, arguments).current_dir(home.root()));
    arh(&["submit", "-"]).exits(1).says("refused");
    arh(&["init", "."]).exits(0).says("Fetched");
    let rules = String::from_utf8(home.read("autoresearch.toml")).unwrap();
    assert!(rules.contains("k = 7") && !rules.contains("unannounced") && !rules.contains("/tmp"), "{rules}");
    assert_eq!(home.read("data/corpus.txt"), service.fixture.corpus);
    assert_eq!(home.read("PROGRAM.md"), b"The owner's words.\n");
    let parent: serde_json::Value = serde_json::from_slice(&home.read("src/.arh-base")).unwrap();
    assert_eq!(
        parent,
        json!({"id": 1, "tree_sha256": service.fixture.show(1)["tree_sha256"], "origin": "init"})
    );
    let fingerprint = service.get(VISITOR, "/api/status").json()["fingerprint"].take();
    assert_eq!(home.run().exits(0).json()["fingerprint"], fingerprint);

    home.write("src/compress/main.c", service.fixture.dial_compressor(GAIN - 1000, ""));
    arh(&["init", "."]).exits(0);
    arh(&["try", "--bytes", "100k"]).exits(0).says("entry 1");
    arh(&["submit"]).exits(0).says("by author").says("on entry 1");

    service.arh(&service.author, &["init", "."]).exits(2).says("a challenge of its own");
    arh(&["init", "own", "--corpus", "PROGRAM.md"]).exits(2).says("unset ARH_SERVER");
}

/// Answers requests in turn with these status lines and bodies.
fn mock(answers: Vec<(&'static str, String)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((status, body), line) in answers.into_iter().zip(listener.incoming()) {
            let mut line = line.unwrap();
            BufReader::new(&line).lines().map_while(Result::ok).find(String::is_empty);
            write!(line, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    url
}

#[test]
fn a_server_is_not_trusted_with_a_participants_files() {
    let hash = arh_contract::digest::sha256(b"abc");
    let handout = |path: &str| {
        let rules = format!("[corpus]\nname = \"c\"\npath = \"{path}\"\nbytes = 3\nsha256 = \"{hash}\"");
        ("200 OK", json!({"rules": rules}).to_string())
    };
    let escaping = ("200 OK", json!({"id": 0, "files": {"../../out": ""}}).to_string());
    for (answers, status, words) in [
        (vec![handout("../out")], 2, "must be in data/"),
        (vec![handout("data/c"), ("200 OK", "abd".into())], 3, "not the one that its rules pin"),
        (vec![handout("data/c"), ("200 OK", "abc".into()), escaping], 2, "goes through `..`"),
        (vec![("200 OK", "<html>".into())], 2, "check ARH_SERVER"),
        (vec![("302 Found\r\nLocation: /elsewhere", String::new())], 2, "302"),
        (vec![("502 Bad Gateway", "<html>".into())], 3, "cannot reach"),
    ] {
        let home = Fixture::bare();
        Ran::of(home.command("arh", &["init", "copy"]).env("ARH_SERVER", mock(answers)))
            .exits(status)
            .says(words);
        assert!(!home.path("out").exists());
    }
    Ran::of(Fixture::bare().command("arh", &["log"]).env("ARH_SERVER", "localhost:1"))
        .exits(2)
        .says("must be a URL");
}
