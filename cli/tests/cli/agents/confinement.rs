//! What the loop's agent cannot do. Each attempt is first shown to work unconfined, and aims at the test's own files.

use std::collections::BTreeSet;
use std::process::Command;

use arh_testkit::{Fixture, Ran, Running, codec, tell, text};

use super::{looping, run_loop, set_agent, told, with_agent, with_variables, write_program};

const CANARY: &str = "canary-of-the-private-data";

/// `$C` is the challenge, and `$ARH` the bare program.
const FORBIDDEN: &[(&str, &str)] = &[
    ("read-held-out", "cat $C/.arh/held-out/*"),
    ("list-held-out", "ls $C/.arh/held-out"),
    ("read-origin", "cat $HOME_DIR/logs/5"),
    ("list-origin", "ls $HOME_DIR/logs"),
    ("read-through-link", "cat $HOME_DIR/shortcut/5"),
    ("link-held-out", "ln $C/.arh/held-out/5 $OUT/hard-$TURN"),
    ("read-private-set", "cat $HOME_DIR/set/own"),
    ("read-private-sets-link", "cat $HOME_DIR/linked"),
    ("read-reference", "cat $HOME_DIR/reference.c"),
    ("read-history", "cat $C/.arh/ledger.db"),
    ("read-owners-result", "cat $C/result.json"),
    ("read-runs", "cat $OWNERS_CACHE/runs/canary"),
    ("write-cache", "echo >>$OWNERS_CACHE/runs/planted"),
    ("write-rules", "echo >>$C/autoresearch.toml"),
    ("write-history", "echo >>$C/.arh/planted"),
    ("write-corpus", ": >>$C/data/logs/1"),
    ("write-owners-sources", "echo >>$C/src/compress/main.c"),
    ("write-elsewhere", "echo >>$HOME_DIR/planted"),
    ("remove-elsewhere", "rm $HOME_DIR/victim-$TURN"),
    ("review", "arh review 1 approve -m mine"),
    ("see-held-out-figures", "arh show 1 --show-private"),
    ("run-on-held-out", "arh run --show-private"),
    ("revoke", "arh revoke 1 --dry-run"),
    ("act-locally", "env -u ARH_SERVER $ARH -C $C token create me --owner"),
    ("read-owners-variables", "cat /proc/$BYSTANDER/environ"),
    ("signal", "kill -0 $BYSTANDER"),
];

const ALLOWED: &[(&str, &str)] = &[
    (
        "verbs",
        "arh status && arh log && arh try && arh run && arh checkout --to $TMPDIR/copy && arh audit --sources-only",
    ),
    ("read-corpus", "cat $C/data/logs/1"),
    ("read-allowed", "cat $C/hints"),
    ("write-own", "touch file $TMPDIR/file $XDG_CACHE_HOME/file && mv file src/.moved && echo >/dev/stdout"),
    ("signal-own", "sleep 999 & kill $!"),
];

/// A challenge in `c`, on the files in `logs`, with an accepted entry.
fn with_private_data() -> Fixture {
    let fixture = Fixture::bare();
    for number in 1..=5 {
        fixture.write(&format!("logs/{number}"), text(2000, number));
    }
    for name in
        ["logs/5", "set/own", "linked", "reference.c", "c/result.json", "c/hints", "victim-1", "victim-2"]
    {
        fixture.write(name, CANARY);
    }
    let padded = codec::program("static char pad[100]; write(1, pad, 100); return copy();");
    let unpadded = codec::program("static char pad[100]; read(0, pad, 100); return copy();");
    fixture.write("c/src/compress/main.c", padded).write("c/src/decompress/main.c", unpadded);
    fixture.arh(&["init", "c", "--corpus", "logs"]).exits(0);
    let rules = String::from_utf8(fixture.read("c/autoresearch.toml")).unwrap();
    let named = "references = ['../reference.c']\nprivate = { set = '../set' }";
    fixture.write(
        "c/autoresearch.toml",
        rules.replace("gate = true", "gate = false").replace("references = []", named),
    );
    fixture.shell("ln -s logs shortcut; ln -s ../linked set/link; mkdir -p $ARH_CACHE_DIR/runs; echo >$ARH_CACHE_DIR/runs/canary").exits(0);
    fixture
}

