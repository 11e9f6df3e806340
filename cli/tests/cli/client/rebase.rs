//! `arh rebase`.

use arh_testkit::Fixture;
use serde_json::{Value, json};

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

const IDEA: &str = "work/common/idea.h";

/// Submits `src/` with an idea as entry 1, and checks that out to `work`.
fn work_on_an_idea(total: u64, status: &str) -> Fixture {
    let fixture = Fixture::dial("");
    fixture.arh(&["checkout", "--to", "rival"]).exits(0);
    fixture.write("src/common/idea.h", "int idea;\n");
    if status == "invalid" {
        fixture.write("src/common/broken.c", "not C\n");
    }
    assert_eq!(fixture.submit_total(total)["status"], status);
    fixture.arh(&["checkout", "1", "--to", "work"]).exits(0);
    fixture
}

fn rival_wins(fixture: &Fixture) {
    fixture.write("rival/compress/main.c", fixture.dial_compressor(99_000, ""));
    fixture.arh(&["submit", "--src", "rival"]).exits(0);
}

fn rebase(fixture: &Fixture, options: &[&str]) -> Value {
    fixture.arh(&[&["rebase", "--src", "work", "--json"], options].concat()).json()
}

#[test]
fn the_change_of_a_parent_that_did_not_win_is_kept() {
    for (total, status) in [(100_000, "not_improved"), (100_000, "invalid"), (80_000, "held")] {
        let fixture = work_on_an_idea(total, status);
        rival_wins(&fixture);
        let rebased = rebase(&fixture, &[]);
        assert_eq!(rebased["carried"], json!([{"id": 1, "status": status}]));
        assert_eq!(fixture.read(IDEA), b"int idea;\n");
        let compressor = String::from_utf8(fixture.read("work/compress/main.c")).unwrap();
        if status == "held" {
            assert_eq!(rebased["conflicts"], json!(["compress/main.c"]));
        } else {
            assert_eq!(compressor, fixture.dial_compressor(99_000, ""));
        }
    }
}

#[test]
fn a_near_miss_that_its_author_undid_on_the_way_to_a_win_is_kept() {
    let fixture = work_on_an_idea(100_000, "not_improved");
    fixture.shell("rm src/common/idea.h").exits(0);
    assert_eq!(fixture.submit_total(99_000)["base"], 1);
    assert_eq!(rebase(&fixture, &[])["restored"], json!(["common/idea.h"]));
    assert_eq!(fixture.read(IDEA), b"int idea;\n");
    assert_eq!(fixture.read("work/compress/main.c"), fixture.read("src/compress/main.c"));
}

#[test]
fn what_a_winner_mended_or_refined_is_named_and_does_not_come_back() {
    let fixture = work_on_an_idea(100_000, "invalid");
    fixture.shell("rm src/common/broken.c").exits(0);
    fixture.write("src/common/idea.h", "long idea;\n").submit_total(99_000);
    assert_eq!(rebase(&fixture, &[])["superseded"], json!(["common/broken.c", "common/idea.h"]));
    fixture.shell("diff -r src work -x .arh-base").exits(0);
}

#[test]
fn when_the_incumbent_goes_back_revoked_work_stays_until_it_is_left_behind() {
    let fixture = work_on_an_idea(99_000, "accepted");
    fixture.write("work/common/mine.h", "int mine;\n");
    fixture.arh(&["revoke", "1", "-m", "copied"]).exits(0);
    fixture.arh(&["rebase", "--src", "work"]).exits(0).says("entry 1, which is revoked").says("--since 1");
    assert!(fixture.path(IDEA).exists());

    assert_eq!(rebase(&fixture, &["--since", "1"])["onto"], 0);
    assert!(!fixture.path(IDEA).exists());
    assert_eq!(fixture.read("work/common/mine.h"), b"int mine;\n");
    assert_eq!(fixture.read("work/compress/main.c"), fixture.read("rival/compress/main.c"));
}

#[test]
fn the_common_ancestor_is_found_far_back_and_across_a_round() {
    let fixture = Fixture::dial("");
    fixture.submit_total(99_000);
    fixture.arh(&["checkout", "--to", "work"]).exits(0);
    for step in 0..22 {
        fixture.write(&format!("work/notes/{step}.txt"), "tried\n");
        fixture.arh(&["submit", "--src", "work"]).exits(1);
    }
    fixture.submit_total(98_000);
    fixture.set_rules("[limits]\ncpu_s = 100");
    fixture.arh(&["round"]).exits(0);

    let rebased = rebase(&fixture, &[]);
    assert_eq!(rebased["ancestor"], 1);
    assert_eq!(rebased["onto"], 25);
    assert_eq!(std::fs::read_dir(fixture.path("work/notes")).unwrap().count(), 22);
    assert_eq!(fixture.read("work/compress/main.c"), fixture.read("src/compress/main.c"));
}
