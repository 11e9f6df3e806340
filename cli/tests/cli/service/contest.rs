//! A contest from its opening to its standings.

use arh_testkit::{Fixture, Ran, codec, text};
use serde_json::{Value, json};

use super::pages::{assert_says, current_front, section};
use super::{GAIN, NO_JOBS, Service, VISITOR, new_token, serve};

const TRACK: &str = "[metric]\nname = \"archive_bytes\"\nformat = \"gzip\"\n[gate]\nmode = \"frontier\"\n";
const PRIVATE: &str = "[service]\nshare = \"after_close\"\n";

impl Service {
    fn restart_with(&mut self, rules: &str, options: &[&str]) {
        self.fixture.set_rules(rules);
        let (server, url) = serve(&self.fixture, "127.0.0.1:0", options);
        self.server = server;
        self.url = url;
    }

    /// Gives the entry's status. The times of `work` are far apart, so no noise changes their order.
    fn enter(&self, token: &str, padding: u32, work: u32) -> Value {
        self.fixture.write("src/compress/main.c", codec::gzip(padding, work, ""));
        let note = format!("Pad by {padding}");
        self.arh(token, &["submit", "--base", "0", "-m", &note, "--json"]).json()["status"].take()
    }

    fn frontier(&self) -> Vec<u64> {
        let status = self.get(VISITOR, "/api/status").json();
        status["frontier"].as_array().unwrap().iter().map(|point| point["id"].as_u64().unwrap()).collect()
    }

    fn standings(&self) -> Value {
        self.arh(VISITOR, &["standings", "--json"]).exits(0).json()
    }
}

fn row<'a>(ranking: &'a Value, author: &str) -> &'a Value {
    ranking["authors"].as_array().unwrap().iter().find(|row| row["author"] == author).unwrap()
}

fn credit(ranking: &Value, author: &str) -> f64 {
    row(ranking, author)["credit"].as_f64().unwrap()
}

#[test]
fn a_whole_contest_on_a_gzip_frontier() {
    let fixture = Fixture::new(&format!("{TRACK}{PRIVATE}opens_at = 2999-01-01T00:00:00Z"));
    std::fs::remove_dir_all(fixture.path("src/decompress")).unwrap();
    fixture.write("src/compress/main.c", codec::gzip(20_000, 16, "")).arh(&["init", "."]).exits(0);
    let [red, blue, green] = ["red", "blue", "green"].map(|name| new_token(&fixture, &[name]));
    let mut service = Service::start(fixture, &[]);
    service.post_file(&red, "early.h", "int early;", "").refuses(403, "opens at 2999");

    service.restart_with(&format!("{TRACK}{PRIVATE}"), &[]);
    assert_eq!(service.enter(&red, 19_000, 120), "accepted", "smaller");
    assert_eq!(service.enter(&blue, 22_000, 3), "accepted", "faster");
    assert_eq!(service.enter(&green, 21_000, 40), "not_improved", "neither");
    assert_eq!(service.frontier(), [1, 0, 2]);
    service.arh(&green, &["show", "3"]).says("larger than entry 0").says("a time clearly under 0.900");
    assert_eq!(service.get(&green, "/api/sources").json()["id"], 0, "the incumbent is a rival's");
    service.get(&green, "/api/entries/1/diff").refuses(403, "until the close");
    assert_eq!(service.arh(&green, &["export", "--to", "own", "--json"]).exits(0).json()["id"], 0);

    assert_eq!(service.enter(&green, 10_000, 30), "held");
    assert_eq!(credit(&service.standings(), "green"), 0.0);
    service.arh(&service.owner, &["review", "4", "approve", "-m", "It looks sound"]);
    service.arh(&green, &["wait", "4"]).exits(0);
    assert_eq!(service.enter(&red, 18_000, 60), "not_improved");
    assert_eq!(service.frontier(), [4, 0, 2]);
    assert_eq!(row(&service.standings(), "green")["rank"], 1);

    let samples = service.get(&red, "/api/entries/2").json()["time_samples"].take();
    assert!(samples.as_array().unwrap().len() >= 5);
    service.arh(&service.owner, &["revoke", "4", "-m", "It was copied"]).exits(0);
    assert_eq!(service.frontier(), [5, 0, 2], "what it kept out comes in");
    assert_eq!(service.get(&red, "/api/entries/2").json()["time_samples"], samples);
    let first_round = service.standings();
    assert_eq!(credit(&first_round, "green"), 0.0);
    assert!(credit(&first_round, "red") > 0.0 && credit(&first_round, "blue") > 0.0);

    let second = format!("[limits]\ncpu_s = 600\n{TRACK}{PRIVATE}");
    service.restart_with(&second, &[]);
    service.arh(&service.owner, &["round"]).exits(0);
    assert_eq!(service.enter(&green, 17_000, 30), "accepted");
    assert_eq!(service.frontier(), [7, 6, 2], "the points competed again");
    let open = service.standings();
    assert_eq!(open["rounds"][0], first_round["rounds"][0]);
    assert_eq!(["red", "blue"].map(|team| credit(&open["rounds"][1], team)), [0.0; 2], "no credit twice");
    assert_eq!(credit(&open, "red"), credit(&first_round, "red"));
    assert!(credit(&open, "green") > 0.0);
    assert_eq!(row(&open, "green")["best_entry"], 7);
    assert_eq!(row(&open, "green")["entries"], 3);

    service.restart_with(&format!("{second}closes_at = \"{}\"", jiff::Timestamp::now()), &[]);
    service.post_file(&red, "late.h", "int late;", "").refuses(403, "closed at");
    assert_eq!(service.enter(&service.owner, 16_000, 30), "accepted");
    let closed = service.standings();
    assert_eq!((&closed["closed"], &closed["undecided"]), (&json!(true), &json!(0)));
    assert_eq!((&closed["authors"], &closed["rounds"]), (&open["authors"], &open["rounds"]));
    service.get(&green, "/api/entries/1/diff").is(200);

    let csv = service.get(VISITOR, "/api/standings.csv").is(200).text;
    assert_eq!(csv, service.fixture.arh(&["standings", "--csv"]).exits(0).stdout);
    assert_eq!(csv.lines().count(), 1 + 3 * 3);
    assert_says(&service.get(VISITOR, "/standings").is(200).text, "round-2", "1 green");
    let front = current_front(&service);
    assert_says(&front, "progress", "Pad by 17000");
    assert!(section(&front, "frontier").contains("Entry 2"));

    service.fixture.write("other/a.txt", text(5000, 7)).write("other/b.txt", text(9000, 8));
    let rescored = service.fixture.arh(&["standings", "--rescore", "other", "--json"]).exits(0).json();
    assert_eq!(rescored["agreement"], 1.0);
    let smallest = &rescored["entries"][1];
    // Each of two files saves what the one scored file did.
    let expected = (2.0 * 4000.0 / (14_000.0 + 2.0 * 20_025.0)) / (4000.0 / 40_025.0);
    assert!((smallest["carried_over"].as_f64().unwrap() - expected).abs() < 1e-9, "{rescored}");
}

