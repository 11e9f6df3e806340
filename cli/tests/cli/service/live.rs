//! Events, waiting, metrics, and stopping.

use std::io::{BufRead, BufReader};

use arh_testkit::{Fixture, Running, eventually};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{GAIN, HELD, NO_JOBS, Service, VISITOR, serve};

pub fn follow(
    service: &Service,
    query: &str,
    headers: &[(&str, &str)],
) -> impl Iterator<Item = Value> + use<> {
    let answer = service.open("GET", &format!("/api/events{query}"), headers, "");
    assert_eq!(answer.headers()["content-type"], "text/event-stream");
    let lines = BufReader::new(answer.into_body().into_reader()).lines().map_while(Result::ok);
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
}

/// The value of the metric whose line starts so.
fn metric(service: &Service, name: &str) -> Option<u64> {
    let text = service.get(VISITOR, "/metrics").is(200).text;
    text.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
}

#[test]
fn events_come_in_order_from_any_process_and_can_be_resumed() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let (start, live) = (service.seq(), follow(&service, "", &[]));
    assert_eq!(service.settle(service.enqueue(&service.author, HELD, "")), "held");
    let end = service.seq();
    let events: Vec<Value> = live.take((end - start) as usize).collect();

    assert!(events.iter().map(|event| event["seq"].as_u64().unwrap()).eq(start + 1..=end));
    let of_entry = events.iter().filter(|event| event["entry"] == 1);
    let told: Vec<Value> = of_entry.map(|event| json!([event["event"], event["status"]])).collect();
    assert_eq!([&told[0], &told[told.len() - 1]], [&json!(["submitted", null]), &json!(["decided", "held"])]);
    for event in &events {
        let mut keys: Vec<_> = event.as_object().unwrap().keys().collect();
        keys.sort();
        assert_eq!(keys, ["at", "entry", "event", "seq", "status"]);
    }

    assert_eq!(follow(&service, "?after=0", &[]).next().unwrap()["seq"], 1);
    let last_seen = (start + 1).to_string();
    assert_eq!(follow(&service, "?after=0", &[("last-event-id", &last_seen)]).next().unwrap(), events[1]);
}

#[test]
fn events_end_for_a_token_that_is_revoked() {
    let service = Service::start(Fixture::dial("[service]\nprivate = true"), NO_JOBS);
    let mut live = follow(&service, "", &[("authorization", &format!("Bearer {}", service.rival))]);
    service.enqueue(&service.author, GAIN, "");
    assert_eq!(live.next().unwrap()["event"], "submitted");
    service.fixture.arh(&["token", "revoke", "rival"]).exits(0);
    service.enqueue(&service.author, HELD, "");
    assert_eq!(live.next(), None);
}

#[test]
fn a_wait_outlasts_a_stop_and_a_crash_of_the_server() {
    let mut service = Service::start(Fixture::dial(""), NO_JOBS);
    let (address, mut live) = (service.url.replace("http://", ""), follow(&service, "", &[]));
    service.fixture.set_total(GAIN);
    let submit = Running::start(&mut service.command(&service.author, &["submit"]));
    let polls = r#"arh_http_requests_total{route="/api/entries/{id}/wait",code="200"}"#;
    eventually("it waits", || metric(&service, polls));
    service.arh(&service.rival, &["wait", "1", "--timeout", "0.2"]).exits(4).says("place 2 in the queue");

    service.server.signal(Signal::SIGTERM);
    assert!(eventually("the server stops", || service.server.has_ended()).success());
    assert_eq!(live.by_ref().count(), 1, "the stream ends with the server");
    service.arh(&service.rival, &["wait", "1", "--timeout", "0.2"]).exits(3).says("cannot reach the server");
    // Dropping a server kills it.
    drop(serve(&service.fixture, &address, NO_JOBS));
    service.server = serve(&service.fixture, &address, &[]).0;
    submit.finish().exits(0).says("entry 1: accepted").says("trying again");
}

#[test]
fn a_wait_ends_when_only_the_owner_can_move_the_queue() {
    let fixture = Fixture::new("");
    fixture.set_main("decompress", "return 1;").arh(&["init", "."]).exits(0);
    let service = Service::start(fixture, &[]);
    service.fixture.set_main("decompress", "return copy();");
    service.arh(&service.author, &["submit"]).exits(3).says("the baseline, entry 0, is invalid");
    service.arh(&service.author, &["wait", "1", "--timeout", "100"]).exits(4);
    assert!(service.get(VISITOR, "/").text.contains("the baseline, entry 0, is invalid"));

    service.fixture.set_main("decompress", "copy(); return 0;");
    service.arh(&service.owner, &["round", "--src", "src"]).exits(0).says("entry 2: accepted");
    service.arh(&service.author, &["wait", "1"]).exits(1).says("not_improved");
}

#[test]
fn metrics_follow_the_history_and_the_requests() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    assert_eq!(metric(&service, "arh_incumbent_bytes"), None);
    service.settle(service.enqueue(&service.author, GAIN, ""));
    service.enqueue(&service.author, HELD, "");
    service.get(VISITOR, "/healthz").is(200);
    for path in ["/one", "/two", "/api/entries/8", "/api/entries/9"] {
        service.get(VISITOR, path).is(404);
    }
    for (name, value) in [
        ("arh_incumbent_bytes", GAIN),
        ("arh_unreviewed_gain_bytes", 1000),
        ("arh_pending_entries", 1),
        (r#"arh_entries{status="accepted"}"#, 2),
        (r#"arh_entries{status="held"}"#, 0),
        (r#"arh_http_requests_total{route="other",code="404"}"#, 2),
        (r#"arh_http_requests_total{route="/api/entries/{id}",code="404"}"#, 2),
        (r#"arh_http_request_seconds_count{route="/healthz"}"#, 1),
    ] {
        assert_eq!(metric(&service, name), Some(value), "{name}");
    }
}
