//! `arh try` on programs that crash, and with `--check`.

use arh_testkit::{Fixture, codec, text};
use serde_json::{Value, json};

/// `fail` runs on line 4, and is called from line 7.
fn failing_in(fixture: &Fixture, side: &str, statement: &str) {
    let header = format!(
        "#include <stdlib.h>\nvolatile long zero, many = 4000; int table[4];\n\
         __attribute__((noinline)) int fail(void) {{\n{statement}\n return zero; }}\n\
         __attribute__((noinline)) int outer(void) {{\n return fail() + zero; }}\n"
    );
    fixture.write("src/common/fail.h", header);
    let main = codec::program("return outer() + copy();");
    let main = main.replace("int main", "#include \"../common/fail.h\"\nint main");
    fixture.write(&format!("src/{side}/main.c"), main);
}

fn first_look(fixture: &Fixture, arguments: &[&str], status: i32) -> Value {
    fixture.arh(&[&["try", "--json"], arguments].concat()).exits(status).json()["looks"][0].take()
}

#[test]
fn a_crash_has_its_line_and_its_callers() {
    let crashes = [
        ("compress", "*(volatile int *)zero = 1;", None),
        ("decompress", "table[0] = many / zero;", None),
        ("compress", "((void (*)(void))zero)();", None),
        ("decompress", "memcpy((void *)zero, table, many);", Some("memcpy")),
        ("compress", "if (many) abort();", Some("abort")),
    ];
    for (side, statement, library) in crashes {
        let fixture = Fixture::new("");
        failing_in(&fixture, side, statement);
        let look = first_look(&fixture, &[], 1);
        assert_eq!(look["failure"], format!("{side}_crash"));
        let frames = &look["crash"]["frames"];
        assert_eq!(frames[0], json!({"file": "src/common/fail.h", "line": 4, "function": "fail"}), "{look}");
        assert_eq!(frames[1], json!({"file": "src/common/fail.h", "line": 7, "function": "outer"}), "{look}");
        assert_eq!(frames[2]["function"], "main", "{look}");
        assert_eq!(look["crash"]["in_library"], json!(library));
    }
}

#[test]
fn a_crash_on_one_file_of_a_folder_is_found_under_the_sources_own_path() {
    let fixture = Fixture::new("");
    fixture.write("files/a", "fine").write("files/b", "").write("files/c", "fine too");
    failing_in(&fixture, "compress", "table[0] = many / lseek(0, 0, SEEK_END); lseek(0, 0, SEEK_SET);");
    std::fs::rename(fixture.path("src"), fixture.path("other")).unwrap();
    fixture
        .arh(&["try", "--src", "other", "--corpus", "files", "--compress-only"])
        .exits(1)
        .says("on b: compress crashed with SIGFPE")
        .says("at other/common/fail.h:4, in fail");
}

#[test]
fn the_checks_find_what_a_plain_run_lets_pass() {
    let faults = [
        ("compress", "table[0] = (int)many * 1000000;", "overflow"),
        ("decompress", "many = table[zero + 4];", "out of bounds"),
    ];
    for (side, statement, reason) in faults {
        let fixture = Fixture::new("");
        failing_in(&fixture, side, statement);
        first_look(&fixture, &[], 0);
        let crash = &first_look(&fixture, &["--check"], 1)["crash"];
        assert!(crash["undefined_behaviour"].as_str().unwrap().contains(reason), "{crash}");
        assert_eq!(crash["frames"][0]["line"], 4);
    }
}

#[test]
fn the_baseline_passes_the_checks_whatever_they_add_to_its_size() {
    let fixture = Fixture::bare();
    fixture.write("my.txt", text(5000, 1));
    fixture.arh(&["init", ".", "--corpus", "my.txt"]).exits(0);
    let size = first_look(&fixture, &[], 0)["decompressor_bytes"].take();
    let rules = String::from_utf8(fixture.read("autoresearch.toml")).unwrap();
    let tight = format!("max_decompressor_bytes = {size} #");
    assert!(rules.contains("max_decompressor_bytes ="));
    fixture.write("autoresearch.toml", rules.replace("max_decompressor_bytes =", &tight));
    let look = first_look(&fixture, &["--check"], 0);
    assert_eq!([&look["prefixes"][0]["archive_delta"], &look["projected"]], [&json!(0), &Value::Null]);
}

#[test]
fn a_traced_program_is_confined_as_ever() {
    let fixture = Fixture::new("");
    let canary = fixture.path("canary");
    failing_in(
        &fixture,
        "compress",
        &format!("table[0] = many / (creat({canary:?}, 0600) >= 0 ? many : zero);"),
    );
    assert_eq!(first_look(&fixture, &[], 1)["crash"]["frames"][0]["line"], 4);
    assert!(!canary.exists());
}

#[test]
fn a_small_file_is_tried_whole() {
    let fixture = Fixture::on(vec![b'a'; 3_500_000], "");
    assert_eq!(first_look(&fixture, &[], 0)["prefixes"][2]["bytes"], 3_500_000);
}
