//! A folder's parent, a diff's base, and checkout.

use arh_testkit::Fixture;
use serde_json::{Value, json};

#[test]
fn checkout_records_the_base_and_keeps_unsaved_work() {
    let fixture = Fixture::dial("");
    fixture.arh(&["checkout", "--to", "work"]).exits(0);
    fixture.submit_total(99_000);
    let edit = fixture.dial_compressor(98_900, "");
    fixture.write("work/compress/main.c", &edit);
    fixture.arh(&["checkout", "--to", "work"]).exits(2).says("holds work that no entry has");
    assert_eq!(fixture.read("work/compress/main.c"), edit.as_bytes());

    assert_eq!(fixture.arh(&["submit", "--src", "work", "--json"]).json()["base"], 0);
    fixture.arh(&["checkout", "--to", "work"]).exits(0);
    assert_eq!(fixture.read("work/compress/main.c"), fixture.read("src/compress/main.c"));

    // An entry that fell short is a base too.
    fixture.arh(&["checkout", "2", "--to", "work"]).exits(0);
    fixture.write("work/compress/main.c", fixture.dial_compressor(98_400, ""));
    assert_eq!(fixture.arh(&["submit", "--src", "work", "--json"]).exits(0).json()["lineage"], json!([2, 0]));
}

#[test]
fn a_shown_diff_gives_the_entrys_tree() {
    let fixture = Fixture::dial("");
    fixture.write("src/common/table.bin", [0, 1, 2]).submit_total(99_900);
    fixture.write("shown.diff", fixture.arh(&["show", "1", "--diff"]).exits(0).stdout);
    let again = fixture.arh(&["submit", "shown.diff", "--json"]).json();
    assert_eq!((&again["id"], &again["repeat"]), (&json!(1), &json!(true)));
}

#[test]
fn a_diff_of_two_checkouts_can_be_submitted_and_a_stale_base_is_named() {
    let fixture = Fixture::dial("");
    fixture.arh(&["checkout", "--to", "work"]).exits(0);
    fixture
        .write("work/compress/main.c", fixture.dial_compressor(99_000, ""))
        .write("work/common/new.h", "// new\n");
    fixture.shell(r#"diff -ruN src work | "$ARH" submit -"#).exits(0);
    fixture.write("work/common/new.h", "// newer\n");
    fixture.arh(&["submit", "--src", "work"]).says("its base is entry 0, which is not the incumbent");
}

/// Submits a diff that adds the header `name`, which changes no score.
fn submit_diff(fixture: &Fixture, name: &str) -> Value {
    fixture.write(
        "change.diff",
        format!("--- /dev/null\n+++ b/src/common/{name}.h\n@@ -0,0 +1 @@\n+// {name}\n"),
    );
    fixture.arh(&["submit", "change.diff", "--json"]).json()
}

/// Makes a new incumbent from another folder than `src/`.
fn gain_elsewhere(fixture: &Fixture, total: u64) {
    fixture.arh(&["checkout", "--to", "elsewhere"]).exits(0);
    fixture.write("elsewhere/compress/main.c", fixture.dial_compressor(total, ""));
    fixture.arh(&["submit", "--src", "elsewhere"]).exits(0);
}

#[test]
fn a_folder_builds_on_what_init_put_there_and_then_on_what_it_last_sent() {
    let fixture = Fixture::dial("");
    gain_elsewhere(&fixture, 99_000);
    assert_eq!(fixture.submit_total(99_900)["base"], 0);

    fixture.shell("ln -s compress src/link");
    fixture.submit().exits(1).says("refused");
    fixture.shell("rm src/link");
    fixture.arh(&["init", "."]).exits(0);
    assert_eq!(fixture.submit_total(98_000)["lineage"], json!([2, 0]));
}

#[test]
fn only_a_checkout_that_nothing_was_sent_from_is_a_diffs_base() {
    let fixture = Fixture::dial("");
    gain_elsewhere(&fixture, 99_000);
    assert_eq!(submit_diff(&fixture, "after_init")["base"], 1);

    fixture.arh(&["checkout", "0", "--to", "src"]).exits(0);
    assert_eq!(submit_diff(&fixture, "after_checkout")["base"], 0);
    assert_eq!(submit_diff(&fixture, "after_a_diff")["base"], 0);
    let tried = fixture.arh(&["try", "change.diff", "--json"]).exits(0).says("base is entry 0").json();
    assert_eq!(tried["looks"][0]["prefixes"][0]["archive_delta"], 1000);

    fixture.submit_total(99_900);
    assert_eq!(submit_diff(&fixture, "after_submit")["base"], 1);

    fixture.arh(&["rebase"]);
    gain_elsewhere(&fixture, 98_000);
    assert_eq!(submit_diff(&fixture, "after_rebase")["base"], 1);
}

#[test]
fn in_another_history_a_parent_is_known_by_its_tree() {
    let first = Fixture::dial("");
    first.submit_total(99_900);
    let record = first.read("src/.arh-base");

    let second = Fixture::dial("");
    second.submit_total(99_000);
    second.submit_total(98_000);
    second.write("src/.arh-base", &record).set_total(97_900);
    assert_eq!(second.submit().says("does not have the parent").json()["base"], 2);
    second.write("src/.arh-base", &record).arh(&["rebase"]).exits(2).says("no parent in this history");

    let twin = second.submit_total(99_900)["id"].take();
    assert_eq!(second.write("src/.arh-base", &record).submit_total(97_800)["base"], twin);
}

#[test]
fn a_record_that_holds_only_an_id_is_a_checkout() {
    let fixture = Fixture::dial("");
    fixture.submit_total(99_000);
    fixture.write("src/.arh-base", "\u{feff}0\r\n");
    assert_eq!(submit_diff(&fixture, "new")["base"], 0);
    assert_eq!(fixture.submit_total(98_000)["base"], 0);

    fixture.write("src/.arh-base", "nonsense").set_total(97_000).submit().exits(2).says("is damaged");
    fixture.arh(&["submit", "--base", "3"]).exits(0);
}

#[test]
fn a_folder_whose_parent_cannot_be_recorded_is_submitted() {
    let fixture = Fixture::dial("");
    // Unlike a folder's mode, this stops root too.
    fixture.shell("rm src/.arh-base; mkdir src/.arh-base").exits(0);
    fixture.set_total(99_000).submit().exits(0).says("not recorded");
}
