//! Who may write, and who may read what.

use arh_testkit::Fixture;
use serde_json::{Value, json};

use super::{GAIN, HELD, NO_JOBS, Service, VISITOR, new_token};

/// They set and clear a cookie, and change nothing on the server.
const SESSION_PATHS: [&str; 2] = ["/sign-in", "/sign-out"];

/// A request with which the owner succeeds. Entry 1 is held, and entry 2 is queued; both are one author's.
fn sound_request(operation: &Value) -> (u64, Value) {
    match operation["operationId"].as_str().unwrap() {
        "submit" => (0, json!({"files": {"compress/main.c": ""}})),
        "cancel" | "retry" => (2, Value::Null),
        "review" => (1, json!({"verdict": "reject", "reason": "no"})),
        "revoke" => (1, json!({"reason": "no"})),
        "reinstate" => (3, json!({})),
        "new_round" => (0, json!({"note": "again", "files": {"compress/main.c": ""}})),
        other => panic!("{other} writes, and this test has no request for it"),
    }
}

#[test]
fn no_route_that_writes_works_without_the_right_token() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    assert_eq!(service.settle(service.enqueue(&service.author, HELD, "")), "held");
    service.enqueue(&service.author, GAIN, "");
    service.enqueue(&service.author, GAIN - 1, "");
    service.post(&service.owner, "/api/entries/3/revoke", json!({"reason": "no"})).is(200);
    let revoked = new_token(&service.fixture, &["organiser-before", "--owner"]);
    service.get(&revoked, "/held").is(200);
    service.fixture.arh(&["token", "revoke", "organiser-before"]).exits(0);
    let (cookie, seq) = (service.cookie(&service.owner), service.seq());
    let cookie_value = cookie.split_once('=').unwrap().1;

    let mut writes = Vec::new();
    for (index, (method, path, operation)) in service.routes(1).into_iter().enumerate() {
        if SESSION_PATHS.contains(&path.as_str()) {
            continue;
        }
        for other in ["POST", "PUT", "PATCH", "DELETE"] {
            service.ask(other, VISITOR, &path, &Value::Null).refuses(401, "needs a token");
        }
        if method == "GET" {
            service.open("GET", &path, &[("authorization", &format!("Bearer {}", service.owner))], "");
            continue;
        }
        let (id, body) = sound_request(&operation);
        let path = service.routes(id).swap_remove(index).1;
        for wrong in ["arh_0", &revoked, cookie_value, &service.owner[..20]] {
            service.ask(&method, wrong, &path, &body).refuses(401, "wrong or was revoked");
        }
        let headers = [("cookie", cookie.as_str()), ("content-type", "application/json")];
        service.send(&method, &path, &headers, &body.to_string()).is(401);
        let barred_agents = match operation["security"][0]["token"][0].as_str() {
            Some("owner") => vec![&service.author, &service.rival],
            Some("author") => vec![&service.rival],
            _ => vec![],
        };
        assert_eq!(barred_agents.is_empty(), path == "/api/entries", "only a submission is for any token");
        for agent in barred_agents {
            service.ask(&method, agent, &path, &body).refuses(403, "owner");
        }
        writes.push((method, path, body));
    }
    assert_eq!(service.seq(), seq, "something was written");

    assert_eq!(writes.len(), 7);
    for (method, path, body) in writes {
        service.ask(&method, &service.owner, &path, &body).is(200);
    }
}

