//! What the images ask of arh-worker and arh-grader, tried without Docker.

use arh_testkit::{Fixture, Ran};

fn run(fixture: &Fixture, name: &str, arguments: &[&str]) -> Ran {
    Ran::of(&mut fixture.command(name, arguments))
}

#[test]
fn the_workers_build_is_arhs() {
    let fixture = Fixture::new("");
    let build = ["build", "--src", "src", "--out", "own"];
    run(&fixture, "arh-worker", &build).exits(0);
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    for name in ["compress", "decompress"] {
        assert_eq!(fixture.read(&format!("own/{name}")), fixture.read(&format!("bin/{name}")));
    }
    run(fixture.set_main("compress", "nonsense"), "arh-worker", &build).exits(1).says("build_failed");
}

#[test]
fn the_health_check_follows_the_worker() {
    let fixture = Fixture::new("");
    let (_worker, url) = fixture.worker();
    let health = |address: &str| run(&fixture, "arh-worker", &["health", "--listen", address]);
    health(url.strip_prefix("http://").unwrap()).exits(0);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    health(&silent.local_addr().unwrap().to_string()).exits(1);
}

#[test]
fn a_fetched_corpus_stands_in_for_the_challenges_and_a_wrong_one_is_never_fetched() {
    let fixture = Fixture::new("");
    run(&fixture, "arh-grader", &["fetch", "--to", "kept"]).exits(0);
    fixture.write("corpus.txt", "other");
    run(&fixture, "arh-grader", &["fetch", "--to", "wrong"]).exits(3).says("is not the pinned corpus");
    assert!(!fixture.path("wrong").exists());

    let (_worker, url) = fixture.worker();
    run(
        &fixture,
        "arh-grader",
        &["--worker", &url, "--corpus-dir", "kept", "--result", "out", "--keep-files"],
    )
    .exits(0)
    .says("valid: total_bytes");
    assert_eq!(fixture.read("out/archive"), fixture.corpus);
    assert_eq!(fixture.read("out/decompress"), fixture.read("bin/decompress"));
}

#[test]
fn the_dockerfiles_share_their_rust_stages() {
    let stages =
        |text: &'static str| text.split_once('\n').unwrap().1.split("\n\n").take(3).collect::<Vec<_>>();
    let worker = stages(include_str!("../../../../dockerfile.worker"));
    assert!(worker[2].contains("cargo build"));
    assert_eq!(worker, stages(include_str!("../../../../dockerfile.grader")));
}
