//! No CPU is spent twice.

use arh_testkit::Fixture;
use serde_json::json;

#[test]
fn the_same_tree_is_the_same_entry_and_the_same_executables_share_a_run() {
    let fixture = Fixture::dial("");
    let first = fixture.submit_total(99_000);
    let again = fixture.submit().exits(0).json();
    assert_eq!((&again["id"], &again["repeat"]), (&first["id"], &json!(true)));

    let commented = fixture.write("src/common/unused.h", "// a comment\n").submit().exits(1).json();
    assert_eq!((&commented["reused_from"], &commented["figures"]), (&first["id"], &first["figures"]));
    assert_eq!((&commented["status"], &commented["gain"]), (&json!("not_improved"), &json!(0)));
}

#[test]
fn a_diff_sent_again_after_it_was_accepted_is_the_same_entry() {
    let fixture = Fixture::dial("");
    let [old, new] = [100_000, 99_000].map(|total| fixture.dial_compressor(total, ""));
    let (old, new) = old.lines().zip(new.lines()).find(|(old, new)| old != new).unwrap();
    fixture.write(
        "gain.diff",
        format!("--- src/compress/main.c\n+++ src/compress/main.c\n@@\n-{old}\n+{new}\n"),
    );
    for _ in 0..2 {
        assert_eq!(fixture.arh(&["submit", "gain.diff", "--json"]).exits(0).json()["id"], 1);
    }
}

#[test]
fn a_size_that_cannot_count_is_not_decoded_and_never_ranks() {
    let fixture = Fixture::dial("");
    fixture.incumbent();
    fixture.set_main("decompress", "return 1;");
    let skipped = fixture.set_total(110_000).submit().exits(1).json();
    assert_eq!((&skipped["status"], &skipped["verified"]), (&json!("not_improved"), &json!(false)));
    assert!(skipped["total_bytes"].is_u64() && skipped["figures"]["decompress_cpu_s"].is_null());
    fixture.arh(&["show", "1"]).says("unverified");
    assert_eq!(fixture.submit_total(95_000)["failure"], "decompress_exit");
    assert_eq!(frontier(&fixture), [0]);
}

#[test]
fn a_clearly_faster_entry_is_verified_and_joins_the_frontier() {
    let fixture = Fixture::dial("");
    let submit = |total, cpu_ms: u32| {
        let spin = format!("while (clock() < {cpu_ms} * (CLOCKS_PER_SEC / 1000));");
        fixture.write("src/compress/main.c", fixture.dial_compressor(total, &spin)).submit().json()
    };
    assert_eq!(submit(95_000, 600)["status"], "accepted");
    let (faster, no_faster) = (submit(96_000, 200), submit(97_000, 200));
    assert_eq!((&faster["status"], &faster["verified"]), (&json!("not_improved"), &json!(true)));
    assert_eq!(no_faster["verified"], false);
    assert_eq!(frontier(&fixture), [1, 2, 0]);
}

fn frontier(fixture: &Fixture) -> Vec<u64> {
    let log = fixture.arh(&["log", "--frontier", "--json"]).exits(0).json();
    log.as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect()
}
