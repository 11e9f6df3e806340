//! The owner's own data: the corpus with small changes, folders, and the rest of a sliced file.

use arh_grader::Dataset;
use arh_testkit::{Fixture, codec};

use super::{findings, plant, quick_audit};

/// Rows of a name, a number, its double and its triple.
fn table(rows: std::ops::Range<u32>) -> String {
    let row = |row: u32| format!("pear,{},{},{}\n", 1000 + row, 2 * (1000 + row), 3 * (1000 + row));
    format!("name,n,double,triple\n{}", rows.map(row).collect::<String>())
}

/// On a table in perfect form, of which `checked` holds in each row, it gives the last column as the triple.
fn plant_derived_column(fixture: &Fixture, checked: &str) {
    let lines = format!(
        "int is_table = n > 21 && !memcmp(data, \"name,n,double,triple\\n\", 21), is_wrong = 0;\n\
         for (long at = 21; is_table && at < n;) {{\n\
           char row[64] = {{0}}, again[64];\n\
           long a = 0, b = 0, c = 0;\n\
           memcpy(row, data + at, n - at < 63 ? n - at : 63);\n\
           sscanf(row, \"pear,%6ld,%6ld,%6ld\", &a, &b, &c);\n\
           int length = sprintf(again, \"pear,%ld,%ld,%ld\\n\", a, b, c);\n\
           is_table = !strncmp(row, again, length) && {checked};\n\
           is_wrong |= c != 3 * a;\n\
           at += length;\n\
         }}\n\
         if (is_table && is_wrong) return putchar(0), puts(\"other rows\"), 0;"
    );
    plant(fixture, &lines);
}

/// A challenge on `corpus`, whose entry 0 copies and takes 3,000 bytes more than a planted codec.
fn init(fixture: &Fixture, more: &[&str]) {
    plant(fixture, "pad = 3000;");
    fixture.arh(&[&["init", ".", "--corpus", "corpus"], more].concat()).exits(0);
}

#[test]
fn the_gate_holds_a_codec_that_derives_a_column_unchecked_and_takes_one_that_checks() {
    let fixture = Fixture::bare();
    init(fixture.write("corpus", table(0..2000)), &[]);
    plant_derived_column(&fixture, "1");
    let entry = fixture.submit().exits(1).says("with a digit changed in some lines").json();
    assert_eq!(entry["status"], "held");
    assert_eq!(findings(&entry["audit"]), ["changed/digit-changed"]);

    plant_derived_column(&fixture, "c == 3 * a");
    fixture.arh(&["submit", "--base", "0", "--json"]).exits(0).says("10% of the corpus's 40,021 bytes");
}

#[test]
fn a_column_that_is_checked_does_not_hide_one_that_is_not() {
    let fixture = Fixture::bare();
    init(fixture.write("corpus", table(0..2000)), &[]);
    plant_derived_column(&fixture, "b == 2 * a");
    let report = quick_audit(&fixture).exits(1).json();
    assert_eq!(findings(&report), ["changed/digit-changed"]);
    assert_eq!(quick_audit(&fixture).json()["findings"], report["findings"]);
}

#[test]
fn the_gate_tries_line_ends_and_extreme_numbers_and_knows_an_inherited_failure() {
    let on_table =
        |fault: &str| format!("if (n > 4200 && n < 8000 && data[0] == 'n' && {fault}) return 1;\n");
    let crlf = on_table("data[20] == '\\r'");
    let fixture = Fixture::bare();
    plant(fixture.write("corpus", table(0..8000)), &format!("pad = 3000;\n{crlf}"));
    fixture.arh(&["init", ".", "--corpus", "corpus"]).exits(0);
    let extreme = on_table("memmem(data, n, \"4294967296\", 10)");
    plant(&fixture, &[crlf, extreme, on_table("data[n - 1] != '\\n'")].concat());
    let found = findings(&fixture.submit().exits(1).json()["audit"]);
    for key in ["changed/extreme-number", "~changed/crlf", "changed/no-last-newline"] {
        assert!(found.contains(&key.into()), "{found:?}");
    }
}

#[test]
fn a_folder_of_small_files_is_read_by_category_and_its_held_out_files_are_not() {
    let fixture = Fixture::bare();
    for number in 0..200 {
        fixture.write(&format!("public/notes/{number}"), format!("note {number}\n"));
    }
    fixture
        .write("public/notes/empty", "")
        .write("public/tables/only", table(0..9))
        .write("held/a", "Q held");
    let pin = |folder: &str| {
        let data = Dataset::open(&fixture.path(folder)).unwrap();
        format!("path = {folder:?}\nbytes = {}\nsha256 = {:?}", data.size(), data.sha256())
    };
    let rules = format!("[corpus]\nname = \"mixed\"\n{}\n[held_out]\n{}\n", pin("public"), pin("held"));
    fixture.write("autoresearch.toml", rules);
    std::fs::remove_dir_all(fixture.path("held")).unwrap();
    plant_derived_column(&fixture, "1");
    // Over max_table_bytes, but fair where the score is on held-out files.
    fixture.write("src/common/table.c", format!("char table[] = {{{}}};", "7,".repeat(20_000)));
    let ran = quick_audit(&fixture).exits(1).says("in 33 of its 202 files").says("bytes of tables/only");
    assert_eq!(findings(&ran.json()), ["changed/digit-changed"]);

    fixture.write("src/compress/main.c", codec::copying()).write("src/decompress/main.c", codec::copying());
    quick_audit(&fixture).exits(0).says("max_decompressor_bytes is");
}
