//! `arh loop`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use arh_testkit::{Fixture, Ran, Running, eventually, is_alive};
use nix::sys::signal::Signal;
use serde_json::json;

/// An agent that runs `script`, with `$HOME_DIR` for the challenge's folder and `$TURN` counting from 1.
fn with_agent(script: &str) -> Fixture {
    let fixture = Fixture::dial("");
    let start =
        "#!/bin/sh\nHOME_DIR=$ARH_CHALLENGE; echo >>$HOME_DIR/turns; TURN=$(wc -l <$HOME_DIR/turns)\n";
    fixture.write("agent.sh", format!("{start}{script}"));
    std::fs::set_permissions(fixture.path("agent.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    for total in [99_000, 98_990, 97_000] {
        fixture.write(&format!("{total}.c"), fixture.dial_compressor(total, ""));
    }
    fixture
}

fn looping(fixture: &Fixture, end: &str) -> Command {
    let mut command = fixture.command("arh", &["loop", end, "--json", "--", "./agent.sh"]);
    command.env("TMPDIR", fixture.root());
    command
}

fn pid_in(fixture: &Fixture, file: &str) -> u32 {
    eventually("the agent runs", || std::fs::read_to_string(fixture.path(file)).ok()?.trim().parse().ok())
}

#[test]
fn each_turn_starts_from_the_incumbent_whatever_became_of_the_last() {
    let fixture = with_agent(
        r#"case $TURN in
        1) grep -q 99,475 && test -s PROGRAM.md && cp $HOME_DIR/99000.c src/compress/main.c
           arh try --json >$HOME_DIR/try.json; printf '\357\273\277First idea\r\n' >NOTE.md ;;
        2) exit 7 ;;
        3) ;;
        4) rm -r src ;;
        5) cp $HOME_DIR/98990.c src/compress/main.c; echo 'Said, not written'; exit 1 ;;
        6) cmp src/compress/main.c $HOME_DIR/99000.c && grep -q 'not_improved.*Said, not' HISTORY.md &&
           cp $HOME_DIR/97000.c src/compress/main.c ;;
        esac"#,
    );
    let report = Ran::of(&mut looping(&fixture, "--count=6")).exits(0).json();
    let turns = report["turns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|turn| json!([turn["command"], turn["entry"]["status"]]));
    assert_eq!(
        json!(turns.collect::<Vec<_>>()),
        json!([
            ["finished", "accepted"],
            ["failed", null],
            ["finished", null],
            ["finished", "refused"],
            ["failed", "not_improved"],
            ["finished", "accepted"]
        ])
    );
    assert_eq!(
        (&fixture.show(1)["note"], &report["status"]["incumbent"]["base"]),
        (&json!("First idea"), &json!(1))
    );
    let tried: serde_json::Value = serde_json::from_slice(&fixture.read("try.json")).unwrap();
    assert_eq!(tried["looks"][0]["prefixes"][0]["archive_delta"], -1000);
}

#[test]
fn an_agent_that_hangs_is_ended_with_all_that_it_started() {
    let fixture = with_agent(
        "sleep 999 & echo $! >$HOME_DIR/pid; cp $HOME_DIR/99000.c new.c; mv new.c src/compress/main.c; wait",
    );
    fixture.incumbent();
    // On a busy host a short turn can end before the agent has edited anything.
    let mut runs = ["2s", "10s", "60s"]
        .into_iter()
        .map(|span| fixture.arh(&["loop", "--for", span, "--", "./agent.sh"]));
    let ran = runs.find(|ran| ran.stderr.contains("entry 1")).unwrap();
    ran.exits(0).says("ran out of time; entry 1 is");
    fixture.arh(&["wait", "1"]).exits(0);
    let sleeper = pid_in(&fixture, "pid");
    eventually("its child is gone", || (!is_alive(sleeper)).then_some(()));
}

/// The folder that the loop says it kept.
fn kept(ran: &Ran) -> &str {
    ran.stderr.split_once("is kept in ").unwrap().1.lines().next().unwrap()
}

#[test]
fn ctrl_c_ends_the_agent_and_keeps_its_work() {
    let fixture =
        with_agent("cp $HOME_DIR/99000.c src/compress/main.c; echo $$ >$HOME_DIR/pid; exec sleep 999");
    let arh = Running::start(&mut looping(&fixture, "--count=9"));
    let agent = pid_in(&fixture, "pid");
    arh.signal(Signal::SIGINT);
    let ran = arh.finish().exits(130);
    assert!(!is_alive(agent));
    fixture.arh(&["submit", "--src", kept(&ran)]).exits(0);
}

#[test]
fn a_change_that_is_refused_is_kept() {
    let fixture = with_agent("cp $HOME_DIR/99000.c src/compress/main.c; ln -s compress src/link");
    let ran = Ran::of(&mut looping(&fixture, "--count=1")).exits(0).says("link is a symlink");
    std::fs::remove_file(format!("{}/link", kept(&ran))).unwrap();
    fixture.arh(&["submit", "--src", kept(&ran)]).exits(0);
    fixture.arh(&["loop", "--count", "9", "--", "no-such-agent"]).exits(2).says("cannot start no-such-agent");
}

#[test]
fn a_turn_is_judged_by_the_rules_of_its_end() {
    let fixture = with_agent(
        r"cp $HOME_DIR/99000.c src/compress/main.c; printf '[gate]\nmmi = 0.1\n' >>$HOME_DIR/autoresearch.toml",
    );
    Ran::of(&mut looping(&fixture, "--count=1")).exits(0).says("entry 1 is not_improved");
}

#[test]
fn a_turn_goes_on_from_what_the_agent_submitted_itself() {
    let fixture = with_agent(
        "case $TURN in
        1) cp $HOME_DIR/99000.c src/compress/main.c; arh submit -m Itself ;;
        2) cp $HOME_DIR/98990.c src/compress/main.c; arh submit; cp $HOME_DIR/97000.c src/compress/main.c ;;
        3) cp $HOME_DIR/98990.c src/compress/main.c; echo >src/new.h; rm src/.arh-base; mkfifo src/.arh-base ;;
        esac",
    );
    let report = Ran::of(&mut looping(&fixture, "--count=3")).exits(0).json();
    let turns = report["turns"].as_array().unwrap().iter();
    let entries: Vec<_> = turns.map(|turn| json!([turn["entry"]["id"], turn["entry"]["base"]])).collect();
    assert_eq!(json!(entries), json!([[1, 0], [3, 2], [4, 3]]));
}
