//! checkout, rebase and show --diff.

use arh_testkit::Fixture;
use serde_json::json;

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
fn rebase_merges_three_ways_and_marks_conflicts() {
    let fixture = Fixture::dial("");
    for folder in ["apart", "clashing"] {
        fixture.arh(&["checkout", "--to", folder]).exits(0);
    }
    fixture.submit_total(99_000);
    fixture.write("apart/compress/main.c", format!("// mine\n{}", fixture.dial_compressor(100_000, "")));
    fixture.write("clashing/compress/main.c", fixture.dial_compressor(97_000, ""));

    fixture.arh(&["rebase", "--src", "apart"]).exits(0);
    assert_eq!(
        fixture.read("apart/compress/main.c"),
        [b"// mine\n", &fixture.read("src/compress/main.c")[..]].concat()
    );
    assert_eq!(fixture.arh(&["submit", "--src", "apart", "--json"]).json()["base"], 1);

    fixture.arh(&["rebase", "--src", "clashing"]).exits(1).says("conflict in compress/main.c");
    assert!(String::from_utf8(fixture.read("clashing/compress/main.c")).unwrap().contains("<<<<<<< yours"));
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
