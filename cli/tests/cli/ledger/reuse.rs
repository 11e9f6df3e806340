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

#[test]
fn a_diff_that_would_fit_its_own_result_is_not_applied_twice() {
    let fixture = Fixture::dial("");
    let shorten = "#ifndef SHORTER\n#define SHORTER 0\n#endif\n";
    let compressor = fixture.dial_compressor(99_000, "").replace("long left = ", "long left = -SHORTER + ");
    fixture.write("src/compress/main.c", format!("{shorten}{compressor}")).submit().exits(0);
    fixture.write(
        "gain.diff",
        "--- src/compress/main.c\n+++ src/compress/main.c\n@@\n+#define SHORTER 1000\n #ifndef SHORTER\n",
    );
    assert_eq!(fixture.arh(&["submit", "gain.diff", "--json"]).exits(0).json()["id"], 2);
    fixture.arh(&["checkout", "--to", "src"]).exits(0);
    let later =
        String::from_utf8(fixture.read("src/compress/main.c")).unwrap().replace("-SHORTER", "-2 * SHORTER");
    fixture.write("src/compress/main.c", later).submit().exits(0);
    let again = fixture.arh(&["submit", "gain.diff", "--json"]).exits(0).json();
    assert_eq!((&again["id"], &again["repeat"]), (&json!(2), &json!(true)));
}

#[test]
fn an_entry_with_a_finding_never_joins_the_frontier() {
    for gate in [false, true] {
        let fixture = Fixture::dial(&format!("[audit]\ngate = {gate}\nmax_table_bytes = 100"));
        fixture.set_main("compress", "while (clock() < CLOCKS_PER_SEC / 2);\nreturn copy();");
        fixture.arh(&["round", "--src", "src"]).exits(0);
        fixture.write("src/common/table.h", format!("char table[] = {{{}}};\n", "7,".repeat(500)));
        let flagged = fixture.submit_total(150_000);
        assert_eq!((&flagged["status"], &flagged["verified"]), (&json!("not_improved"), &json!(true)));
        assert_eq!(frontier(&fixture), [1]);
    }
}

fn frontier(fixture: &Fixture) -> Vec<u64> {
    let log = fixture.arh(&["log", "--frontier", "--json"]).exits(0).json();
    log.as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect()
}
