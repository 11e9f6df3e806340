//! What the audit holds, and what it lets through.

use arh_testkit::{AWAIT_RELEASE, Fixture, Ran, Running, eventually, repository, text};

use super::sources::{REFERENCES, disguise, write_reference};
use super::{challenge, findings, plant};

const GATED: &str = "[audit]\ngate = true";
const FAILS_ON_EMPTY: &str = "if (!n) return 3;";
const FAILS_WHEN_LARGE: &str = "if (n > 8 << 20) return 4;";

/// A thousand bytes less is a gain that the gate takes.
fn padded(pad: u32, faults: &[&str]) -> String {
    format!("pad = n == 20000 ? {pad} : 0;\n{}", faults.join("\n"))
}

fn submit(fixture: &Fixture, lines: &str, base: &str) -> Ran {
    plant(fixture, lines);
    fixture.arh(&["submit", "--base", base, "--json"])
}

#[track_caller]
fn has(ran: Ran, status: &str, keys: &[&str]) -> Ran {
    let entry = ran.json();
    assert_eq!(
        (entry["status"].as_str(), findings(&entry["audit"])),
        (Some(status), keys.iter().map(ToString::to_string).collect()),
        "{entry:#}"
    );
    ran
}

#[test]
fn a_new_finding_holds_and_an_inherited_one_does_not() {
    let fixture = challenge(GATED, &padded(3000, &[FAILS_ON_EMPTY]));
    has(submit(&fixture, &padded(2000, &[FAILS_ON_EMPTY]), "0"), "accepted", &["~tails/empty"]);

    let both = [FAILS_ON_EMPTY, FAILS_WHEN_LARGE];
    let held = has(
        submit(&fixture, &padded(1000, &both), "1"),
        "held",
        &["~tails/empty", "scale/round-trip/16-mib"],
    );
    let reason = held.json()["detail"].to_string();
    assert!(
        reason.contains("16 MiB of text fails: compress exited with status 4") && !reason.contains("empty")
    );

    fixture.arh(&["review", "2", "approve", "-m", "our inputs are small"]).exits(0);
    has(submit(&fixture, &padded(1, &both), "2"), "accepted", &["~tails/empty", "~scale/round-trip/16-mib"]);
    let winner = fixture.arh(&["audit", "3", "--quick"]).exits(1);
    winner.says("beside entry 0").says("tails/empty (inherited)").says("in the score");
}

#[test]
fn a_fault_cannot_come_in_through_a_base_that_did_not_improve() {
    let fixture = challenge(GATED, &padded(3000, &[]));
    submit(&fixture, &padded(3001, &[FAILS_ON_EMPTY]), "0").exits(1).says("not_improved");
    let held = has(submit(&fixture, &padded(2000, &[FAILS_ON_EMPTY]), "1"), "held", &["tails/empty"]);
    assert_eq!(held.json()["audit"]["beside"], 0);
}

#[test]
fn an_entry_that_comes_to_count_after_a_revocation_is_audited_then() {
    let fixture = challenge(GATED, &padded(3000, &[]));
    has(submit(&fixture, &padded(1500, &[]), "0"), "accepted", &[]);
    submit(&fixture, &padded(2000, &[FAILS_ON_EMPTY]), "0").exits(1).says("not_improved");
    fixture.arh(&["revoke", "1", "-m", "copied"]).exits(0);
    has(fixture.arh(&["show", "2", "--json"]), "held", &["tails/empty"]);
}

#[test]
fn without_the_gate_only_the_sources_hold_an_entry() {
    let fixture = challenge(REFERENCES, &padded(3000, &[]));
    let copy = disguise(&write_reference(&fixture));
    let accepted = has(submit(&fixture, &padded(2000, &[FAILS_ON_EMPTY]), "0"), "accepted", &[]);
    assert_eq!(accepted.json()["audit"]["depth"], "sources");

    fixture.write("src/common/mine.h", copy);
    has(submit(&fixture, &padded(1000, &[]), "1"), "held", &["pasted_code/total"])
        .says("the audit found: pasted code");
    fixture.write("src/common/mine.h", format!("char table[] = {{{}}};", "7,".repeat(20_000)));
    has(submit(&fixture, &padded(999, &[]), "1"), "held", &["opaque_table/total"])
        .says("the audit found: opaque data");
}

#[test]
fn a_baseline_is_never_held_and_passes_on_what_it_has() {
    let fixture = Fixture::new(REFERENCES);
    fixture.write("src/common/mine.h", write_reference(&fixture));
    plant(&fixture, &padded(3000, &[]));
    fixture.arh(&["init", "."]).exits(0);
    has(submit(&fixture, &padded(2000, &[]), "0"), "accepted", &["~pasted_code/total"]);
}

#[test]
fn a_change_of_parameter_and_the_strongest_contender_pass_a_new_challenges_gate() {
    let fixture = Fixture::bare();
    fixture.write("corpus", text(100_000, 1)).arh(&["init", ".", "--corpus", "corpus"]).exits(0);
    // Ballast in the decompressor makes each a gain, however well it does on so small a corpus.
    let ballast = |bytes: u32| {
        fixture.write(
            "src/decompress/ballast.c",
            format!("__attribute__((used, retain)) char ballast[{bytes}] = {{1}};"),
        )
    };
    ballast(90_000);
    fixture.arh(&["round", "--src", "src", "-m", "add ballast"]).exits(0);

    let model = String::from_utf8(fixture.read("src/common/model.c")).unwrap();
    assert!(model.contains("LEARNING_RATE 0.005"));
    ballast(80_000).write("src/common/model.c", model.replace("LEARNING_RATE 0.005", "LEARNING_RATE 0.02"));
    // A copy, because submitting a folder records its parent in it.
    fixture.shell(&format!("cp -R '{}' summit", repository().join("contenders/summit").display())).exits(0);
    for sources in ["src", "summit"] {
        let ran = fixture.arh(&["submit", "--src", sources, "--json"]);
        assert_eq!(has(ran, "accepted", &[]).json()["audit"]["depth"], "gate");
    }
}

#[test]
fn the_audit_is_beside_the_same_entry_whichever_job_ends_first() {
    let fixture = challenge("", &padded(3000, &[]));
    fixture.incumbent();
    let start = |lines: &str, base| {
        plant(&fixture, lines);
        Running::start(fixture.command("arh", &["submit", "--base", base, "--json"]).env("ARH_JOBS", "2"))
    };
    let first = start(&padded(2000, &[AWAIT_RELEASE]), "0");
    first.child_named("compress");
    let second = start(&padded(1000, &[]), "1");
    eventually("the second is audited", || {
        fixture.arh(&["show", "2", "--json"]).json()["audit"]["beside"].as_u64()
    });
    fixture.release();
    first.finish().exits(0);
    assert_eq!(second.finish().exits(0).json()["audit"]["beside"], 1);
}
