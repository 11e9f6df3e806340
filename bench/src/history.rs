//! The ledger's verbs on long histories, through each interface.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use arh_contract::text::commas;
use arh_testkit::{Fixture, Running, codec, eventually};
use serde_json::{Value, json};

use crate::measure::{fresh_comment, header, quantile, race, row, seconds, time};

const ROUNDS: usize = 21;

pub struct Served {
    process: Running,
    pub url: String,
    pub token: String,
    agent: ureq::Agent,
}

impl Served {
    /// A server that runs no jobs.
    pub fn start(fixture: &Fixture) -> Self {
        Self::with_jobs(fixture, "0")
    }

    fn with_jobs(fixture: &Fixture, jobs: &str) -> Self {
        let token = fixture.arh(&["token", "create", "bench", "--owner"]).exits(0).stdout.trim().into();
        let serve = ["serve", "--listen", "127.0.0.1:0", "--jobs", jobs];
        let (process, url) = Running::serve(&mut fixture.command("arh", &serve));
        Self { process, url, token, agent: agent() }
    }

    fn get(&self, agent: &ureq::Agent, path: &str) {
        agent.get(format!("{}{path}", self.url)).call().unwrap().body_mut().read_to_vec().unwrap();
    }

    fn post(&self, path: &str, body: Value) {
        let request = self
            .agent
            .post(format!("{}{path}", self.url))
            .header("authorization", format!("Bearer {}", self.token));
        request.send(body.to_string()).unwrap().body_mut().read_to_vec().unwrap();
    }
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

struct Mcp(Child, BufReader<std::process::ChildStdout>);

impl Mcp {
    fn start(fixture: &Fixture) -> Self {
        let mut child =
            fixture.command("arh", &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut mcp = Self(child, answers);
        let client = json!({"name": "bench", "version": "0"});
        mcp.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn send(&mut self, message: Value) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut answer = String::new();
        self.1.read_line(&mut answer).unwrap();
        assert!(answer.contains("\"result\"") && !answer.contains("\"isError\":true"), "{answer}");
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.0.stdin.take();
        let _ = self.0.wait();
    }
}

fn with_history(fixture: &Fixture, entries: u64) {
    // Made in memory, where 300,000 commits need no disk, and measured on the disk.
    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    let staging = memory.path().display();
    fixture.arh(&["init", "."]).exits(0);
    crate::measure::shell(fixture, &format!("cp -R autoresearch.toml .arh {staging}; rm -r .arh"));
    arh_testkit::history::grow(memory.path(), entries);
    crate::measure::shell(fixture, &format!("cp -R {staging}/.arh .; sync -f ."));
}

pub fn verbs() {
    let fixture = Fixture::new("");
    // A refused diff is on record, and needs no job.
    let refused = || format!("Not a diff {}", fresh_comment());
    let mut table = vec![Vec::new(); 9];
    let sizes = [10, 10_000, 100_000];
    for entries in sizes {
        with_history(&fixture, entries);
        let verbs: [(&[&str], &str, &str, Value); 9] = [
            (&["--version"], "/healthz", "rules", json!({})),
            (&["status"], "/api/status", "status", json!({})),
            (&["show", "7"], "/api/entries/7", "show", json!({"id": 7})),
            (&["wait", "1"], "/api/entries/1/wait", "wait", json!({"id": 1})),
            (&["log"], "/api/entries", "history", json!({})),
            (&["log", "--grep", "absent"], "/api/entries?grep=absent", "history", json!({"grep": "absent"})),
            (&["log", "--frontier"], "/api/entries?frontier=true", "history", json!({"frontier": true})),
            (&["checkout", "--to", "copy"], "/api/sources", "sources", json!({})),
            (&["submit", "new.diff"], "", "submit", json!({"diff": refused(), "note": ""})),
        ];
        let by_command = verbs.each_ref().map(|(words, ..)| {
            fixture.write("new.diff", refused());
            race(ROUNDS, [&mut || assert!(fixture.arh(words).status < Some(2))])[0]
        });
        let (server, mut mcp) = (Served::start(&fixture), Mcp::start(&fixture));
        for ((cells, by_command), (words, path, tool, arguments)) in
            table.iter_mut().zip(by_command).zip(verbs)
        {
            let [over_http, by_mcp] = race(
                ROUNDS,
                [
                    &mut || match path {
                        "" => server.post("/api/entries", json!({"diff": refused()})),
                        path => server.get(&server.agent, path),
                    },
                    &mut || mcp.ask("tools/call", json!({"name": tool, "arguments": arguments})),
                ],
            );
            if cells.is_empty() {
                cells.push(format!(
                    "`{}`",
                    words
                        .iter()
                        .take(2)
                        .filter(|word| word.starts_with("--") || *word == &words[0])
                        .copied()
                        .collect::<Vec<_>>()
                        .join(" ")
                ));
            }
            cells.push(
                [by_command, over_http, by_mcp].map(|seconds| format!("{:.1}", seconds * 1e3)).join(" / "),
            );
        }
    }
    let titles = sizes.map(|entries| format!("{} entries", commas(entries)));
    header(&["ms: command / HTTP / MCP", &titles[0], &titles[1], &titles[2]]);
    table.iter().for_each(|cells| row![cells.join(" | ")]);
}

pub fn readers() {
    let fixture = Fixture::new("");
    with_history(&fixture, 10_000);
    let server = Served::with_jobs(&fixture, "1");
    header(&[
        "50 readers, without a pause",
        "Requests a second",
        "Median",
        "99th percentile",
        "`/healthz`, 99th",
    ]);
    for state in ["Idle", "While a job runs"] {
        if state != "Idle" {
            let spin = codec::program("while (clock() < 60 * CLOCKS_PER_SEC); return copy();");
            fixture.write("src/compress/main.c", spin);
            let mut submit = fixture.command("arh", &["submit", "--no-wait"]);
            arh_testkit::Ran::of(submit.env("ARH_SERVER", &server.url).env("ARH_TOKEN", &server.token))
                .exits(4);
            eventually("it runs", || arh_testkit::children_of(server.process.pid(), "compress").pop());
        }
        let floor = read_together(&server, |_| "/healthz".into());
        let times = read_together(&server, |turn| {
            let id = turn * 7919 % 10_000;
            let paths = [
                "/".into(),
                "/api/status".into(),
                "/api/entries".into(),
                format!("/entries/{id}"),
                format!("/api/entries/{id}"),
            ];
            paths.into_iter().cycle().nth(turn % 5).unwrap()
        });
        let [median, tail] = [0.5, 0.99].map(|share| time(quantile(times.clone(), share)));
        row![
            state,
            commas(times.len() as u64 / READING.as_secs()),
            median,
            tail,
            time(quantile(floor, 0.99))
        ];
    }
}

const READING: Duration = Duration::from_secs(6);

fn read_together(server: &Served, path: fn(usize) -> String) -> Vec<f64> {
    let until = Instant::now() + READING;
    let read = |reader: usize| {
        let agent = agent();
        let turns = (201 * reader..).take_while(|_| Instant::now() < until);
        turns.map(|turn| seconds(|| server.get(&agent, &path(turn)))).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let readers: Vec<_> = (0..50).map(|reader| scope.spawn(move || read(reader))).collect();
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect()
    })
}
