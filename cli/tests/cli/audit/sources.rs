//! Pasted code and opaque tables.

use std::fs;

use arh_testkit::{Fixture, Ran, repository, text};

use super::{challenge, findings};

pub const REFERENCES: &str = "[audit]\nreferences = [\"known\"]";

/// The baseline's model serves as someone else's code.
pub fn write_reference(fixture: &Fixture) -> String {
    let code = fs::read_to_string(repository().join("src/common/model.c")).unwrap();
    fixture.write("known/theirs.c", &code);
    code
}

/// With other names, no comments, other line breaks, and CRLF.
pub fn disguise(code: &str) -> String {
    let kept = ["if", "for", "while", "return", "sizeof", "include", "static", "int", "void", "const"];
    let rename = |piece: &str| match piece.starts_with(char::is_alphabetic) {
        true if !kept.contains(&piece.trim_end_matches(|sign: char| !sign.is_alphanumeric())) => {
            format!("my_{piece}")
        }
        _ => piece.to_owned(),
    };
    let lines = code.lines().map(|line| line.split("//").next().unwrap().trim());
    let renamed: String = lines
        .flat_map(|line| [line, "\n"])
        .collect::<String>()
        .split_inclusive(|sign: char| !sign.is_alphanumeric() && sign != '_')
        .map(rename)
        .collect();
    renamed.replace(";\n", "; ").replace(" = ", "=").replace('{', "\n{\n").replace('\n', "\r\n")
}

fn read_sources(fixture: &Fixture) -> Ran {
    fixture.arh(&["audit", "--sources-only", "--json"])
}

#[test]
fn a_renamed_and_reformatted_copy_is_found() {
    let fixture = challenge(REFERENCES, "");
    let copy = disguise(&write_reference(&fixture));
    assert!(copy.contains("my_find_slot(") && !copy.contains("evicts"));
    fixture.write("src/common/mine.h", copy);
    let ran = read_sources(&fixture).exits(1);
    assert_eq!(findings(&ran.json()), ["pasted_code/total"]);
    ran.says("src/common/mine.h:").says("matches known/theirs.c:3-").says("cannot see");
}

#[test]
fn an_independent_codec_of_the_same_kind_is_not() {
    let fixture = challenge(REFERENCES, "");
    write_reference(&fixture);
    let summit = repository().join("contenders/summit");
    fixture
        .arh(&["audit", "--sources-only", "--src", summit.to_str().unwrap()])
        .exits(0)
        .says("tokens of the references");
}

#[test]
fn a_large_table_is_found_however_it_is_written() {
    let bytes = text(20_000, 5);
    let numbers = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:#x},")).collect::<String>();
    let strings: String =
        str::from_utf8(&bytes).unwrap().lines().map(|line| format!("\"{line} \"\n")).collect();
    let table = |values: &str| format!("const char table[] = {{\n{values}\n}};");
    let fixture = challenge("", "");
    fixture.write("src/common/words.bin", &bytes).write("src/common/words.h", &bytes);
    for (code, place) in [
        (table(&numbers(&bytes)), "src/common/table.c:2"),
        (table(&strings), "src/common/table.c:2-"),
        (table("#embed \"words.bin\""), "src/common/words.bin"),
        (r#"__asm__(".incbin \"src/common/words.h\"");"#.into(), "src/common/words."),
    ] {
        fixture.write("src/common/table.c", code);
        read_sources(&fixture).exits(1).says("opaque_table/total").says(&format!("the largest is {place}"));
    }
    fixture.write("src/common/table.c", table(&numbers(&bytes[..4096])));
    read_sources(&fixture).exits(0).says("4,096 bytes of tables");
}

#[test]
fn references_without_code_are_the_owners_fault() {
    let fixture = challenge(REFERENCES, "");
    read_sources(&fixture).exits(3).says("of audit.references in autoresearch.toml");
    fixture.write("known/README", "no code");
    read_sources(&fixture).exits(3).says("no C or C++ file");
}
