//! Readers who take all that they can get.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::net::TcpStream;

use arh_testkit::{Fixture, Running, eventually};

use super::raw::{connect, head, status};
use super::{GAIN, NO_JOBS, Service, VISITOR};

const DESCRIPTORS: usize = 256;

fn service_with_few_descriptors() -> Service {
    let mut service = Service::start(Fixture::dial(""), NO_JOBS);
    let script = format!("ulimit -n {DESCRIPTORS}; exec \"$ARH\" serve --listen 127.0.0.1:0 --jobs 1");
    (service.server, service.url) = Running::serve(&mut service.shell(&script));
    service
}

fn follow(service: &Service, token: &str) -> TcpStream {
    let mut events = connect(service, &head("GET /api/events", token, ""));
    assert_eq!(status(&mut events), 200);
    events
}

fn tells_of_an_entry(events: TcpStream) -> bool {
    BufReader::new(events).lines().map_while(Result::ok).any(|line| line.contains("\"submitted\""))
}

#[track_caller]
fn assert_closed(connection: &mut TcpStream) {
    if let Err(error) = connection.read_to_end(&mut Vec::new()) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
}

#[test]
fn visitors_connections_keep_neither_tokens_nor_jobs_out() {
    let service = service_with_few_descriptors();
    let followers = [&service.owner, &service.rival].map(|token| follow(&service, token));
    let mut oldest = follow(&service, VISITOR);
    let kinds = [
        String::new(),
        "GET / HTTP/1.1\r\nHost: loc".into(),
        head("GET /api/events", VISITOR, ""),
        head("GET /api/entries/0/wait", VISITOR, ""),
        head("GET /entries?grep=a", "arh_0", ""),
        head("GET /openapi.json", VISITOR, "").repeat(20),
    ];
    let _flood: Vec<_> =
        kinds.iter().cycle().take(DESCRIPTORS + 20).map(|text| connect(&service, text)).collect();

    service.fixture.set_total(GAIN);
    service.arh(&service.author, &["submit"]).exits(0).says("entry 1: accepted");
    service.get(VISITOR, "/healthz").is(200);
    assert!(followers.into_iter().all(tells_of_an_entry));
    assert_closed(&mut oldest);
}

#[test]
fn one_authors_connections_keep_nobody_else_out() {
    let service = service_with_few_descriptors();
    let followers = [&service.owner, &service.author, VISITOR].map(|token| follow(&service, token));
    let mut flood: Vec<_> = (0..DESCRIPTORS / 2).map(|_| follow(&service, &service.rival)).collect();

    service.post_file(&service.author, "a.h", "", "").is(200);
    assert!(followers.into_iter().all(tells_of_an_entry));
    assert_closed(&mut flood[0]);
}

#[test]
fn a_request_that_is_too_long_or_never_ends_is_cut_off() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let mut unfinished =
        ["", "GET / HT", &head("GET /healthz", VISITOR, "")].map(|text| connect(&service, text));
    let form = "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 10\r\n";
    let mut without_body = connect(&service, &head("POST /sign-in", VISITOR, form));

    let endless = format!("GET / HTTP/1.1\r\nLong: {}", "a".repeat(64 << 10));
    assert_eq!(status(&mut connect(&service, &endless)), 431);
    assert_eq!(status(&mut without_body), 408);
    unfinished.iter_mut().for_each(assert_closed);
}

#[test]
fn answers_that_visitors_leave_unread_take_only_their_share_of_memory() {
    const PATH: &str = "/api/entries/1/diff";
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    service.fixture.write("src/large.txt", "x".repeat(30 << 20));
    service.enqueue(&service.author, GAIN, "");
    assert_eq!(service.settle(1), "accepted");
    let ask = |token: &str| connect(&service, &head(&format!("GET {PATH}"), token, ""));

    let mut unread: Vec<_> = (0..256 / 30).map(|_| ask(VISITOR)).collect();
    assert!(unread.iter_mut().all(|answer| status(answer) == 200));
    service.get(VISITOR, PATH).refuses(429, "large answers");
    service.get(VISITOR, "/").is(200);
    assert_eq!(status(&mut ask(&service.rival)), 200);

    unread.pop();
    eventually("there is room again", || (status(&mut ask(VISITOR)) == 200).then_some(()));
}

#[test]
fn a_search_has_a_limit_on_its_text() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    for start in ["/api/entries?grep=", "/entries?grep=", "/api/entries?author=", "/api/entries?tree="] {
        service.get(VISITOR, &format!("{start}{}", "a".repeat(256))).is(200);
        for length in [257, 60_000] {
            service.get(VISITOR, &format!("{start}{}", "a".repeat(length))).refuses(400, "256 bytes");
        }
        service.get(VISITOR, &format!("{start}%00")).refuses(400, "NUL");
    }
}