#[test]
fn sources_that_wait_or_are_held_are_for_their_author_and_the_owner() {
    const MARKER: &str = "a secret idea";
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let held = service.enqueue(&service.author, HELD, MARKER);
    assert_eq!(service.settle(held), "held");
    let queued = service.enqueue(&service.author, GAIN, MARKER);
    let is_about_sources = |path: &str| {
        ["/diff", "/sources", "/sources.zip", "/files/archive"].iter().any(|end| path.ends_with(end))
    };

    for id in [held, queued] {
        let of_entry = |path: &String| {
            path.contains(&format!("/{id}")) && !path.ends_with("/wait") && !path.ends_with("/held-out")
        };
        for (_, path, _) in
            service.routes(id).iter().filter(|(method, path, _)| method == "GET" && of_entry(path))
        {
            for outsider in [VISITOR, &service.rival] {
                let answer = service.get(outsider, path).is(if is_about_sources(path) { 403 } else { 200 });
                assert!(!answer.text.contains(MARKER), "{path}");
            }
            for insider in [&service.author, &service.owner] {
                service.get(insider, path).is(if id == queued && path.ends_with("archive") {
                    404
                } else {
                    200
                });
            }
        }
        assert!(service.get(&service.author, &format!("/entries/{id}")).text.contains(MARKER));
        let entry = service.get(&service.rival, &format!("/api/entries/{id}")).json();
        assert_eq!(
            [&entry["readable"], &entry["result"], &entry["audit"]],
            [&json!(false), &Value::Null, &Value::Null]
        );
        service
            .arh(&service.rival, &["checkout", &id.to_string(), "--to", "taken"])
            .exits(2)
            .says("only its author");
    }
    service
        .post(&service.rival, "/api/entries", json!({"diff": "", "base": queued}))
        .refuses(403, "only its author");

    assert_eq!(service.settle(queued), "accepted");
    assert!(service.get(VISITOR, &format!("/api/entries/{queued}/diff")).is(200).text.contains(MARKER));
}

#[test]
fn a_private_challenge_shows_nothing_without_a_token() {
    let service = Service::start(
        Fixture::dial("[project]\nname = \"unannounced\"\n[service]\nprivate = true"),
        NO_JOBS,
    );
    service.settle(0);
    let cookie = service.cookie(&service.rival);
    for (_, path, _) in service.routes(0).iter().filter(|(method, ..)| method == "GET") {
        let is_open = path == "/healthz" || path == "/sign-in";
        for accept in ["*/*", "text/html"] {
            let answer =
                service.send("GET", path, &[("accept", accept)], "").is(if is_open { 200 } else { 401 });
            assert!(!answer.text.contains("unannounced"), "{path}");
        }
        assert_ne!(service.open("GET", path, &[("cookie", &cookie)], "").status(), 401, "{path}");
    }
    service.arh(VISITOR, &["log"]).exits(2).says("private");
    service.arh(&service.rival, &["log"]).exits(0);

    service.fixture.arh(&["token", "revoke", "rival"]).exits(0);
    service.send("GET", "/", &[("cookie", &cookie)], "").is(401);
}

#[test]
fn a_token_is_shown_once_and_names_the_author() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let listed = service.fixture.arh(&["token", "list"]).exits(0).says("author").says("owner");
    let stored =
        ["ledger.db", "ledger.db-wal"].map(|file| service.fixture.read(&format!(".arh/{file}"))).concat();
    let stored = String::from_utf8_lossy(&stored);
    assert!(
        stored.contains("organiser")
            && !stored.contains(&service.author[4..])
            && !listed.stdout.contains(&service.author[4..])
    );

    assert_eq!(service.post_file(&service.rival, "a.h", "", "").json()["author"], "rival");
    service
        .post(&service.rival, "/api/entries", json!({"diff": "", "author": "author"}))
        .refuses(400, "author");
    service.fixture.arh(&["token", "revoke", "nobody"]).exits(2).says("no token");
    service.fixture.arh(&["token", "create", "two\nlines"]).exits(2).says("one line");
}

#[test]
fn other_sites_cannot_use_a_browser_against_the_server() {
    let options = ["--jobs", "0", "--public-url", "https://contest.example"];
    let service = Service::start(Fixture::dial(""), &options);
    for (host, status) in
        [("localhost:1", 200), ("[::1]", 200), ("Contest.example", 200), ("rebound.example", 421)]
    {
        service.send("GET", "/api/status", &[("host", host)], "").is(status);
    }
    service.sign_in(&service.author, "cross-site").is(403);
    service.sign_in("arh_0", "same-origin").is(401);
    let signed_in = service.sign_in(&service.author, "same-origin");
    let cookie = signed_in.header("set-cookie");
    assert!(
        cookie.ends_with("HttpOnly; SameSite=Lax; Secure") && !cookie.contains(&service.author),
        "{cookie}"
    );

    for path in ["/", "/api/entries/0/diff", "/nothing"] {
        let answer = service.get(VISITOR, path);
        assert!(answer.header("content-security-policy").starts_with("default-src 'none'"));
        assert_eq!(answer.header("x-content-type-options"), "nosniff");
        assert!(!answer.headers.contains_key("access-control-allow-origin"));
    }
}

