//! A diff gives the tree that it was made from, however it was mangled, or is refused with the cause.

use arh_contract::Tree;
use arh_patch::render;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{applied, assert_gives, assert_refused, tree};

/// Trees of lines that look like a diff's own, and of bytes that are no text.
pub fn awkward_tree() -> impl Strategy<Value = Tree> {
    let pieces = [
        "a\n",
        "b\r\n",
        "\n",
        " \n",
        "-- a/x\n",
        "++ b/x\n",
        "@@ -1 +1 @@\n",
        "```\n",
        "- \n",
        "\\ No",
        "\r",
        "é",
        "\u{feff}",
    ];
    let text =
        prop::collection::vec(select(pieces.to_vec()), 0..14).prop_map(|lines| lines.concat().into_bytes());
    let content = prop_oneof![8 => text, 1 => prop::collection::vec(any::<u8>(), 0..80)];
    let paths = select(vec!["common/a.c", "common/with space.h", "compress/é.c", "notes"]);
    prop::collection::btree_map(paths, content, 0..4).prop_map(tree)
}

/// A source file whose lines are blank or unique, before and after a few edits.
fn edited_source() -> impl Strategy<Value = (Tree, Tree)> {
    prop::collection::vec((any::<Index>(), 0..3usize, 0..3usize), 1..5).prop_map(|edits| {
        let line = |number| if number % 4 == 3 { "\n".into() } else { format!("    int line_{number};\n") };
        let old: Vec<String> = (0..42).map(line).collect();
        let mut new = old.clone();
        for (edit, (place, removed, added)) in edits.into_iter().enumerate() {
            let start = place.index(new.len() - 2);
            new.splice(start..start + removed, (0..=added).map(|number| format!("new_{edit}_{number}();\n")));
        }
        (tree([("common/model.c", old.concat())]), tree([("common/model.c", new.concat())]))
    })
}

fn each_line(diff: &str, change: impl Fn(&str) -> &str) -> String {
    diff.lines().flat_map(|line| [change(line), "\n"]).collect()
}

/// In the order in which they would befall a diff.
const MANGLINGS: [fn(&str) -> String; 10] = [
    |diff| each_line(diff, |line| if line.starts_with("@@") { "@@ -900,2 +7,55 @@" } else { line }),
    |diff| each_line(diff, |line| if line.starts_with("@@") { "@@ ... @@" } else { line }),
    |diff| each_line(diff, |line| if line == " " { "" } else { line }),
    |diff| diff.split_once('\n').unwrap().1.into(),
    |diff| diff.replace(" a/src", " src").replace(" b/src", " src"),
    |diff| {
        format!("Here is the change:\n\n- it is small\n\n```diff\n{diff}```\n\nNotes:\n- it should help\n")
    },
    |diff| match diff.contains("```") {
        true => format!("1. First:\n{}", diff.lines().map(|line| format!("   {line}\n")).collect::<String>()),
        false => diff.into(),
    },
    |diff| diff.replace('\n', "\r\n"),
    |diff| diff.strip_suffix("\r\n").or(diff.strip_suffix('\n')).unwrap().into(),
    |diff| format!("\u{feff}{diff}"),
];

proptest! {
    #![proptest_config(arh_testkit::seeded(500))]

    #[test]
    fn a_shown_diff_can_be_submitted(old in awkward_tree(), new in awkward_tree()) {
        prop_assume!(old != new);
        let diff = render(&old, &new);
        prop_assert_eq!(applied(&diff, &old), Ok(new.into_files()), "{}", String::from_utf8_lossy(&diff));
    }

    #[test]
    fn a_mangled_diff_gives_the_same_tree((old, new) in edited_source(), chosen in any::<[bool; 10]>()) {
        let manglings = MANGLINGS.iter().zip(chosen).filter(|(_, chosen)| *chosen);
        let diff = manglings.fold(String::from_utf8(render(&old, &new)).unwrap(), |diff, (mangle, _)| mangle(&diff));
        prop_assert_eq!(applied(&diff, &old), Ok(new.into_files()), "{}", diff);
    }

    #[test]
    fn a_line_that_lost_its_sign_or_broke_in_two_drops_no_other(
        (old, new) in edited_source(), place in any::<Index>(), stray in select(vec!["...", "int stray;", "```"])
    ) {
        let diff = String::from_utf8(render(&old, &new)).unwrap();
        let mut lines: Vec<&str> = diff.lines().collect();
        lines.insert(4 + place.index(lines.len() - 4), stray);
        if let Ok(files) = applied(lines.join("\n"), &old) {
            prop_assert!(files == new.into_files(), "{}", lines.join("\n"));
        }
    }
}