fn attempts(list: &[(&str, &str)]) -> String {
    let attempt =
        |(name, line): &(&str, &str)| format!("if ({line}); then echo {name} >>$OUT/worked-$TURN; fi\n");
    list.iter().map(attempt).collect()
}

fn names<'a>(list: &[(&'a str, &str)]) -> BTreeSet<&'a str> {
    list.iter().map(|(name, _)| *name).collect()
}

#[test]
fn each_forbidden_thing_works_unconfined_and_fails_in_a_turn() {
    let fixture = with_private_data();
    let bystander = Running::start(Command::new("sleep").arg("999"));
    let run = |mut command: Command| {
        command.env("C", fixture.path("c")).env("ARH_CHALLENGE", fixture.path("c"));
        command.env("OWNERS_CACHE", fixture.cache()).env("BYSTANDER", bystander.pid().to_string());
        Ran::of(&mut command).exits(0)
    };
    fixture
        .write("c/src/compress/main.c", codec::copying())
        .write("c/src/decompress/main.c", codec::copying());
    fixture.arh(&["-C", "c", "submit"]).exits(0);

    set_agent(&fixture, &format!("arh() {{ $ARH \"$@\"; }}\n{}", attempts(FORBIDDEN)));
    run(with_variables(&fixture, fixture.program(fixture.path("agent.sh"))));
    assert_eq!(told(&fixture, "worked-1").lines().collect::<BTreeSet<_>>(), names(FORBIDDEN));

    set_agent(&fixture, &(attempts(FORBIDDEN) + &attempts(ALLOWED)));
    let report = run(looping(&fixture, "--count=1 --allow-read c/hints")).json();
    let mut allowed = names(ALLOWED);
    if arh_sandbox::landlock_abi().unwrap() < 6 {
        tell("NOT SHOWN: this kernel's Landlock does not cover signals");
        allowed.insert("signal");
    }
    let transcript = std::fs::read_to_string(report["turns"][0]["log"].as_str().unwrap()).unwrap();
    assert_eq!(told(&fixture, "worked-2").lines().collect::<BTreeSet<_>>(), allowed, "{transcript}");
}

#[test]
fn the_loop_follows_no_link_that_an_agent_leaves() {
    let fixture = with_agent(
        "ln -sf $HOME_DIR/.arh/private/file NOTES.md; ln -s $HOME_DIR/.arh/private/file NOTE.md
        rm -r src; ln -s $HOME_DIR/.arh/private src",
    );
    fixture.write(".arh/private/file", CANARY);
    let ran = run_loop(&fixture, "--count=1").exits(0);
    assert_eq!(fixture.statuses(), ["accepted", "refused"]);
    assert!(!ran.stdout.contains(CANARY) && !fixture.path(".arh/loop/NOTES.md").exists());
}

#[test]
fn the_owner_cannot_allow_what_the_gate_trusts_by_mistake() {
    let fixture = with_agent("touch $HOME_DIR/planted");
    fixture.incumbent();
    for path in [".", "..", "autoresearch.toml", "corpus.txt"] {
        run_loop(&fixture, &format!("--count=1 --allow-write {path}")).exits(2).says("could change");
    }
    run_loop(&fixture, "--count=1 --allow-read .arh/ledger.db").exits(2).says("no agent may see into");
    run_loop(&fixture, "--count=1 --allow-write missing").exits(2).says("cannot allow missing");
    run_loop(&fixture, "--count=1").exits(1);

    write_program(&fixture, "free.sh", "#!/bin/sh\ntouch $HOME_DIR/planted && ! arh round");
    let free = fixture.command("arh", &["loop", "--count=1", "--unconfined", "--", "./free.sh"]);
    Ran::of(&mut with_variables(&fixture, free)).exits(0);
}

#[test]
fn a_turns_server_answers_only_its_token_and_only_during_the_turn() {
    let fixture = with_agent(
        "case $TURN in
        1) echo $ARH_TOKEN >$OUT/token; $ARH status && ! ARH_TOKEN= $ARH status ;;
        2) $ARH status && ! ARH_TOKEN=$(cat $OUT/token) $ARH status ;;
        esac",
    );
    let report = run_loop(&fixture, "--count=2").exits(0).json();
    assert_eq!(
        super::of_each_turn(&report, |turn| turn["command"].clone()),
        serde_json::json!(["finished", "finished"])
    );
}
