//! Quotas, the closing time, and requests that are too large or make no sense.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use arh_testkit::Fixture;
use serde_json::json;

use super::{GAIN, NO_JOBS, Service, VISITOR};

#[test]
fn each_author_has_a_cap_on_pending_and_on_daily_submissions() {
    let service = Service::start(Fixture::dial("[service]\nmax_pending = 2\nmax_daily = 3"), NO_JOBS);
    let submit = |token: &str, name: &str| service.post_file(token, name, "", "");
    let retry_after_s = |answer: super::Answer| answer.header("retry-after").parse::<u64>().unwrap();
    for name in ["a.h", "b.h"] {
        submit(&service.author, name).is(200);
    }
    assert!(retry_after_s(submit(&service.author, "c.h").refuses(429, "2 pending submissions")) >= 1);
    assert_eq!(submit(&service.author, "a.h").is(200).json()["repeat"], true);
    submit(&service.rival, "d.h").is(200);

    for id in ["1", "2"] {
        service.arh(&service.author, &["cancel", id]).exits(0);
    }
    submit(&service.author, "c.h").is(200);
    let wait_s = retry_after_s(submit(&service.author, "e.h").refuses(429, "in 24 hours"));
    assert!((80_000..=86_400).contains(&wait_s), "{wait_s}");
    service.fixture.set_total(GAIN);
    service.arh(&service.author, &["submit"]).exits(2).says("24 hours").says("try again in");
    for name in ["f.h", "g.h", "h.h", "i.h"] {
        submit(&service.owner, name).is(200);
    }
}

#[test]
fn a_hosts_error_costs_no_quota() {
    let service = Service::start(Fixture::dial("[service]\nmax_pending = 1\nmax_daily = 1"), NO_JOBS);
    assert_eq!(service.settle(0), "accepted");
    let id = service.enqueue(&service.author, GAIN, "");
    service.post_file(&service.author, "a.h", "", "").is(429);

    service.fixture.write("corpus.txt", "not the corpus");
    assert_eq!(service.settle(id), "error");
    let is_given_up = || service.fixture.show(id)["pending"] == false;
    arh_testkit::eventually("the gate steps over it", || is_given_up().then_some(()));
    service.arh(&service.rival, &["wait", "1"]).exits(3);

    service.fixture.write("corpus.txt", &service.fixture.corpus);
    service.arh(&service.author, &["wait", "1", "--timeout", "0"]).exits(4);
    assert_eq!(service.settle(id), "accepted");
}

#[test]
fn after_the_closing_time_only_the_owner_submits() {
    for (closes_at, status, words) in
        [("2001-02-03T04:05:00Z", 403, "Closed at"), ("2999-02-03T04:05:00Z", 200, "Closes at")]
    {
        let service = Service::start(Fixture::dial(&format!("[service]\ncloses_at = {closes_at}")), NO_JOBS);
        service.post_file(&service.author, "a.h", "", "").is(status);
        service.post_file(&service.owner, "b.h", "", "").is(200);
        assert!(service.get(VISITOR, "/").text.contains(words));
        service.arh(VISITOR, &["init", "copy"]).exits(0);
    }
}

#[test]
fn a_body_is_refused_before_it_is_read() {
    let service = Service::start(
        Fixture::dial("[submission]\nmax_tree_bytes = 10_000\nmax_diff_bytes = 1000"),
        NO_JOBS,
    );
    // None of these sends the body that it announces.
    for (token, status) in [("arh_0", "401"), (&service.author, "413")] {
        let mut line = TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
        let head = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: 5000000");
        write!(line, "POST /api/entries HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        let answer = BufReader::new(line).lines().next().unwrap().unwrap();
        assert!(answer.contains(status), "{answer}");
    }
    service
        .post(&service.owner, "/api/entries/0/revoke", json!({"reason": "x".repeat(70_000)}))
        .refuses(413, "limit");

    // Past the rules' caps the verdict is the ledger's, as it is locally.
    service.fixture.write("long.diff", "x".repeat(5_000_000)).write("src/large.h", "x".repeat(5_000_000));
    service.arh(&service.author, &["submit", "long.diff"]).exits(1).says("refused").says("max_diff_bytes");
    service.arh(&service.author, &["submit"]).exits(1).says("refused").says("max_tree_bytes");
}

#[test]
fn a_large_submission_without_a_token_is_told_why() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    service.fixture.write("src/large.h", "x".repeat(8_000_000));
    service.arh(VISITOR, &["submit"]).exits(2).says("ARH_TOKEN");
}

#[test]
fn every_refusal_is_json_that_names_the_cause() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    for (path, status, words) in [
        ("/nothing", 404, "/openapi.json"),
        ("/api/entries/9", 404, "no entry 9"),
        ("/api/entries/18446744073709551615/wait", 404, "no entry"),
        ("/api/entries/-1", 400, "-1"),
        ("/api/entries/0/files/..%2Fcorpus.txt", 400, "archive"),
        ("/api/entries/0/cancel", 405, "Method"),
        ("/api/entries/0/wait?timeout_s=-1", 400, "negative"),
        ("/api/entries?status=fine", 400, "accepted"),
        ("/api/entries?autor=author", 400, "autor"),
        ("/api/entries?limit=501", 400, "before"),
    ] {
        service.get(VISITOR, path).refuses(status, words);
    }
    for (body, words) in [
        (json!({}), "exactly one"),
        (json!({"diff": "", "files": {}}), "exactly one"),
        (json!({"files": {"a.c": "!"}}), "base64"),
        (json!({"diff": "", "note": "x".repeat(5000)}), "shorten"),
        (json!("text"), "expected"),
    ] {
        service.post(&service.author, "/api/entries", body).refuses(400, words);
    }
    let escaping = service.post(&service.author, "/api/entries", json!({"files": {"../a.c": ""}})).is(200);
    assert_eq!(escaping.json()["status"], "refused");
}
