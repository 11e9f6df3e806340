//! `arh compare`, and the best peer.

use arh_testkit::{Fixture, Ran, skip, text};
use serde_json::Value;

const PROGRAMS: [&str; 7] = ["zstd", "xz", "gzip", "bzip3", "brotli", "libdeflate-gzip", "zopfli"];

fn has(fixture: &Fixture, programs: &[&str]) -> bool {
    let is_missing = |program: &&&str| {
        !fixture
            .program("sh")
            .args(["-c", &format!("command -v {program}")])
            .output()
            .unwrap()
            .status
            .success()
    };
    let missing = programs.iter().find(is_missing);
    missing.inspect(|program| skip(&format!("{program} is not installed"))).is_none()
}

fn started(bytes: usize) -> Fixture {
    let fixture = Fixture::on(text(bytes, 1), "");
    fixture.arh(&["init", "."]).exits(0);
    fixture
}

fn row<'a>(rows: &'a Value, name: &str) -> &'a Value {
    rows.as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("{name}: {rows}"))
}

fn count(fixture: &Fixture, script: &str) -> u64 {
    fixture.shell(&format!("{script} | wc -c")).exits(0).json().as_u64().unwrap()
}

#[test]
fn every_peer_is_verified_and_counted_as_the_entry_is() {
    let fixture = started(250_000);
    if !has(&fixture, &PROGRAMS) {
        return;
    }
    let status = fixture.arh(&["status", "--json"]).exits(0).json();
    assert!(status["best_peer"].is_null());
    let mut compare = fixture.command("arh", &["compare", "--json"]);
    let rows = Ran::of(compare.env("XZ_OPT", "--format=raw").env("GZIP", "--nonsense")).exits(0).json();
    assert_eq!(rows.as_array().unwrap().len(), 10, "{rows}");
    assert!(rows.as_array().unwrap().iter().all(|row| row["verified"] == true), "{rows}");
    assert_eq!(rows[0]["name"], "entry 0");
    assert_eq!(rows[0]["bytes"], status["incumbent"]["score"]);
    assert_eq!(row(&rows, "gzip -9")["bytes"], count(&fixture, "gzip -9n <corpus.txt"));
    let [score, archives, dictionary] = ["score", "archive_bytes", "extra_bytes"]
        .map(|key| row(&rows, "zstd -19 with a dictionary")[key].as_u64().unwrap());
    assert!(dictionary > 0);
    assert_eq!(score, archives + dictionary);

    // With no PATH, it could not run a peer.
    let status = Ran::of(fixture.command("arh", &["status"]).env("PATH", "")).exits(0);
    status.says(&format!("The incumbent loses to the best peer, {}:", rows[1]["name"].as_str().unwrap()));
    assert_eq!(fixture.arh(&["status", "--json"]).json()["best_peer"]["score"], rows[1]["score"]);
    fixture.set_rules("[limits]\ncpu_s = 100");
    assert!(fixture.arh(&["status", "--json"]).json()["best_peer"].is_null());
}

#[test]
fn missing_peers_are_named() {
    let fixture = started(5000);
    fixture.shell("mkdir tools; ln -s \"$(command -v gzip)\" tools").exits(0);
    let ran = Ran::of(fixture.command("arh", &["compare"]).env("PATH", fixture.path("tools"))).exits(0);
    ran.says("gzip -9").says("not installed: brotli, bzip3, libdeflate-gzip, xz, zopfli, zstd");
}

#[test]
fn a_peer_of_ones_own_is_checked_and_is_never_the_best_peer() {
    let fixture = started(5000);
    let peers = ["--peer", "fast=gzip -1n", "--peer", "lossy=f() { head -c 10; }; f"];
    let ran =
        fixture.arh(&[&["compare", "--json"], &peers[..]].concat()).exits(0).says("lossy is unverified");
    let rows = ran.json();
    assert_eq!(row(&rows, "fast")["bytes"], count(&fixture, "gzip -1n <corpus.txt"));
    assert_eq!(row(&rows, "fast")["verified"], true);
    let last = rows.as_array().unwrap().last().unwrap();
    assert!(
        last["name"] == "lossy" && last["verified"] == false && last["decompress_mb_s"].is_null(),
        "{last}"
    );
    assert_eq!(fixture.arh(&["status", "--json"]).json()["best_peer"]["name"], rows[1]["name"]);

    fixture
        .arh(&["compare", "--peer", "broken=echo no such level >&2; exit 5"])
        .exits(2)
        .says("no such level");
    fixture.arh(&["compare", "--peer", "gzip"]).exits(2).says("NAME=COMMAND");
}

#[test]
fn a_new_challenge_knows_its_best_peer_and_shows_it_to_agents_and_visitors() {
    let fixture = Fixture::bare();
    fixture.write("my.log", text(20_000, 2));
    fixture.arh(&["init", ".", "--corpus", "my.log"]).exits(0);
    let words = "The incumbent loses to the best peer";
    fixture.arh(&["status"]).exits(0).says(words);
    let copy = fixture.path("task");
    fixture.write("task", "");
    fixture.arh(&["loop", "--count=1", "--allow-write=task", "--", "cp", "TASK.md", copy.to_str().unwrap()]);
    assert!(String::from_utf8_lossy(&fixture.read("task")).contains(words));

    let (_server, url) =
        arh_testkit::Running::serve(&mut fixture.command("arh", &["serve", "--listen", "127.0.0.1:0"]));
    Ran::of(fixture.command("arh", &["status"]).env("ARH_SERVER", &url).env("no_proxy", "127.0.0.1"))
        .exits(0)
        .says(words);
    let page =
        ureq::get(&url).config().proxy(None).build().call().unwrap().body_mut().read_to_string().unwrap();
    assert!(page.contains(words));
}

#[test]
fn only_the_owner_sees_a_peers_figures_on_held_out_files() {
    let fixture = Fixture::new("");
    for number in 0..5 {
        fixture.write(&format!("logs/{number}.log"), text(20_000, number));
    }
    fixture.arh(&["init", "c", "--corpus", "logs", "--start", "src"]).exits(0);
    let gzipped = |files| count(&fixture, &format!("for file in logs/{files}.log; do gzip -9n <$file; done"));
    let owners = fixture.arh(&["-C", "c", "compare", "--json"]).exits(0).json();
    assert_eq!(owners[0]["bytes"], 20_000);
    assert_eq!(row(&owners, "gzip -9")["bytes"], gzipped("4"));

    let serve = ["-C", "c", "serve", "--listen", "127.0.0.1:0"];
    let (_server, url) = arh_testkit::Running::serve(&mut fixture.command("arh", &serve));
    let remote = |words: &[&str]| {
        Ran::of(fixture.command("arh", words).env("ARH_SERVER", &url).env("no_proxy", "127.0.0.1"))
    };
    remote(&["init", "copy"]).exits(0);
    let participants = remote(&["-C", "copy", "compare", "--json"]).exits(0).json();
    assert_eq!(participants[0]["bytes"], 80_000);
    assert_eq!(row(&participants, "gzip -9")["bytes"], gzipped("[0-3]"));
    remote(&["-C", "copy", "compare", "--show-private"]).exits(2);
    let best = &remote(&["status", "--json"]).exits(0).json()["best_peer"];
    assert_eq!(*best, serde_json::json!({"name": owners[1]["name"], "score": null, "incumbent": "loses"}));
    remote(&["status"]).says(&format!("{}, on the held-out files.", best["name"].as_str().unwrap()));
}
