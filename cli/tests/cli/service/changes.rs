//! Tokens and files that change under a running server.

use std::fs::File;
use std::io::Write;
use std::time::SystemTime;

use arh_testkit::Fixture;
use serde_json::json;

use super::raw::{connect, head, status};
use super::{GAIN, HELD, NO_JOBS, Service, VISITOR, new_token};

#[test]
fn a_token_that_is_revoked_while_its_body_is_on_the_way_does_nothing() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    assert_eq!(service.settle(service.enqueue(&service.author, GAIN, "")), "accepted");
    assert_eq!(service.settle(service.enqueue(&service.author, HELD, "")), "held");
    let token = new_token(&service.fixture, &["leaving", "--owner"]);
    let requests = [
        ("/api/entries", json!({"files": {"compress/main.c": ""}})),
        ("/api/entries/2/review", json!({"verdict": "reject", "reason": "no"})),
        ("/api/entries/1/revoke", json!({"reason": "no"})),
        ("/api/rounds", json!({"note": "again", "files": {"compress/main.c": ""}})),
    ];
    let begun = requests.each_ref().map(|(path, body)| {
        let length = body.to_string().len();
        let headers =
            format!("Content-Type: application/json\r\nContent-Length: {length}\r\nExpect: 100-continue\r\n");
        let mut connection = connect(&service, &head(&format!("POST {path}"), &token, &headers));
        assert_eq!(status(&mut connection), 100, "{path}");
        connection
    });
    service.fixture.arh(&["token", "revoke", "leaving"]).exits(0);
    let seq = service.seq();

    for (mut connection, (path, body)) in begun.into_iter().zip(&requests) {
        connection.write_all(body.to_string().as_bytes()).unwrap();
        assert_eq!(status(&mut connection), 401, "{path}");
    }
    assert_eq!(service.seq(), seq, "something was written");
    for (path, body) in requests {
        service.post(&service.owner, path, body).is(200);
    }
}

#[test]
fn the_corpus_is_handed_out_whenever_it_has_the_pinned_bytes() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let fixture = &service.fixture;
    let assert_served =
        || assert_eq!(service.get(VISITOR, "/api/corpus").is(200).text.as_bytes(), fixture.corpus);
    assert_served();
    File::open(fixture.path("corpus.txt")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_served();
    fixture.write("corpus.txt", "other bytes");
    service.get(VISITOR, "/api/corpus").refuses(503, "corpus");
    fixture.write("corpus.txt", &fixture.corpus);
    assert_served();
}
