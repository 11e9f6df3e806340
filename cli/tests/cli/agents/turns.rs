//! One turn after another.

use arh_testkit::{Ran, Running, eventually, is_alive};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{looping, of_each_turn, run_loop, told, with_agent};

#[test]
fn each_turn_starts_afresh_whatever_became_of_the_last() {
    let fixture = with_agent(
        r#"case $TURN in
        1) grep -q 99,475 && test -s PROGRAM.md && cp $HOME_DIR/99000.c src/compress/main.c
           arh try --json >$OUT/try.json; git status --short >$OUT/git; printf '\357\273\277First idea\r\n' >NOTE.md ;;
        2) exit 7 ;;
        3) ;;
        4) rm -r src ;;
        5) cp $HOME_DIR/98990.c src/compress/main.c; echo 'Wrong key: sk-canary'; exit 1 ;;
        6) cp $HOME_DIR/99000.c src/compress/main.c ;;
        7) cmp src/compress/main.c $HOME_DIR/99000.c && cp $HOME_DIR/97000.c src/compress/main.c; echo 'Said, not written' ;;
        esac"#,
    );
    let ran = run_loop(&fixture, "--count=7")
        .exits(0)
        .says("turn 6: the agent finished; it is a repeat of entry 1");
    let report = ran.json();
    assert_eq!(
        of_each_turn(&report, |turn| json!([
            turn["base"],
            turn["command"],
            turn["entry"]["status"],
            turn["repeat"]
        ])),
        json!([
            [0, "finished", "accepted", false],
            [1, "failed", null, false],
            [1, "finished", null, false],
            [1, "finished", "refused", false],
            [1, "failed", "not_improved", false],
            [3, "finished", "accepted", true],
            [1, "finished", "accepted", false]
        ])
    );
    assert_eq!(report["gains"].as_array().unwrap().len(), 2);
    let notes = [1, 3, 4].map(|id| fixture.show(id)["note"].clone());
    assert_eq!(notes, ["First idea", "(the agent failed)", "Said, not written"]);
    let tried: Value = serde_json::from_slice(&fixture.read("out/try.json")).unwrap();
    assert_eq!(tried["looks"][0]["prefixes"][0]["archive_delta"], -1000);
    assert_eq!(told(&fixture, "git"), "M src/compress/main.c");
}

/// A daemon in a session of its own, which is deaf to SIGTERM.
const DAEMON: &str = r#"(setsid sh -c 'trap "" TERM; echo $$ >$OUT/pid; exec sleep 999' &); until [ -s $OUT/pid ]; do sleep 0.05; done"#;

#[test]
fn an_agent_that_hangs_is_ended_with_all_that_it_started() {
    let fixture =
        with_agent(&format!("{DAEMON}; cp $HOME_DIR/99000.c new.c; mv new.c src/compress/main.c; sleep 999"));
    fixture.incumbent();
    // On a busy host a short turn can end before the agent has edited anything.
    let mut runs = ["2s", "10s", "60s"].into_iter().map(|span| run_loop(&fixture, &format!("--for {span}")));
    let ran = runs.find(|ran| ran.stderr.contains("entry 1")).unwrap();
    ran.exits(0).says("ran out of time; entry 1 is");
    assert!(!is_alive(told(&fixture, "pid").parse().unwrap()));
}

#[test]
fn a_daemon_ends_with_a_turn_that_finishes_and_with_a_loop_that_is_killed() {
    let fixture = with_agent(&format!("{DAEMON}; [ $TURN = 1 ] || sleep 999"));
    run_loop(&fixture, "--count=1").exits(0);
    assert!(!is_alive(told(&fixture, "pid").parse().unwrap()));

    std::fs::remove_file(fixture.path("out/pid")).unwrap();
    let arh = Running::start(&mut looping(&fixture, "--count=1"));
    let daemon = told(&fixture, "pid").parse().unwrap();
    let turns = || fixture.arh(&["status", "--json"]).exits(0).json()["turns"].clone();
    assert_eq!(turns()[0]["agent"], "agent-1");
    fixture.arh(&["status"]).says("Turn 1 is running: agent-1, on entry 0");
    arh.signal(Signal::SIGKILL);
    eventually("the daemon is gone", || (!is_alive(daemon)).then_some(()));
    assert_eq!(turns(), Value::Null);
}

/// The folder that the loop says it kept.
fn kept(ran: &Ran) -> &str {
    ran.stderr.split_once("is kept in ").unwrap().1.lines().next().unwrap()
}

