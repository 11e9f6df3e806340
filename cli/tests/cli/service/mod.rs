//! `arh serve`: its API, its pages, and the verbs against it.

mod access;
mod browser;
mod changes;
mod contest;
mod floods;
mod held_out;
mod hosting;
mod limits;
mod live;
mod pages;
mod raw;
mod snapshots;
mod verbs;
mod webdriver;

use std::process::Command;

use arh_testkit::{Fixture, Ran, Running, binary};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request, Response};

const VISITOR: &str = "";
/// What is submitted stays queued, until a local `arh wait` does the work.
const NO_JOBS: &[&str] = &["--jobs", "0"];

// Totals for `Fixture::dial`.
const GAIN: u64 = 99_000;
const HELD: u64 = 80_000;

struct Service {
    server: Running,
    fixture: Fixture,
    url: String,
    owner: String,
    author: String,
    rival: String,
}

#[derive(Debug)]
struct Answer {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Answer {
    #[track_caller]
    fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// Checks that it is `{"error": …}` with these words.
    #[track_caller]
    fn refuses(self, status: u16, words: &str) -> Self {
        assert!(self.json()["error"].as_str().is_some_and(|error| error.contains(words)), "{self:?}");
        self.is(status)
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

fn http_agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
    config.http_status_as_error(false).build().new_agent()
}

fn serve(fixture: &Fixture, address: &str, options: &[&str]) -> (Running, String) {
    Running::serve(fixture.command("arh", &["serve", "--listen", address]).args(options))
}

fn new_token(fixture: &Fixture, arguments: &[&str]) -> String {
    Ran::of(fixture.command("arh", &["token", "create"]).args(arguments)).exits(0).stdout.trim().into()
}

impl Service {
    fn start(fixture: Fixture, options: &[&str]) -> Self {
        let [owner, author, rival] =
            [&["organiser", "--owner"][..], &["author"], &["rival"]].map(|who| new_token(&fixture, who));
        let (server, url) = serve(&fixture, "127.0.0.1:0", options);
        Self { server, fixture, url, owner, author, rival }
    }

    fn command(&self, token: &str, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command("arh", arguments);
        command.env("ARH_SERVER", &self.url).env("ARH_TOKEN", token);
        command
    }

    /// To be run in the challenge's folder, with `$ARH` set.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.fixture.root());
        shell.env("ARH", binary("arh")).env_remove("ARH_DATABASE_URL");
        shell
    }

    fn arh(&self, token: &str, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(token, arguments))
    }

    /// Submits a tree with this total whose source holds `marker`, and does not wait. Gives its id.
    fn enqueue(&self, token: &str, total: u64, marker: &str) -> u64 {
        self.fixture
            .write("src/compress/main.c", self.fixture.dial_compressor(total, &format!("// {marker}")));
        // The folder stands for each author's own, so it has no parent and builds on the incumbent.
        let _ = std::fs::remove_file(self.fixture.path("src/.arh-base"));
        self.arh(token, &["submit", "--no-wait", "--json"]).json()["id"].as_u64().unwrap()
    }

    /// Has a process other than the server do the work.
    fn settle(&self, id: u64) -> Value {
        self.fixture.arh(&["wait", &id.to_string(), "--json"]).json()["status"].take()
    }

    fn open(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Response<ureq::Body> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        match matches!(method, "GET" | "DELETE") {
            true => http_agent().run(request.body(()).unwrap()),
            false => http_agent().run(request.body(body).unwrap()),
        }
        .unwrap()
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let (head, mut body) = self.open(method, path, headers, body).into_parts();
        let text = String::from_utf8_lossy(&body.read_to_vec().unwrap()).into_owned();
        Answer { status: head.status.as_u16(), headers: head.headers, text }
    }

    fn ask(&self, method: &str, token: &str, path: &str, body: &Value) -> Answer {
        let bearer = format!("Bearer {token}");
        let headers = [("content-type", "application/json"), ("authorization", &bearer)];
        self.send(method, path, &headers[..if token == VISITOR { 1 } else { 2 }], &body.to_string())
    }

    fn get(&self, token: &str, path: &str) -> Answer {
        self.ask("GET", token, path, &Value::Null)
    }

    fn post(&self, token: &str, path: &str, body: Value) -> Answer {
        self.ask("POST", token, path, &body)
    }

    /// A diff that adds one file.
    fn post_file(&self, token: &str, name: &str, line: &str, note: &str) -> Answer {
        let diff = format!("--- /dev/null\n+++ b/src/{name}\n@@ -0,0 +1 @@\n+{line}\n");
        self.post(token, "/api/entries", json!({"diff": diff, "note": note}))
    }

    fn sign_in(&self, token: &str, site: &str) -> Answer {
        let headers = [("content-type", "application/x-www-form-urlencoded"), ("sec-fetch-site", site)];
        self.send("POST", "/sign-in", &headers, &format!("token={token}"))
    }

    fn cookie(&self, token: &str) -> String {
        self.sign_in(token, "same-origin").is(303).header("set-cookie").split(';').next().unwrap().into()
    }

    fn seq(&self) -> u64 {
        self.get(&self.owner, "/api/status").json()["seq"].as_u64().unwrap()
    }

    /// Every route, from the router's own description: its method, its path for entry `id`, and its operation.
    fn routes(&self, id: u64) -> Vec<(String, String, Value)> {
        let description = self.get(&self.owner, "/openapi.json").is(200).json();
        let mut routes = Vec::new();
        for (pattern, operations) in description["paths"].as_object().unwrap() {
            let path = pattern
                .replace("{id}", &id.to_string())
                .replace("{file}", "archive")
                .replace("{sha256}", "0");
            for (method, operation) in operations.as_object().unwrap() {
                routes.push((method.to_uppercase(), path.clone(), operation.clone()));
            }
        }
        assert!(routes.len() > 25, "{routes:?}");
        routes
    }
}