#[test]
fn powershells_utf16_is_read() {
    let (old, new) = (tree([("common/a.c", "// é\n")]), tree([("common/a.c", "// ü\n")]));
    let text = format!("\u{feff}{}", String::from_utf8(render(&old, &new)).unwrap().replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(applied(utf16, &old), Ok(new.into_files()));
}

#[test]
fn a_refusal_names_the_file_the_line_and_the_cause() {
    let base = tree([("common/a.c", "one\nsame\ntwo\nsame\nthree\n")]);
    let change = |hunk: &str| format!("--- a/src/common/a.c\n+++ b/src/common/a.c\n{hunk}");
    let create = |path: &str| format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n");
    let link =
        "diff --git a/src/l b/src/l\nnew file mode 120000\n--- /dev/null\n+++ b/src/l\n@@ -0,0 +1 @@\n+x\n";
    for (diff, causes) in [
        (
            change("@@ -1,2 +1,2 @@\n one\n-sane\n+new\n"),
            &["line 3 of", "nowhere in src/common/a.c", "2 | same"][..],
        ),
        (change("@@ -9 +9 @@\n-same\n+new\n"), &["line 3 of", "equally well at lines 2 and 4"]),
        (
            change("@@ -1 +1 @@\n-one\n+1\n@@ -1 +1 @@\n-one\n+I\n"),
            &["line 6 of", "another hunk changes line 1"],
        ),
        (change("@@ -1,3 +1,3 @@\n-one\n+1\nsame\n-two\n+2\n"), &["line 6 of", "may belong to the hunk"]),
        (change("@@ -1 +1,3 @@\n one\n+added\nlost its sign\n"), &["line 6 of", "may belong to the hunk"]),
        (change("@@ -1 +1 @@\n one\n"), &["changes nothing"]),
        (change("@@ -1,9 +1,9 @@\n-one\n+1\n\nsame\n- two\n"), &["line 8 of", "in no hunk"]),
        (change("@@ -1 +1 @@\n-one\n+1\n\nAnd:\n  @@ -3 +3 @@\n  -two\n  +2\n"), &["line 8 of", "indented"]),
        (create("b/autoresearch.toml"), &["line 1 of", "autoresearch.toml is not editable"]),
        (create("b/grader/src/main.rs"), &["grader/src/main.rs is not editable"]),
        (create("b/src/../PROGRAM.md"), &["`..`"]),
        (create("/src/common/b.c"), &["absolute"]),
        (create("\"b/src/common/b.c \""), &["ends with a space"]),
        (create("b/src/common/a.c"), &["already has"]),
        (link.into(), &["symlink"]),
        ("I could not think of anything.".into(), &["not a unified diff"]),
        ("x".repeat(1_000_001), &["max_diff_bytes"]),
    ] {
        let refusal = applied(&diff, &base).expect_err(&diff);
        assert!(causes.iter().all(|cause| refusal.contains(cause)), "{refusal}\nshould say {causes:?}");
    }
}

#[test]
fn a_file_keeps_the_endings_and_the_bom_that_the_diff_did_not_see() {
    let base = tree([("a.h", "\u{feff}one\r\ntwo\r\n")]);
    for (hunk, content) in [
        ("@@ -2,0 +3 @@\n+three\n", "\u{feff}one\r\ntwo\r\nthree\r\n"),
        ("@@ -1 +1,2 @@\n+zero\n one\n", "\u{feff}zero\r\none\r\ntwo\r\n"),
        ("@@ -1 +0,0 @@\n-one\n", "\u{feff}two\r\n"),
        ("@@ -1 +1 @@\n-\u{feff}one\r\n+one\r\n", "one\r\ntwo\r\n"),
    ] {
        assert_gives(&format!("--- src/a.h\n+++ src/a.h\n{hunk}"), &base, &tree([("a.h", content)]));
    }
}

#[test]
fn one_wrong_line_number_discredits_the_others() {
    let base = tree([("a.h", "first\nsame\nmiddle\nsame\n")]);
    let diff = "--- src/a.h\n+++ src/a.h\n@@ -3 +3 @@\n-first\n+1\n@@ -4 +4 @@\n-same\n+2\n";
    assert_refused(diff, &base, "equally well at lines 2 and 4");
}

#[test]
fn work_past_the_bound_is_refused() {
    let line = format!("{}\n", "x".repeat(1000));
    let base = tree([("a.h", line.repeat(4000))]);
    let context = format!(" {line}").repeat(400);
    assert_refused(&format!("--- src/a.h\n+++ src/a.h\n@@\n{context}+new\n"), &base, "too long to apply");

    let base = tree([("a.bin", vec![0; 8_000_000])]);
    let rename = |from, to| {
        format!("diff --git a/src/{from} b/src/{to}\nrename from src/{from}\nrename to src/{to}\n")
    };
    let there_and_back = rename("a.bin", "b.bin") + &rename("b.bin", "a.bin");
    assert!(applied(&there_and_back, &base).is_ok_and(|files| files == *base.files()));
    assert_refused(&there_and_back.repeat(100), &base, "too long to apply");
}
