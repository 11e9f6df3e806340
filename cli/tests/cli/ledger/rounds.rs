//! Rounds, and the settings that need none.

use arh_testkit::{Fixture, Ran};
use serde_json::{Value, json};

#[test]
fn a_change_of_rules_needs_a_new_round_which_keeps_the_history() {
    let fixture = Fixture::dial("");
    fixture.submit_total(99_000);
    fixture.arh(&["round"]).exits(2).says("have not changed");
    fixture.set_rules("[limits]\ncpu_s = 99");
    fixture.set_total(98_000).submit().exits(2).says("arh round");

    let baseline = fixture.arh(&["round", "--json"]).exits(0).json();
    assert_eq!((&baseline["round"], &baseline["total_bytes"]), (&json!(2), &json!(99_000)));
    assert_ne!(baseline["fingerprint"], fixture.show(1)["fingerprint"]);
    assert_eq!(baseline["reused_from"], json!(null));
    fixture.submit().exits(0);
    assert_eq!(fixture.statuses(), ["accepted"; 4]);
}

#[test]
fn a_baseline_that_is_invalid_judges_nothing_until_it_is_replaced() {
    let fixture = Fixture::new("");
    fixture.variant("sound", &arh_testkit::codec::copying());
    fixture.set_main("compress", "return 3;").arh(&["init", "."]).exits(0);
    fixture.arh(&["submit", "--src", "sound"]).exits(3).says("arh round --src");
    fixture.arh(&["wait", "1", "--timeout", "60"]).exits(3).says("arh round --src");
    fixture.arh(&["round", "--json"]).exits(1).json();
    fixture.arh(&["round", "--src", "sound"]).exits(0);
    assert_eq!(fixture.statuses(), ["invalid", "not_improved", "invalid", "accepted"]);
}

fn status(fixture: &Fixture) -> Value {
    fixture.arh(&["status", "--json"]).exits(0).json()
}

#[test]
fn a_new_round_keeps_held_entries_unreviewed_gain_and_the_author() {
    let fixture = Fixture::dial("");
    Ran::of(fixture.set_total(99_000).command("arh", &["submit"]).env("ARH_AUTHOR", "ada")).exits(0);
    assert_eq!(fixture.submit_total(80_000)["status"], "held");
    fixture.set_rules("[limits]\ncpu_s = 99");
    assert_eq!(fixture.arh(&["round", "--json"]).exits(0).json()["author"], "ada");

    let now = status(&fixture);
    assert_eq!((&now["held"], &now["unreviewed_gain"]), (&json!([2]), &json!(1000)));
    assert_eq!(fixture.show(2)["fingerprint"], now["fingerprint"]);
    fixture.arh(&["review", "3", "approve", "-m", "read it"]).exits(0).says("approved by");
    assert_eq!(status(&fixture)["unreviewed_gain"], 0);
    fixture.arh(&["review", "2", "approve", "-m", "read it"]).exits(0);
    assert_eq!(fixture.incumbent(), 2);
}

#[test]
fn the_owner_signs_off_one_accepted_entry_at_a_time() {
    let fixture = Fixture::dial("");
    fixture.submit_total(99_000);
    fixture.submit_total(97_000);
    fixture.arh(&["review", "1", "approve", "-m", "read it"]).exits(0);
    assert_eq!(status(&fixture)["unreviewed_gain"], 2000);
    assert_eq!(fixture.incumbent(), 2);
    fixture.arh(&["review", "1", "approve", "-m", "again"]).exits(2).says("approved already");
    fixture.arh(&["review", "2", "reject", "-m", "no"]).exits(2).says("arh revoke 2");
}

#[test]
fn a_change_of_the_gate_or_the_audit_shows_in_the_log_without_its_paths() {
    let fixture = Fixture::dial("");
    fixture.write("secret-folder/code.c", "int main(void) {}");
    fixture.set_rules("[gate]\nmmi = 0.001\n[audit]\nreferences = [\"secret-folder\"]");
    fixture.submit_total(99_800);
    fixture.set_rules("");

    let log = fixture
        .arh(&["log"])
        .exits(0)
        .says("gate.mmi changed from 0.005 to 0.001")
        .says("audit.references changed");
    assert!(!log.stdout.contains("secret-folder"));
    let log = fixture.arh(&["log", "--json"]).exits(0).json();
    let last_change =
        |entry: &Value| entry["settings_changes"].as_array().unwrap().last().unwrap()["to"].clone();
    assert_eq!([last_change(&log[1]), last_change(&log[0])], ["0.001", "0.005"]);
}
