//! When a loop stops, and with which status.

use arh_testkit::{Fixture, Ran, Running};
use serde_json::{Value, json};

use super::{looping, of_each_turn, run_loop, set_agent, with_agent, with_variables};

fn ending(ran: Ran) -> Value {
    let report = ran.json();
    json!([report["stopped"], report["turns"].as_array().unwrap().len()])
}

#[test]
fn it_stops_at_a_score_or_when_patience_or_money_runs_out() {
    let fixture = with_agent(
        "case $TURN in 2) cp $HOME_DIR/99000.c src/compress/main.c ;; 4) cp $HOME_DIR/97000.c src/compress/main.c ;; esac",
    );
    assert_eq!(ending(run_loop(&fixture, "--until 99,000").exits(0)), json!(["until", 2]));
    assert_eq!(ending(run_loop(&fixture, "--until 99k").exits(0)), json!(["until", 0]));
    assert_eq!(ending(run_loop(&fixture, "--patience 2").exits(0)), json!(["patience", 4]));
    assert_eq!(ending(run_loop(&fixture, "--max-cost 1").says("reported no cost")), json!(["no_cost", 1]));
    assert_eq!(
        ending(run_loop(&fixture, "--max-cost 1 --count 2").says("reported no cost")),
        json!(["count", 2])
    );
    set_agent(&fixture, r#"echo '{"total_cost_usd": 0.75}'"#);
    let ran = run_loop(&fixture, "--max-cost 1").exits(0);
    assert_eq!(ran.json()["cost_usd"], 1.5);
    assert_eq!(ending(ran), json!(["max_cost", 2]));
}

#[test]
fn only_a_command_that_always_fails_is_a_failure_and_the_report_names_the_gains() {
    let fixture = with_agent(
        "case $TURN in
        1|2|3) exit 9 ;;
        4) echo 'not C' >src/compress/main.c ;;
        5) cp $HOME_DIR/99000.c src/compress/main.c; echo 'Fewer zeros' >NOTE.md ;;
        esac",
    );
    let in_words = |count| {
        let command = fixture.command("arh", &["loop", count, "--allow-write=out", "--", "./agent.sh"]);
        Ran::of(&mut with_variables(&fixture, command))
    };
    in_words("--count=2").exits(1).says("The command failed in every turn; see /");
    in_words("--count=2").exits(0).says("entry 1 is invalid");
    let report = in_words("--count=1").exits(0).stdout;
    for part in
        ["from 100,000 to 99,000, 1.0% less", "agent-1  Fewer zeros", "Cost: the agent reported no cost"]
    {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn it_honours_a_closing_time_and_a_quota_that_outlasts_it() {
    let fixture = with_agent("echo >src/turn-$TURN.h");
    fixture.set_rules("[service]\nmax_daily = 1");
    let ran = run_loop(&fixture, "--for 1h").exits(0).says("cap of 1 submissions").says("is kept in");
    assert_eq!(ending(ran), json!(["quota", 2]));

    set_agent(&fixture, "sleep 999");
    fixture.set_rules("[service]\ncloses_at = 2001-01-01T00:00:00Z");
    run_loop(&fixture, "--count 1").exits(2).says("the challenge closed at 2001");
    // On a busy host a near closing time can pass before the loop begins.
    let mut runs = [3, 15, 60].into_iter().map(|seconds| {
        let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
        fixture.set_rules(&format!("[service]\ncloses_at = '{soon}'"));
        run_loop(&fixture, "--count 9")
    });
    assert_eq!(runs.find(|ran| ran.status == Some(0)).unwrap().json()["stopped"], "closed");
}

fn token(fixture: &Fixture, words: &[&str]) -> String {
    let created = fixture.arh(&[&["token", "create", "--json"], words].concat()).exits(0).json();
    created["token"].as_str().unwrap().into()
}

#[test]
fn on_a_server_it_waits_out_a_quota_and_refuses_the_owners_token() {
    let fixture = with_agent("cp $HOME_DIR/97000.c src/compress/main.c");
    fixture.set_rules("[service]\nmax_pending = 1");
    fixture.incumbent();
    let (agent, owner) = (token(&fixture, &["ada"]), token(&fixture, &["boss", "--owner"]));
    let (_server, url) =
        Running::serve(&mut fixture.command("arh", &["serve", "--listen", "127.0.0.1:0", "--jobs", "0"]));
    let remote = |mut command: std::process::Command, token: &str| {
        command.env("ARH_SERVER", &url).env("ARH_TOKEN", token);
        command
    };
    Ran::of(&mut remote(looping(&fixture, "--count=1"), &owner)).exits(2).says("ARH_TOKEN is an owner's");

    fixture.set_total(99_000);
    Ran::of(&mut remote(fixture.command("arh", &["submit", "--no-wait"]), &agent)).exits(4);
    let (arh, _) = Running::until(&mut remote(looping(&fixture, "--count=1"), &agent), "for the quota");
    fixture.arh(&["wait", "1"]).exits(0);
    arh_testkit::eventually("the turn is judged", || {
        (fixture.arh(&["wait", "2"]).status == Some(0)).then_some(())
    });
    let report = arh.finish().exits(0).json();
    assert_eq!(
        of_each_turn(&report, |turn| json!([turn["entry"]["id"], turn["entry"]["author"]])),
        json!([[2, "ada"]])
    );
}
