//! The two formats that models write besides unified diffs.

use arh_contract::Tree;

use crate::{assert_gives, assert_refused, tree};

const CODE: &str = "int f() {\n  return 0;\n}\nint g() {\n  return 0;\n}\n";

fn base() -> Tree {
    tree([("common/a.c", CODE), ("common/b.h", "spare\n")])
}

fn with_a(code: &str) -> Tree {
    tree([("common/a.c", code), ("common/b.h", "spare\n")])
}

fn update(hunks: &str) -> String {
    format!("*** Begin Patch\n*** Update File: src/common/a.c\n{hunks}*** End Patch\n")
}

fn block(old: &str, new: &str) -> String {
    format!("<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n")
}

/// As it is, from Windows, and in a list's item.
#[track_caller]
fn assert_all_forms_give(text: &str, expected: &Tree) {
    let indented: String = format!("````\n{text}````").lines().map(|line| format!("   {line}\n")).collect();
    for form in [
        text,
        text.trim_end(),
        &format!("\u{feff}{}", text.replace('\n', "\r\n")),
        &format!("1. So:\n{indented}"),
    ] {
        assert_gives(form, &base(), expected);
    }
}

#[test]
fn begin_patch_adds_deletes_moves_and_updates() {
    let patch = "*** Begin Patch\n*** Add File: src/new.h\n+one\n+\n*** Delete File: src/common/b.h\n\
                 *** Update File: src/common/a.c\n*** Move to: src/common/c.c\n@@ int g() {\n-  return 0;\n+  return 1;\n\
                 *** End Patch\n";
    let expected = tree([
        ("new.h", "one\n\n"),
        ("common/c.c", "int f() {\n  return 0;\n}\nint g() {\n  return 1;\n}\n"),
    ]);
    assert_all_forms_give(patch, &expected);
    assert_all_forms_give(&format!("apply_patch <<'EOF'\n{patch}EOF\n"), &expected);
}

#[test]
fn begin_patch_places_a_hunk_by_its_order_its_anchor_or_the_files_end() {
    for (hunks, code) in [
        ("@@ int f()\n-  return 0;\n+  return 1;\n", CODE.replacen('0', "1", 1)),
        ("-int g() {\n+int h() {\n@@\n-}\n+};\n", CODE.replace('g', "h").trim_end().to_owned() + ";\n"),
        ("@@\n }\n+// end\n*** End of File\n", format!("{CODE}// end\n")),
    ] {
        assert_all_forms_give(&update(hunks), &with_a(&code));
    }
    for (hunks, cause) in [
        ("@@\n-  return 0;\n+  return 1;\n", "equally well at lines 2 and 5"),
        ("@@ int\n-  return 0;\n+  return 1;\n", "equally well"),
        ("@@ int h() {\n-  return 0;\n", "has no line \"int h() {\""),
        ("@@ int f() {\n+  first();\n", "nothing says where"),
        ("@@\n-int f() {\nint h() {\n", "line 5 of"),
        ("-int f() {\n*** Rename File: x\n", "line 4 of"),
    ] {
        assert_refused(&update(hunks), &base(), cause);
    }
}

#[test]
fn search_replace_blocks_apply_in_turn() {
    let text = format!(
        "src/common/a.c\n{}\n{}src/notes.md\n{}",
        block("int f() {\n  return 0;\n", "int f() {\n  return 1;\n"),
        block("  return 0;\n", ""),
        block("", "````\nx\n````\n"),
    );
    let code = "int f() {\n  return 1;\n}\nint g() {\n}\n";
    assert_all_forms_give(
        &text,
        &tree([("common/a.c", code), ("common/b.h", "spare\n"), ("notes.md", "````\nx\n````\n")]),
    );
}

#[test]
fn a_search_replace_block_must_say_one_thing() {
    for (text, cause) in [
        (format!("src/common/a.c\n{}", block("}\n", "")), "equally well"),
        (format!("src/common/a.c\n{}", block("return\n", "")), "fits nowhere"),
        (format!("src/common/a.c\n{}", block("", "x\n")), "already has"),
        (format!("src/common/a.c\n{}", block("}\n", "=======\n")), "exactly one"),
        (
            format!("src/common/b.h\n{}In the other:\n{}", block("spare\n", "x\n"), block("x\n", "")),
            "names no file",
        ),
        (format!("tests/common/x.c\n{}", block("", "x\n")), "not editable"),
    ] {
        assert_refused(&text, &base(), cause);
    }
}

#[test]
fn one_reply_may_mix_the_formats() {
    let reply = format!(
        "```diff\n--- src/common/b.h\n+++ src/common/b.h\n@@\n-spare\n+used\n```\n**`src/common/b.h`**:\n```c\n{}```\n{}",
        block("used\n", "used twice\n"),
        update("-int f() {\n+int e() {\n"),
    );
    assert_gives(
        &reply,
        &base(),
        &tree([("common/a.c", &*CODE.replace('f', "e")), ("common/b.h", "used twice\n")]),
    );
}