#[test]
fn ctrl_c_ends_the_agents_and_keeps_their_work() {
    let fixture =
        with_agent("cp $HOME_DIR/99000.c src/compress/main.c; echo $$ >$OUT/pid-$TURN; exec sleep 999");
    let arh = Running::start(&mut looping(&fixture, "--count=9 --agents=2"));
    let agents = ["pid-1", "pid-2"].map(|name| told(&fixture, name).parse().unwrap());
    arh.signal(Signal::SIGINT);
    let ran = arh.finish().exits(130);
    assert!(!agents.into_iter().any(is_alive));
    assert_eq!(ran.stderr.matches("is kept in").count(), 2);
    fixture.arh(&["submit", "--src", kept(&ran)]).exits(0);
}

#[test]
fn a_change_that_is_refused_is_kept() {
    let fixture = with_agent("cp $HOME_DIR/99000.c src/compress/main.c; ln -s compress src/link");
    let ran = run_loop(&fixture, "--count=1").exits(0).says("link is a symlink");
    std::fs::remove_file(format!("{}/link", kept(&ran))).unwrap();
    fixture.arh(&["submit", "--src", kept(&ran)]).exits(0);
    fixture.arh(&["loop", "--count", "9", "--", "no-such-agent"]).exits(2).says("cannot start no-such-agent");
    fixture.write("agent.sh", "#!/no/such/shell\n");
    run_loop(&fixture, "--count=9").exits(2).says("cannot start ./agent.sh");
}

#[test]
fn a_turn_is_judged_by_the_rules_of_its_end() {
    let fixture = with_agent(
        "cp $HOME_DIR/99000.c src/compress/main.c; echo >$OUT/began; until [ -e $OUT/go ]; do sleep 0.05; done",
    );
    let arh = Running::start(&mut looping(&fixture, "--count=1"));
    told(&fixture, "began");
    fixture.set_rules("[gate]\nmmi = 0.1");
    fixture.write("out/go", "");
    arh.finish().exits(0).says("entry 1 is not_improved");
}

#[test]
fn a_turn_goes_on_from_what_the_agent_submitted_itself() {
    let fixture = with_agent(
        "case $TURN in
        1) cp -r src other; cp $HOME_DIR/99000.c other/compress/main.c; env -i $(command -v arh) submit --src other ;;
        2) cp $HOME_DIR/98990.c src/compress/main.c; arh submit --no-wait; cp $HOME_DIR/97000.c src/compress/main.c ;;
        3) cp $HOME_DIR/98990.c src/compress/main.c; echo >src/new.h; rm src/.arh-base; mkfifo src/.arh-base ;;
        4) echo >src/other.h; arh submit; true ;;
        esac",
    );
    let report = run_loop(&fixture, "--count=4").exits(0).json();
    let entries = of_each_turn(&report, |turn| {
        json!([turn["entry"]["id"], turn["entry"]["base"], turn["entries"].as_array().unwrap().len()])
    });
    assert_eq!(entries, json!([[1, 0, 1], [3, 2, 2], [4, 3, 1], [5, 3, 1]]));
}

#[test]
fn notes_last_and_the_prompt_is_read_anew() {
    let fixture = with_agent(
        "case $TURN in
        1) grep -qx 'Look at dates' && echo 'Column 3 is a time' >>NOTES.md; echo 'Order 5 was worse' >NOTE.md
           printf '\\357\\273\\277Now numbers\\r\\n' >$OUT/prompt ;;
        2) cat - NOTES.md >$OUT/seen; rm NOTES.md ;;
        3) cp NOTES.md $OUT/later ;;
        esac",
    );
    run_loop(&fixture, "--count=1 --prompt out/prompt").exits(2).says("--prompt out/prompt");
    fixture.write("out/prompt", "Look at dates");
    run_loop(&fixture, "--count=2 --prompt out/prompt").exits(0);
    run_loop(&fixture, "--count=1").exits(0);
    let notes = "Column 3 is a time\n- agent-1, on entry 0, left no change: Order 5 was worse";
    assert!(told(&fixture, "seen").ends_with(&format!("\nNow numbers\n{notes}")));
    assert_eq!(told(&fixture, "later"), notes);
}

#[test]
fn an_entry_links_to_its_cost_and_to_a_transcript_that_is_capped() {
    let fixture = with_agent(
        r#"cp $HOME_DIR/99000.c src/compress/main.c; echo first; head -c 20000000 /dev/zero; echo
        echo '{"total_cost_usd": 1.25, "result": "An idea"}' >&2"#,
    );
    run_loop(&fixture, "--count=1").exits(0);
    let entry = fixture.show(1);
    assert_eq!((&entry["note"], &entry["turn"]["cost_usd"]), (&json!("An idea"), &json!(1.25)));
    assert!(entry["turn"]["seconds"].is_f64());
    let transcript = std::fs::read_to_string(entry["turn"]["transcript"].as_str().unwrap()).unwrap();
    assert!(transcript.len() < 8_001_000 && transcript.contains("[arh left out 12,000,0"));
    assert!(transcript.starts_with("first\n") && transcript.ends_with("idea\"}\n"));
    fixture.arh(&["show", "1"]).says("cost: $1.25; transcript: /");
}