#[test]
fn an_entry_built_on_a_secret_one_does_not_give_it_away() {
    const MARKER: &str = "a secret idea";
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let secret = service.enqueue(&service.author, HELD, MARKER);
    let change = |hunk: &str| {
        let diff = format!("--- src/compress/main.c\n+++ src/compress/main.c\n@@\n // {MARKER}\n{hunk}\n");
        service.post(&service.author, "/api/entries", json!({"diff": diff, "base": secret})).json()["id"]
            .as_u64()
            .unwrap()
    };
    let (refused, invalid) = (change("-a line that it lacks"), change(&format!("+not C; // {MARKER}")));
    assert_eq!([service.settle(secret), service.settle(invalid)], ["held", "invalid"]);

    let shows_it =
        |token: &str, id: u64| service.get(token, &format!("/entries/{id}")).is(200).text.contains(MARKER);
    for id in [refused, invalid] {
        assert!(shows_it(&service.author, id) && !shows_it(&service.rival, id));
        service
            .get(VISITOR, &format!("/api/entries/{id}/sources"))
            .refuses(403, "built on entry 1, which is held");
    }
    service.arh(&service.owner, &["review", "1", "approve", "-m", "read it"]).exits(0);
    assert!(shows_it(VISITOR, invalid));

    let withdrawn = service.enqueue(&service.author, 70_000, MARKER);
    let child =
        service.post(&service.author, "/api/entries", json!({"diff": "no diff", "base": withdrawn})).json();
    service.arh(&service.author, &["cancel", &withdrawn.to_string()]).exits(0);
    service.get(VISITOR, &format!("/api/entries/{}/sources", child["id"])).refuses(403, "which is cancelled");
}

#[test]
fn what_was_never_public_stays_private_however_it_ends() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let is_public = |id: u64| service.get(VISITOR, &format!("/api/entries/{id}")).json()["readable"] == true;
    let submit = |name: &str, total: u64, idea: &str| {
        let fixture = &service.fixture;
        fixture.variant(name, &fixture.dial_compressor(total, ""));
        fixture.write(&format!("{name}/common/idea.h"), format!("static int {idea}_of_great_worth;\n"));
        let submitted =
            service.arh(&service.author, &["submit", "--src", name, "--base", "0", "--no-wait", "--json"]);
        let id = submitted.json()["id"].as_u64().unwrap();
        (id, service.settle(id))
    };
    let (rejected, revoked) = (submit("a", HELD, "first").0, submit("b", HELD + 1, "second").0);
    // It names a public base, but holds the code of a private entry.
    let (follow_up, verdict) = submit("c", 110_000, "first");
    assert_eq!(verdict, "not_improved");
    let unrelated = submit("d", 110_001, "third").0;

    service.fixture.arh(&["review", &rejected.to_string(), "reject", "-m", "no"]).exits(0);
    for id in [revoked, unrelated] {
        service.fixture.arh(&["revoke", &id.to_string(), "-m", "no"]).exits(0);
    }
    assert_eq!([rejected, revoked, follow_up, unrelated].map(is_public), [false, false, false, true]);
    service.get(&service.rival, &format!("/api/entries/{follow_up}/sources.zip")).is(403);

    // The refusal of a diff quotes its base, and so that private code.
    let diff =
        "--- a/src/common/idea.h\n+++ b/src/common/idea.h\n@@ -1 +1 @@\n-static int other;\n+int more;\n";
    let refused =
        service.post(&service.author, "/api/entries", json!({"diff": diff, "base": follow_up})).json();
    assert!(refused["detail"].as_str().unwrap().contains("first_of_great_worth"), "{refused}");
    let seen = service.get(VISITOR, &format!("/api/entries/{}", refused["id"]));
    assert!(!seen.text.contains("great_worth"), "{}", seen.text);
}
