//! Nothing of the held-out files reaches a participant.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use arh_testkit::{Fixture, Ran};
use serde_json::{Value, json};

use super::live::follow;
use super::{Service, VISITOR};
use crate::many_files::held_out::{SECRET_BYTES, padded, set_compressor};
use crate::many_files::on_size;

/// The baseline's, and 654,321 more.
const SPYS_SCORE: u64 = 669_521;

/// The answers of `arh mcp` to these calls.
fn over_mcp(service: &Service, calls: &[Value]) -> String {
    let mut command = service.command(&service.author, &["mcp"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        .unwrap();
    let mut answers = lines.next().unwrap().unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    for (id, call) in (1..).zip(calls) {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": call}))
            .unwrap();
        answers += &lines.next().unwrap().unwrap();
    }
    drop(input);
    server.wait().unwrap();
    answers
}

#[test]
fn no_route_verb_export_or_tool_tells_of_them() {
    let service = Service::start(padded(), &[]);
    let fixture = &service.fixture;
    for (first, status) in [
        (on_size(SECRET_BYTES, "padding += 654321;"), "not_improved"),
        (on_size(SECRET_BYTES, "return 41;"), "invalid"),
        ("padding = 0;".into(), "accepted"),
    ] {
        set_compressor(fixture, &first);
        assert_eq!(service.arh(&service.author, &["submit", "--json"]).json()["status"], status);
    }
    let content = |name| {
        String::from_utf8(fixture.read(name)).unwrap()[..60]
            .lines()
            .max_by_key(|line| line.len())
            .unwrap()
            .to_owned()
    };
    let mut secrets =
        ["secret-5", "unseen-10", ".arh/held-out", "669521", "669,521", "654,321", "compress_exit:"]
            .map(String::from)
            .to_vec();
    secrets.extend(["-654321".into(), content("logs/a/secret-5.log"), content("logs/unseen-10")]);
    let check = |place: &str, text: &str| {
        for secret in &secrets {
            assert!(!text.contains(secret), "{place} tells {secret}");
        }
    };

    let mut paths = vec!["/api/entries?frontier=true".to_owned()];
    for id in 0..=3 {
        paths.extend(
            service.routes(id).into_iter().filter(|(method, ..)| method == "GET").map(|(_, path, _)| path),
        );
        paths.extend(["items", "decompress"].map(|file| format!("/api/entries/{id}/files/{file}")));
    }
    paths.sort();
    paths.dedup();
    paths.retain(|path| path != "/api/events");
    for path in &paths {
        for token in [VISITOR, &service.author] {
            check(path, &service.get(token, path).text);
        }
    }
    let events = follow(&service, "?after=0", &[]).take(service.seq() as usize);
    check("/api/events", &events.collect::<Value>().to_string());
    let calls =
        [("status", json!({})), ("log", json!({})), ("show", json!({"id": 1})), ("show", json!({"id": 2}))];
    let answers =
        over_mcp(&service, &calls.map(|(name, arguments)| json!({"name": name, "arguments": arguments})));
    assert!(answers.contains("held_out_failed") && answers.contains("public_score"), "{answers}");
    check("mcp", &answers);

    let home = Fixture::bare();
    let as_participant = |script: &str| {
        let mut shell = home.program("sh");
        Ran::of(shell.args(["-ec", script]).env("ARH_SERVER", &service.url).env("ARH_TOKEN", &service.author))
    };
    let verbs = "$ARH init c; cd c; $ARH run --out out; $ARH try; $ARH status; $ARH log; $ARH show 1 --out one; $ARH show 2; \
                 $ARH export --to best; $ARH export 1 --to miss; $ARH export --git --to line; find . -type f -print -exec cat {} +";
    let ran = as_participant(verbs).exits(0).says("valid on logs (8 files, 36,000 bytes)");
    check("a participant's folder", &format!("{}{}", ran.stdout, ran.stderr));
    as_participant("$ARH -C c show 1 --show-private").exits(2).says("owner's token");
    as_participant("$ARH -C c run --show-private").exits(3).says("only the challenge's owner");

    service.get(&service.author, "/api/entries/1/held-out").refuses(403, "owner");
    let shown = service.arh(&service.owner, &["show", "1", "--show-private", "--json"]).exits(0).json();
    assert_eq!([&shown["score"], &shown["held_out"]["result"]["primary"]["value"]], [&json!(SPYS_SCORE); 2]);
}
