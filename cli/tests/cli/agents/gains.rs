//! No gain is lost for being made beside another, or for being small.

use arh_testkit::{Fixture, Ran};
use serde_json::{Value, json};

use super::{of_each_turn, run_loop, set_agent};

/// Entry 1 is the incumbent at 99,000 bytes, of which each of a.h, b.h and c.h gives 2,000. A step is about 500.
fn with_three_parts() -> Fixture {
    let fixture = Fixture::dial("");
    let parts = "static char more[30000];\nwrite(1, more,\n#include \"a.h\"\n+\n#include \"b.h\"\n+\n#include \"c.h\"\n);";
    fixture.write("src/compress/main.c", fixture.dial_compressor(93_000, parts));
    for part in ["a", "b", "c"] {
        fixture.write(&format!("src/compress/{part}.h"), "2000\n");
    }
    fixture.submit().exits(0);
    fixture
}

/// Submits entry 1 with this gain in one part.
fn submit(fixture: &Fixture, author: &str, part: &str, gain: i64, options: &[&str]) -> Ran {
    let folder = format!("{part}{gain}");
    fixture.arh(&["checkout", "1", "--to", &folder]).exits(0);
    fixture.write(&format!("{folder}/compress/{part}.h"), format!("{}\n", 2000 - gain));
    let words = [&["submit", "--json", "--src", &folder, "-m", &folder], options].concat();
    Ran::of(fixture.command("arh", &words).env("ARH_AUTHOR", author))
}

fn facts(entry: &Value) -> Value {
    json!([entry["id"], entry["status"], entry["author"], entry["follows"], entry["score"]])
}

#[test]
fn a_gain_on_a_beaten_base_is_followed_up_even_with_the_same_executables() {
    let fixture = with_three_parts();
    submit(&fixture, "ada", "a", 1000, &[]).exits(0);
    let answer = submit(&fixture, "bob", "b", 1000, &[]).exits(0).json();
    assert_eq!(facts(&answer), json!([4, "accepted", "bob", 3, 97_000]));
    let first = fixture.show(3);
    assert_eq!(
        (&first["reused_from"], &first["follow_up"], &answer["base"]),
        (&json!(2), &json!(4), &json!(2))
    );

    // A conflict, a loss and a repeat make no entry.
    submit(&fixture, "cy", "a", 900, &[]).exits(1);
    submit(&fixture, "cy", "c", -10, &[]).exits(1);
    assert_eq!(submit(&fixture, "bob", "b", 1000, &[]).exits(0).json()["id"], 4);
    assert_eq!(fixture.statuses().len(), 7);
}

#[test]
fn a_gain_that_wins_by_itself_keeps_the_one_that_it_displaced_and_nobody_need_wait() {
    let fixture = with_three_parts();
    submit(&fixture, "ada", "a", 600, &[]).exits(0);
    submit(&fixture, "bob", "b", 1800, &["--no-wait"]);
    assert_eq!(
        facts(&fixture.arh(&["wait", "3", "--json"]).exits(0).json()),
        json!([4, "accepted", "bob", 3, 96_600])
    );
    assert_eq!(fixture.show(3)["status"], "accepted");
}

#[test]
fn held_code_is_merged_only_once_it_is_approved() {
    let fixture = with_three_parts();
    submit(&fixture, "ada", "a", 600, &[]).exits(0);
    fixture.set_rules("[gate]\nk = 2");
    assert_eq!(submit(&fixture, "bob", "b", 2000, &[]).exits(1).json()["status"], "held");
    fixture.write("b2000/compress/b.h", "1400\n");
    assert_eq!(fixture.arh(&["submit", "--json", "--src", "b2000"]).exits(1).json()["id"], 4);
    let approved = fixture.arh(&["review", "3", "approve", "-m", "Read", "--json"]).exits(0).json();
    assert_eq!(facts(&approved), json!([5, "accepted", "bob", 3, 96_400]));
}

#[test]
fn three_agents_independent_gains_all_end_in_the_incumbent() {
    for gains in [[1000, 300, 300], [200, 200, 200]] {
        let fixture = with_three_parts();
        let [a, b, c] = gains.map(|gain| 2000 - gain);
        let script = format!(
            "until [ -e $OUT/turn-3 ]; do sleep 0.05; done; cd src/compress
            case $TURN in 1) echo {a} >a.h ;; 2) echo {b} >b.h ;; 3) echo {c} >c.h ;; esac"
        );
        set_agent(&fixture, &script);
        let report = run_loop(&fixture, "--agents 3 --count 3").exits(0).json();
        assert_eq!(report["status"]["incumbent"]["score"], 93_000 + a + b + c, "{report:#}");
        assert_eq!(of_each_turn(&report, |turn| turn["base"].clone()), json!([1, 1, 1]));
    }
}

#[test]
fn a_near_miss_that_spoils_a_combination_is_left_out() {
    let fixture = with_three_parts();
    submit(&fixture, "ada", "a", 400, &[]).exits(1);
    submit(&fixture, "ada", "b", 300, &[]).exits(1);
    fixture.arh(&["checkout", "1", "--to", "spoiler"]).exits(0);
    // It gains 100 alone, and loses 5,000 beside the first.
    fixture.write("spoiler/compress/c.h", "((\n#include \"a.h\"\n) == 2000 ? 1900 : 7000)\n");
    fixture.arh(&["submit", "--src", "spoiler"]).exits(1);
    set_agent(&fixture, "grep -o 'holds entry 2, a near miss: it gains 400' >$OUT/seen");
    let report =
        run_loop(&fixture, "--count 1").exits(0).says("Near misses together (2, 3): a400; b300").json();
    assert_eq!(report["turns"][0]["command"], "finished");
    assert_eq!(report["status"]["incumbent"]["score"], 98_300);
}
