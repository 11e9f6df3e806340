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
    ran.says("src/common/mine.h:").says("matches reference 1, file 1:").says("cannot see");
}

#[test]
fn only_the_owner_sees_a_references_path() {
    let fixture = challenge(REFERENCES, "");
    fixture.write("src/common/mine.h", write_reference(&fixture));
    let tells = |ran: Ran| {
        ["known", "theirs.c"].iter().any(|part| ran.stdout.contains(part) || ran.stderr.contains(part))
    };
    assert!(!tells(read_sources(&fixture).exits(1)));
    fixture.arh(&["audit", "--sources-only", "--show-private"]).exits(1).says("matches known/theirs.c:");
    fs::remove_dir_all(fixture.path("known")).unwrap();
    assert!(!tells(read_sources(&fixture).exits(3).says("path 1 of audit.references")));
}

/// The compiler is the judge: each form must give the program its table.
#[test]
fn a_table_that_the_compiler_reads_is_found() {
    let rows = vec!["1, 2, 3, 4, 5, 6, 7, 8,"; 40];
    let with_rows = |between: &str| format!("const char table[] = {{\n{}\n}};\n", rows.join(between));
    let table = with_rows("\n");
    let fixture = challenge("[audit]\nmax_table_bytes = 300", "");
    fixture.write("src/compress/use.c", "#include \"form.h\"\nstatic_assert(sizeof table == 320);\n");
    for (form, finding) in [
        (format!("// a \\ \n/*\n{table}// */\n"), "total"),
        (format!("/* a *\\\n/ {table}"), "total"),
        (format!("// a\n{table}").replace('\n', "\r"), "total"),
        (format!("#if 0\n1'/*'\n#endif\n{table}// */\n"), "total"),
        (format!("const char *raw = R\"()\\\n\" /* )\";\n{table}// */\n"), "total"),
        (with_rows("\n%:if 0\nint a;\n#endif\n#\n"), "total"),
        ("#define TEXT(name) #name\n#include TEXT(rows.txt)\n".into(), "total"),
        (format!("#warning /*\n{table}// */\n"), "ambiguous"),
    ] {
        fixture.write("src/compress/form.h", &form).write("src/compress/rows.txt", &table);
        assert_eq!(
            findings(&read_sources(&fixture).exits(1).json()),
            [format!("opaque_table/{finding}")],
            "{form}"
        );
        fixture.arh(&["run"]).exits(0);
    }
}

#[test]
fn every_language_and_way_to_take_a_file_in_is_read() {
    let numbers = "1, 2, 3, 4, 5, 6, 7, 8, ".repeat(40);
    for (path, code, place) in [
        ("t.cc", format!("char table[] <% {numbers} %>;"), "t.cc:1"),
        ("t.S", format!("table: .byte {numbers} 0"), "t.S:1"),
        ("t.cxx", "char table[] = {\n#include <common/rows.txt>\n};".into(), "rows.txt:1"),
        ("t.c", "char table[] = {\n#embed <common//rows.txt>\n};".into(), "rows.txt"),
        ("t.S", ".INCBIN \"src/common/rows.txt\"".into(), "rows.txt"),
        ("t.S", ".include \"src/common/rows.txt\"".into(), "rows.txt"),
        ("t.c", r#"asm("\x2einc" "bin \"src/common/rows.txt\"");"#.into(), "rows.txt"),
        ("t.c", format!("// {numbers}\nchar table[] = {{\n#embed __FILE_NAME__\n}};"), "t.c"),
    ] {
        let fixture = challenge("[audit]\nmax_table_bytes = 300", "");
        fixture.write("src/common/rows.txt", &numbers).write(&format!("src/common/{path}"), &code);
        read_sources(&fixture).exits(1).says(&format!("the largest is src/common/{place}"));
    }
}

#[test]
fn pasted_code_is_found_among_directives_and_beside_their_names() {
    let fixture = challenge(REFERENCES, "");
    let code = write_reference(&fixture);
    let lines =
        code.lines().filter(|line| !line.starts_with('#')).map(|line| line.split("//").next().unwrap());
    let lines: Vec<&str> = lines.collect();
    for copy in [format!("int include; {}", lines.join(" ")), lines.join("\n#if 0\n+ 1 +\n#endif\n")] {
        fixture.write("src/common/mine.h", copy);
        assert_eq!(findings(&read_sources(&fixture).exits(1).json()), ["pasted_code/total"]);
    }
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
