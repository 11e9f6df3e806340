//! What is revoked is a change, wherever it is found.

use arh_testkit::{Fixture, Ran};
use serde_json::{Value, json};

/// Submits a new folder with this total and these ideas, each a file of its own.
fn submit(fixture: &Fixture, total: u64, ideas: &[&str], more: &[&str]) -> Value {
    let folder = write_codec(fixture, total, ideas);
    fixture.arh(&[&["submit", "--json", "--src", &folder], more].concat()).json()
}

fn write_codec(fixture: &Fixture, total: u64, ideas: &[&str]) -> String {
    let folder = format!("codec-{total}-{}", ideas.join("-"));
    fixture.variant(&folder, &fixture.dial_compressor(total, ""));
    for idea in ideas {
        let function =
            |number| format!("static int {idea}_{number}(int x) {{ return {idea}_table[x] + {number}; }}\n");
        fixture.write(&format!("{folder}/common/{idea}.h"), (0..10).map(function).collect::<String>());
    }
    folder
}

fn revoke(fixture: &Fixture, id: &str) -> Value {
    fixture.arh(&["revoke", id, "-m", "pasted", "--json"]).exits(0).json()
}

fn ids(entries: &Value) -> Vec<u64> {
    entries.as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect()
}

fn incumbent_total(fixture: &Fixture) -> Value {
    fixture.arh(&["status", "--json"]).exits(0).json()["incumbent"]["total_bytes"].clone()
}

#[test]
fn what_keeps_the_change_goes_whatever_its_base_and_the_rest_stays() {
    let fixture = Fixture::dial("");
    submit(&fixture, 95_000, &["stolen"], &[]);
    submit(&fixture, 94_000, &["stolen", "own"], &["--base", "0"]);
    // The same executables, from sources that share nothing new.
    fixture.variant("twin", &fixture.dial_compressor(95_000, "").replace("left", "rest"));
    fixture.arh(&["submit", "--src", "twin", "--base", "0"]).exits(1);
    let unrelated = submit(&fixture, 97_000, &["honest"], &["--base", "1"]);
    assert_eq!((&unrelated["status"], &unrelated["verified"]), (&json!("not_improved"), &json!(false)));
    let before = fixture.statuses();

    let planned = fixture.arh(&["revoke", "1", "--dry-run", "--json"]).exits(0).json();
    assert_eq!(ids(&planned["affected"]), [1, 2, 3]);
    assert_eq!(fixture.statuses(), before);

    let done = revoke(&fixture, "1");
    assert_eq!((ids(&done["affected"]), &done["new_incumbent"]), (vec![1, 2, 3], &json!(4)));
    assert_eq!(fixture.statuses(), ["accepted", "revoked", "revoked", "revoked", "accepted"]);
    assert_eq!(fixture.show(4)["verified"], true);
    fixture.arh(&["revoke", "1", "-m", "again"]).exits(2).says("revoked already");
    fixture.arh(&["revoke", "0", "-m", "all of it"]).exits(2).says("cannot be revoked");

    fixture.arh(&["reinstate", "1"]).exits(0).says("The incumbent is entry 2");
    assert_eq!(fixture.statuses(), before);
    fixture.arh(&["reinstate", "1"]).exits(2).says("only a revoked entry");
}

#[test]
fn honest_work_that_a_cheat_copied_stays_and_can_be_built_on() {
    let fixture = Fixture::dial("");
    submit(&fixture, 99_900, &["honest"], &[]);
    submit(&fixture, 95_000, &["honest", "stolen"], &["--base", "0"]);
    submit(&fixture, 96_000, &["honest"], &["--base", "1"]);
    assert_eq!(revoke(&fixture, "2")["earlier_sources"], json!([1]));
    assert_eq!(fixture.statuses(), ["accepted", "not_improved", "revoked", "accepted"]);
    assert_eq!(submit(&fixture, 94_000, &["honest"], &[])["status"], "accepted");
}

