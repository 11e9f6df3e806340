//! arh-grader's faults before any exchange. Its work is tested with the other binaries, in the cli crate.

use arh_testkit::{Fixture, Ran};

fn grade(fixture: &Fixture) -> Ran {
    let idle = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    fixture.write("result/result.json", "stale").write("result/items.json", "stale");
    Ran::of(
        fixture
            .command("arh-grader", &["--result", "result"])
            .env("WORKER_URL", format!("http://{}", idle.local_addr().unwrap())),
    )
}

#[test]
fn a_wrong_corpus_is_a_result() {
    let fixture = Fixture::new("");
    grade(fixture.write("corpus.txt", "other")).exits(0);
    assert!(String::from_utf8(fixture.read("result/result.json")).unwrap().contains("\"invalid_set\": 1"));
    assert!(!fixture.path("result/items.json").exists());
}

#[test]
fn no_stale_result_outlives_a_bad_config() {
    let fixture = Fixture::new("[limit]");
    grade(&fixture).exits(2).says("unknown field `limit`");
    assert_eq!(std::fs::read_dir(fixture.path("result")).unwrap().count(), 0);
}