#[test]
fn credit_is_shared_along_near_misses_and_a_new_round_keeps_it() {
    let fixture = Fixture::dial("");
    let submit = |author: &str, total| {
        let mut submit = fixture.set_total(total).command("arh", &["submit", "--json"]);
        Ran::of(submit.env("ARH_AUTHOR", author)).json()["status"].take()
    };
    assert_eq!(submit("=cmd,\"x\"", 99_700), "not_improved");
    assert_eq!(submit("idler", 99_900), "not_improved");
    assert_eq!(submit("finisher", GAIN), "accepted");
    fixture.set_rules("[limits]\ncpu_s = 600");
    fixture.arh(&["round"]).exits(0);
    assert_eq!(submit("finisher", 98_000), "accepted");

    let standings = fixture.arh(&["standings", "--json"]).exits(0).json();
    let points = |from: f64, to: f64| (1e8 * (from / to).ln()).round() / 1e6;
    assert_eq!(credit(&standings, "=cmd,\"x\""), points(100_000.0, 99_700.0));
    assert_eq!(credit(&standings, "idler"), 0.0);
    assert_eq!(credit(&standings["rounds"][0], "finisher"), points(99_700.0, 99_000.0));
    assert_eq!(credit(&standings, "finisher"), points(99_700.0, 98_000.0));
    fixture.arh(&["standings", "--csv"]).says("all,2,\"'=cmd,\"\"x\"\"\",0.300451,");
}

#[test]
fn rivals_read_only_what_is_accepted_and_hear_of_stale_rules_and_their_quota() {
    let rules = "[service]\nshare = \"accepted\"\nmax_daily = 3\n";
    let mut service = Service::start(Fixture::dial(rules), NO_JOBS);
    assert_eq!(service.settle(service.enqueue(&service.author, 99_900, "miss")), "not_improved");
    assert_eq!(service.settle(service.enqueue(&service.author, GAIN, "gain")), "accepted");
    service.get(&service.rival, "/api/entries/1/sources").is(403);
    service.get(&service.rival, "/compare?a=1&b=2").is(403);
    service.get(&service.author, "/api/entries/1/sources").is(200);
    service.get(&service.rival, "/api/entries/2/sources").is(200);

    assert_eq!(service.get(&service.author, "/api/status").json()["quota"]["daily_left"], 1);
    assert!(service.get(VISITOR, "/api/status").json()["quota"].is_null());
    service.arh(&service.rival, &["init", "mine"]).exits(0);
    let in_mine = |service: &Service, arguments: &[&str]| {
        service.arh(&service.rival, &[&["-C", "mine"], arguments].concat())
    };
    assert!(!in_mine(&service, &["status"]).says("quota left: 3 for the day").stderr.contains("stale"));

    service.restart_with(&format!("[gate]\nk = 7\n{rules}"), NO_JOBS);
    service.fixture.write("mine/src/more.h", "int more;");
    in_mine(&service, &["submit", "--no-wait"])
        .says("rules is stale, in [gate]")
        .says("2 for the day, 7 in the queue");
    service.arh(&service.rival, &["init", "mine"]).exits(0);
    assert!(!in_mine(&service, &["status"]).stderr.contains("stale"));
}