#[test]
fn a_first_try_with_a_typo_does_not_shield_the_change() {
    let fixture = Fixture::dial("");
    let folder = write_codec(&fixture, 95_001, &["stolen"]);
    fixture.write(&format!("{folder}/compress/typo.c"), "int typo(");
    fixture.arh(&["submit", "--src", &folder]).exits(1).says("invalid");
    submit(&fixture, 95_000, &["stolen"], &[]);
    submit(&fixture, 94_000, &["stolen", "own"], &[]);
    assert_eq!(ids(&revoke(&fixture, "2")["affected"]), [2, 3]);
    assert_eq!(submit(&fixture, 96_000, &["stolen"], &["--base", "0"])["status"], "held");
}

#[test]
fn a_change_that_comes_back_is_held_until_the_owner_lets_it_in() {
    for throw_out in [&["revoke", "1"][..], &["review", "1", "reject"]] {
        let fixture = Fixture::dial("");
        submit(&fixture, 80_000, &["stolen"], &[]);
        fixture.arh(&[throw_out, &["-m", "pasted"]].concat()).exits(0);
        let again = submit(&fixture, 95_000, &["stolen"], &["--base", "0"]);
        assert_eq!(again["status"], "held");
        assert!(again["detail"].as_str().unwrap().contains("keeps the change of entry 1"));
        assert_eq!(submit(&fixture, 98_000, &["own"], &["--base", "1"])["status"], "accepted");

        fixture.arh(&["review", "2", "approve", "-m", "it has a licence now"]).exits(0);
        assert_eq!(submit(&fixture, 94_000, &["stolen"], &[])["status"], "accepted");
    }
}

#[test]
fn a_survivor_is_not_held_for_a_gain_that_the_revocation_made_large() {
    let fixture = Fixture::dial("");
    submit(&fixture, 92_000, &["stolen"], &[]);
    assert_eq!(submit(&fixture, 85_000, &["own"], &[])["status"], "accepted");
    assert_eq!(revoke(&fixture, "1")["new_incumbent"], 2);
}

#[test]
fn one_entry_that_went_with_a_change_can_be_reinstated_alone() {
    let fixture = Fixture::dial("");
    submit(&fixture, 95_000, &["stolen"], &[]);
    submit(&fixture, 94_000, &["stolen", "own"], &[]);
    revoke(&fixture, "1");
    fixture.arh(&["reinstate", "2", "-m", "its author has leave"]).exits(0);
    assert_eq!(fixture.statuses(), ["accepted", "revoked", "accepted"]);
}

#[test]
fn across_rounds_the_best_survivor_takes_over_and_keeps_its_author() {
    let fixture = Fixture::dial("");
    submit(&fixture, 99_000, &["early"], &[]);
    submit(&fixture, 95_000, &["stolen"], &[]);
    let folder = write_codec(&fixture, 97_000, &["late"]);
    Ran::of(fixture.command("arh", &["submit", "--src", &folder]).env("ARH_AUTHOR", "ada")).exits(1);
    fixture.set_rules("[limits]\ncpu_s = 99");
    fixture.arh(&["round"]).exits(0);

    // The round's baseline stands for the entry that it repeats.
    assert_eq!(ids(&revoke(&fixture, "4")["affected"]), [2, 4]);
    assert_eq!((fixture.incumbent(), &fixture.show(3)["author"]), (3, &json!("ada")));
    fixture.arh(&["reinstate", "2"]).exits(0);
    assert_eq!(incumbent_total(&fixture), 95_000);
}

#[test]
fn a_round_from_clean_sources_outlives_the_old_cheat_and_its_return() {
    let fixture = Fixture::dial("");
    submit(&fixture, 92_000, &["stolen"], &[]);
    fixture.arh(&["round", "--src", &write_codec(&fixture, 99_000, &["clean"])]).exits(0);
    submit(&fixture, 97_000, &["clean", "more"], &[]);
    assert_eq!(ids(&revoke(&fixture, "1")["affected"]), [1]);
    assert_eq!(fixture.incumbent(), 3);
    fixture.arh(&["reinstate", "1"]).exits(0);
    assert_eq!(fixture.incumbent(), 3);
}
