//! The gate's table and rules.

use arh_testkit::{AWAIT_RELEASE, Fixture, Running, eventually};
use serde_json::json;

#[test]
fn the_boundaries_hold_to_the_byte() {
    let fixture = Fixture::dial_from(22_522_413, "");
    let status = fixture.arh(&["status", "--json"]).exits(0).json();
    assert_eq!(
        (&status["incumbent"]["total_bytes"], &status["to_beat"]),
        (&json!(22_522_413), &json!(22_404_170))
    );
    for (total, verdict, exit) in [
        (22_404_171, "not_improved", 1),
        (20_270_171, "held", 1),
        (22_404_170, "accepted", 0),
        (20_270_172, "accepted", 0),
    ] {
        let entry = fixture.set_total(total).submit().exits(exit).json();
        assert_eq!((&entry["status"], &entry["total_bytes"]), (&json!(verdict), &json!(total)));
        fixture.arh(&["revoke", &entry["id"].to_string(), "-m", "back to the baseline"]).exits(0);
    }
}

#[test]
fn the_arithmetic_is_exact_and_a_step_has_a_floor() {
    let fixture = Fixture::dial_from(20_000_000, "");
    assert_eq!(fixture.submit_total(19_895_000)["status"], "accepted");

    // 0.5% of 10,000 is 50, but 0.1% of the baseline is 100.
    let fixture = Fixture::dial("[gate]\nk = 200");
    assert_eq!(fixture.submit_total(10_000)["status"], "accepted");
    assert_eq!(fixture.arh(&["status", "--json"]).json()["to_beat"], 10_000 - 105);
}

#[test]
fn entries_that_finish_out_of_order_are_decided_in_order() {
    let fixture = Fixture::dial("");
    assert_eq!(fixture.incumbent(), 0);
    fixture.variant("first", &fixture.dial_compressor(99_000, AWAIT_RELEASE));
    fixture.variant("second", &fixture.dial_compressor(98_900, ""));
    let submit =
        |folder| Running::start(fixture.command("arh", &["submit", "--src", folder]).env("ARH_JOBS", "2"));

    let first = submit("first");
    first.child_named("compress");
    let second = submit("second");
    eventually("the second is measured", || {
        fixture.arh(&["show", "2", "--json"]).json()["total_bytes"].as_u64()
    });
    assert_eq!(fixture.statuses(), ["accepted", "running", "queued"]);
    fixture.release();

    first.finish().exits(0);
    second.finish().exits(1).says("100 bytes smaller than entry 1");
    assert_eq!((fixture.show(1)["base"].as_u64(), fixture.show(2)["base"].as_u64()), (Some(0), Some(0)));
}

#[test]
fn eight_submitters_at_once_give_one_history() {
    let fixture = Fixture::dial("");
    let folders: Vec<String> = (0..8).map(|agent| format!("agent-{agent}")).collect();
    for (agent, folder) in (0..).zip(&folders) {
        fixture.variant(folder, &fixture.dial_compressor(99_600 - 300 * (agent * 3 % 8), ""));
    }
    let start =
        |folder: &String| Running::start(&mut fixture.command("arh", &["submit", "--src", folder, "--json"]));
    let submitters: Vec<Running> = folders.iter().map(start).collect();
    let mut told: Vec<_> = submitters.into_iter().map(|submitter| submitter.finish().json()).collect();
    told.sort_by_key(|entry| entry["id"].as_u64());

    let mut incumbent_bytes = 100_000;
    for (id, entry) in (1..).zip(&told) {
        let total = entry["total_bytes"].as_i64().unwrap();
        let passes = 100_000 * (incumbent_bytes - total) >= 525 * incumbent_bytes;
        assert_eq!((&entry["id"], &entry["gain"]), (&json!(id), &json!(incumbent_bytes - total)));
        assert_eq!(entry["status"], if passes { "accepted" } else { "not_improved" });
        assert_eq!(fixture.show(id)["status"], entry["status"]);
        incumbent_bytes = if passes { total } else { incumbent_bytes };
    }
    assert_eq!(fixture.arh(&["status", "--json"]).json()["incumbent"]["total_bytes"], incumbent_bytes);
}

#[test]
fn an_approval_waives_only_k_and_is_judged_at_its_own_moment() {
    let fixture = Fixture::dial("");
    for total in [80_000, 79_900] {
        assert_eq!(fixture.submit_total(total)["status"], "held");
    }
    assert_eq!(fixture.submit_total(99_000)["status"], "accepted");
    let status = fixture.arh(&["status", "--json"]).json();
    assert_eq!((&status["held"], &status["unreviewed_gain"]), (&json!([1, 2]), &json!(1000)));

    fixture.arh(&["review", "1", "approve", "-m", "read it"]).exits(0);
    fixture.arh(&["review", "2", "approve", "-m", "read it"]).exits(1).says("not_improved");
    fixture.arh(&["review", "2", "approve", "-m", "read it"]).exits(2).says("only a held or accepted entry");
    assert_eq!(fixture.incumbent(), 1);
    for id in ["1", "2"] {
        fixture.arh(&["show", id, "--out", "kept"]).exits(0);
        let verified = fixture.arh(&["verify", "kept/decompress", "kept/archive", "--json"]).exits(0).json();
        assert_eq!(verified["primary"]["value"], fixture.show(id.parse().unwrap())["total_bytes"]);
    }
}

#[test]
fn what_the_owner_threw_out_cannot_come_back_without_the_owner() {
    let fixture = Fixture::dial("");
    assert_eq!(fixture.submit_total(89_000)["status"], "held");
    fixture.arh(&["review", "1", "reject", "-m", "pasted"]).exits(0);
    assert_eq!(fixture.submit_total(95_000)["status"], "accepted");

    // From here its gain is under k steps.
    assert_eq!(fixture.submit_total(89_000)["status"], "rejected");
    fixture.write("src/common/note.h", "// another tree, and the same executables\n");
    fixture.submit().exits(1).says("same code as entry 1");
    assert_eq!(fixture.statuses(), ["accepted", "rejected", "accepted", "held"]);
}

#[test]
fn entry_0_is_what_init_saw_and_not_the_working_tree() {
    let fixture = Fixture::dial("");
    let status = fixture.set_total(50_000).arh(&["status", "--json"]).exits(0).json();
    assert_eq!(status["incumbent"]["total_bytes"], 100_000);
    fixture.arh(&["init", "."]).exits(0);
    assert_eq!(fixture.statuses(), ["accepted"]);
}

#[test]
fn what_fell_short_may_be_sent_again_under_a_looser_gate() {
    let fixture = Fixture::dial("");
    assert_eq!(fixture.submit_total(99_800)["status"], "not_improved");
    fixture.set_rules("[gate]\nmmi = 0.001");
    for _ in 0..2 {
        assert_eq!(fixture.submit().exits(0).json()["id"], 2);
    }
    fixture.arh(&["show", "one", "--json"]).exits(2).json()["error"].as_str().unwrap();
}
