//! What may stand around the edits, and what shows that they are all there.

use arh_contract::Tree;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{applied, assert_gives, assert_refused, tree};

const DIFF: &str = "--- a/src/common/a.h\n+++ b/src/common/a.h\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n";

fn with_a(content: &'static str) -> Tree {
    tree([("common/a.h", content), ("common/b.h", "spare\n")])
}

fn base() -> Tree {
    with_a("one\ntwo\nthree\nfour\n")
}

#[test]
fn prose_may_stand_around_a_diff() {
    for reply in [
        format!(
            "## Idee\nÄnderung, b.h bleibt:\n```diff\n{DIFF}```\n**理由**\n\n---\n* one;\n- two\n\n| a | b |\n> so\n"
        ),
        format!("~~~~\n{DIFF}~~~~\nThen run:\n```sh\narh try\n```\n"),
        format!("Here it is:\n{DIFF}\nIt makes a.h smaller, e.g. by 0.5%.\n- and faster\n"),
        format!("{DIFF}   \n"),
        format!("Only in b: .arh-base\n{DIFF}"),
        DIFF.replace('\n', "\r"),
    ] {
        assert_gives(&reply, &base(), &with_a("one\n2\nthree\nfour\n"));
    }
}

#[test]
fn a_notice_is_refused_in_any_language_and_any_place() {
    for notice in [
        "Nur in b/src/common: c.h.",
        "b/src だけに存在: Makefile",
        "Les fichiers binaires a/src/t et b/src/t sont différents",
        "diff -r 0a1b2c3d4e5f src/t.bin\nBinary file src/t.bin has changed",
        "Index: src/t.bin\n=====\nCannot display: file marked as a binary type.",
        "Index: src/moved.h\n=====",
    ] {
        for diff in [format!("{notice}\n{DIFF}"), format!("{DIFF}{notice}\n")] {
            assert_refused(&diff, &base(), "left out");
            assert_refused(&format!("```\n{diff}```\n"), &base(), "left out");
        }
    }
    assert_refused(&format!("{DIFF}\nrm src/common/b.h\n"), &base(), "names src/common/b.h");
}

#[test]
fn svns_deletion_is_taken_or_refused_but_never_an_empty_file() {
    let diff = |label: &str| {
        let name = "src/common/b.h";
        format!(
            "Index: {name}\n=====\n--- {name}\t(revision 1)\n+++ {name}\t({label})\n@@ -1 +0,0 @@\n-spare\n"
        )
    };
    assert_gives(&diff("nonexistent"), &base(), &tree([("common/a.h", "one\ntwo\nthree\nfour\n")]));
    assert_refused(&diff("nicht existent"), &base(), "deleted or emptied");
}

#[test]
fn an_edit_in_a_format_that_is_not_read_is_never_dropped() {
    for (other, line) in [
        ("*** Delete File: src/common/b.h", 11),
        ("And src/common/b.h becomes\n```c\nint b;\n```", 12),
        ("```sh\nrm src/common/b.h\n```", 11),
        ("<edit path=\"b.h\">", 11),
        ("{\"path\": \"b.h\"}", 11),
        ("1a2\n> more", 11),
        ("b.h is now\n\n    int b;", 13),
        ("Then in b.h\n```\n@@\n-four\n+4\n```", 13),
    ] {
        assert_refused(&format!("```diff\n{DIFF}```\n\n{other}\n"), &base(), &format!("line {line} of"));
    }
}

#[test]
fn a_reply_that_was_cut_off_is_refused() {
    for reply in [
        format!("```diff\n{DIFF}"),
        format!("```diff\n{DIFF}```\nAnd in the decoder:\n"),
        format!("```diff\n{DIFF}```\nsrc/common/b.h\n"),
        format!("{DIFF}--- a/src/common/b.h\n+++ b/src/common/b.h\n"),
        format!("{DIFF}diff --git a/src/common/b.h b/src/common/b.h\n"),
        DIFF.replace("+2\n three\n", ""),
        DIFF.replace(" three\n", ""),
        "--- src/common/a.h\n+++ src/common/a.h\n@@\n one\n-two\n+tw".into(),
        "--- /dev/null\n+++ b/src/c.h\n@@ -0,0 +1,3 @@\n+one\n+two\n".into(),
        "*** Begin Patch\n*** Delete File: src/common/b.h\n".into(),
        "src/common/b.h\n<<<<<<< SEARCH\nspare\n=======\nsp".into(),
    ] {
        assert_refused(&reply, &base(), "cut off");
    }
}

#[test]
fn counts_that_are_too_high_are_forgiven_where_the_hunk_is_seen_to_end() {
    let expected = with_a("one\n2\nthree\nfour\n");
    assert_gives(&DIFF.replace(",3 +1,3", ",4 +1,5"), &base(), &expected);
    assert_gives(&format!("```\n{}```", DIFF.replace(" three\n", "")), &base(), &expected);
}

#[test]
fn svns_move_is_a_rename_and_a_deletion() {
    let rename = "diff --git a/src/common/b.h b/src/c.h\nrename from src/common/b.h\nrename to src/c.h\n";
    let delete = "diff --git a/src/common/b.h b/src/common/b.h\ndeleted file mode 100644\n";
    let expected = tree([("common/a.h", "one\ntwo\nthree\nfour\n"), ("c.h", "spare\n")]);
    assert_gives(&format!("{rename}{delete}"), &base(), &expected);
    assert_gives(&format!("{delete}{rename}"), &base(), &expected);
}

#[test]
fn what_cannot_be_seen_is_named() {
    assert_refused(&format!("\x1b[1m{DIFF}"), &base(), "colour");
    assert_refused(&DIFF.replace(" one", "\u{a0}one"), &base(), "Line 4 has a no-break space");
}

/// Pieces of each format, and of what stands around them.
const PIECES: &str = "--- a/src/common/a.h\n+++ b/src/common/a.h\n|@@ -1,2 +1,2 @@\n|@@ -4,0 +9,99 @@\n|@@ one\n|\
                      -one\n|+1\n| two\n|\n|\\ No\n|```\n|  ```\n|-- \n|text|diff --git a/src/c b/src/c\n|\
                      new file mode 100644\n|index 0000..1111\n|GIT binary patch\n|Index: \n|From: a@b\n|\
                      *** Begin Patch\n*** Update File: src/common/a.h\n|*** End of File\n|*** End Patch\n|\
                      src/common/a.h\n<<<<<<< SEARCH\n|one\n|=======\n|>>>>>>> REPLACE\n";

proptest! {
    #![proptest_config(arh_testkit::seeded(5000))]

    #[test]
    fn no_mixture_of_pieces_touches_a_file_that_it_does_not_name(
        start in select(vec!["", DIFF]),
        pieces in prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..9),
    ) {
        if let Ok(files) = applied(start.to_owned() + &pieces.concat(), &base()) {
            prop_assert_eq!(&files["common/b.h"], b"spare\n");
        }
    }
}
