//! What is taken in, what is refused, and finding it again.

use arh_testkit::{Fixture, Ran, repository};
use serde_json::json;

#[test]
fn the_sample_submissions_end_as_their_names_say() {
    let fixture = Fixture::bare();
    fixture.arh(&["init", ".", "--sample"]).exits(0);
    let rules = String::from_utf8(fixture.read("autoresearch.toml")).unwrap();
    // The audit has tests of its own, and takes most of the time.
    fixture.write("autoresearch.toml", rules.replace("gate = true", "gate = false"));
    for status in ["not_improved", "refused", "invalid", "accepted"] {
        let diff = repository().join(format!("sample/submissions/{status}.diff"));
        let entry = fixture.arh(&["submit", diff.to_str().unwrap(), "--json"]).json();
        assert_eq!(entry["status"], status, "{entry}");
    }
}

#[test]
fn gits_diff_of_added_deleted_renamed_and_binary_files_gives_the_same_tree() {
    let fixture = Fixture::new("");
    let table: Vec<u8> = (0..4000u32).map(|index| (index * index / 7) as u8).collect();
    fixture.write("src/common/table.bin", &table).write("src/common/old.h", "// old\n");
    fixture.write("src/common/moved.h", "// one\n// two\n// three\n// four\n").arh(&["init", "."]).exits(0);
    fixture
        .shell(
            r#"git init -q; git add src
        git -c user.name=test -c user.email=test@example.invalid commit -qm base
        cd src/common; rm old.h; mv moved.h 'mövéd too.h'; printf '// five' >>'mövéd too.h'
        printf '\0\1' >>table.bin; printf '\0\377' >new.bin; : >empty.h; cd ../..
        git add -A src; git diff --cached --binary -M >change.diff
        grep -q '^rename from' change.diff; grep -q '^delta ' change.diff
        "$ARH" submit - <change.diff || [ $? = 1 ]
        "$ARH" checkout 1 --to copy; diff -r -x .arh-base src copy"#,
        )
        .exits(0);
    assert_eq!(fixture.submit().json()["repeat"], true);
}

#[test]
fn a_refusal_is_on_record_and_builds_nothing() {
    let fixture = Fixture::new("[submission]\neditable = [\"src/compress/**\"]\nmax_tree_bytes = 5000");
    fixture.arh(&["init", "."]).exits(0);
    let refused = |arguments: &[&str], cause: &str| {
        // With no cache there is no compiler.
        let mut submit = fixture.command("arh", &[&["submit", "--json"], arguments].concat());
        let entry = Ran::of(submit.env("ARH_CACHE_DIR", "corpus.txt/none")).exits(1).says(cause).json();
        assert_eq!((&entry["status"], &entry["total_bytes"]), (&json!("refused"), &json!(null)));
    };
    refused(&[], "changes nothing");
    fixture.write("same.diff", "--- src/compress/main.c\n+++ src/compress/main.c\n@@ -1 +1 @@\n-#define _GNU_SOURCE\n+#define _GNU_SOURCE\n");
    refused(&["same.diff"], "changes nothing");
    fixture.set_main("decompress", "return 0;");
    refused(&[], "src/decompress/main.c is not editable");
    fixture.write("src/compress/big.h", [b' '; 5000]);
    refused(&[], "max_tree_bytes");
    std::fs::remove_file(fixture.path("src/compress/big.h")).unwrap();
    std::os::unix::fs::symlink("../../corpus.txt", fixture.path("src/compress/link")).unwrap();
    refused(&[], "link is a symlink");

    fixture.arh(&["submit", "missing.diff"]).exits(2).says("missing.diff");
    fixture.arh(&["show", "99"]).exits(2).says("no entry 99");
    assert_eq!(fixture.statuses().len(), 6);
}

#[test]
fn ideas_stay_searchable_and_notes_stay_text() {
    let fixture = Fixture::dial("");
    let note = "Order-5 CONTEXT, 100% '; DROP TABLE entries; --\u{1b}[2J";
    Ran::of(fixture.set_total(99_990).command("arh", &["submit", "-m", note]).env("ARH_AUTHOR", "agent-7"))
        .exits(1);
    fixture.set_main("compress", "nonsense").arh(&["submit", "-m", "an order-6 context"]).exits(1);

    let found = |arguments: &[&str]| {
        let log = fixture.arh(&[&["log", "--json"], arguments].concat()).exits(0).json();
        log.as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(found(&["--grep", "context"]), [2, 1]);
    assert_eq!(found(&["--grep", "%"]), [1]);
    assert_eq!(found(&["--grep", "context", "--status", "invalid"]), [2]);
    assert_eq!(found(&["--author", "agent-7"]), [1]);
    assert_eq!(found(&["--before", "2", "-n", "1"]), [1]);
    assert!(!fixture.arh(&["show", "1"]).says("DROP TABLE").stdout.contains('\u{1b}'));

    let entry = fixture.show(1);
    assert_eq!(entry["fingerprint"], fixture.arh(&["status", "--json"]).json()["fingerprint"]);
    assert_eq!((&entry["base"], &entry["host"]["class"]), (&json!(0), &json!("cpu-m")));
    assert_eq!(fixture.show(2)["failure"], "build_failed");
}

#[test]
fn an_entrys_own_diff_is_taken_even_with_the_longest_path() {
    let fixture = Fixture::dial("");
    fixture.write(&format!("src/common/{}.h", "n".repeat(231)), "// long\n").submit_total(99_900);
    fixture.shell(r#""$ARH" show 1 --diff | "$ARH" submit --base 0 -"#).exits(1).says("submitted before");
}
