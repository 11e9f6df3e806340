//! The server in a container, and its log.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::Stdio;

use arh_testkit::{Fixture, Running, eventually, repository};
use nix::sys::signal::Signal;

use super::raw::{connect, head, status};
use super::{NO_JOBS, Service, VISITOR, serve};

#[test]
fn names_are_checked_when_a_containers_port_is_published_on_loopback() {
    let mut service = Service::start(Fixture::dial(""), NO_JOBS);
    for (options, for_a_strange_name) in [
        ("", 200),
        ("--published-on 8000", 200),
        ("--published-on 0.0.0.0:8000", 200),
        ("--published-on 127.0.0.1:8000", 421),
        ("--published-on [::1]:8000", 421),
    ] {
        let options = format!("--jobs 0 --public-url https://contest.example {options}");
        let (server, url) =
            serve(&service.fixture, "0.0.0.0:0", &options.split_whitespace().collect::<Vec<_>>());
        service.server = server;
        service.url = url.replace("0.0.0.0", "127.0.0.1");
        let answer = |host| service.send("GET", "/api/status", &[("host", host)], "").status;
        let answers = ["localhost:8000", "contest.example", "rebound.example:8000"].map(answer);
        assert_eq!(answers, [200, 200, for_a_strange_name], "{options}");
    }

    let compose = std::fs::read_to_string(repository().join("deploy/compose.yaml")).unwrap();
    let published = compose.split("ports: [\"").nth(1).unwrap().split(":8000\"]").next().unwrap();
    assert!(compose.contains(&format!("--published-on, \"{published}\"")));
}

/// Starts the server again with this filter, and gives what it logs of a request.
fn log_of_a_request(service: &mut Service, filter: &[&str], path: &str) -> String {
    let mut command = service.fixture.command("arh", &["serve", "--listen", "127.0.0.1:0", "--jobs", "0"]);
    let mut server = command.args(filter).env_remove("ARH_LOG").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    service.url = lines.find_map(|line| Some(line.strip_prefix("arh: listening on ")?.into())).unwrap();
    let answered = status(&mut connect(service, &head(&format!("GET {path}"), VISITOR, "")));
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(answered, 404);
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn requests_are_logged_only_when_asked_for_and_stay_text() {
    let mut service = Service::start(Fixture::dial(""), NO_JOBS);
    let quiet = log_of_a_request(&mut service, &[], "/nothing");
    assert!(!quiet.contains("/nothing") && quiet.lines().all(|line| line.starts_with("arh: ")), "{quiet}");
    let full = log_of_a_request(&mut service, &["--log", "arh=debug"], "/a\u{202e}b");
    assert!(full.contains(r"arh: GET /a\u{202e}b: 404 in "), "{full}");
}

#[test]
fn a_log_that_cannot_be_written_is_no_error() {
    let mut service = Service::start(Fixture::dial(""), NO_JOBS);
    service.server.signal(Signal::SIGKILL);
    eventually("the server ends", || service.server.has_ended());
    let address = service.url.replace("http://", "");
    let script = format!("exec \"$ARH\" serve --listen {address} --jobs 0 --log arh=debug 2>/dev/full");
    service.server = Running::start(&mut service.shell(&script));
    eventually("it listens", || TcpStream::connect(&address).ok());
    service.get(VISITOR, "/healthz").is(200);
}
