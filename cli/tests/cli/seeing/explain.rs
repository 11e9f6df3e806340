//! `arh explain`.

use arh_testkit::{Fixture, text};
use serde_json::{Value, json};

/// A table whose short column `nonce` is random, beside longer ones that are not.
fn table_with_a_costly_column(rows: usize) -> Vec<u8> {
    let mut table = String::from("id,message,nonce,state\n");
    for row in 0..rows {
        let nonce = &arh_contract::digest::sha256(&row.to_le_bytes())[..6];
        table += &format!("{row},the same long message as ever,{nonce},{}\n", ["open", "shut"][row % 2]);
    }
    table.into()
}

fn rows(table: &Value, field: &str) -> Value {
    table["rows"].as_array().unwrap().iter().map(|row| json!([row["name"], row[field]])).collect()
}

/// A challenge on `files`, whose codec copies. So a part costs exactly its bytes.
fn copying_on(files: &[(&str, &str)], held_out: &str) -> Fixture {
    let fixture = Fixture::new("");
    std::fs::remove_file(fixture.path("autoresearch.toml")).unwrap();
    for (name, content) in files {
        fixture.write(&format!("files/{name}"), content);
    }
    fixture.write("later/secret.json", held_out);
    fixture.arh(&["init", ".", "--corpus", "files", "--held-out", "later"]).exits(0);
    fixture
}

#[test]
fn the_baseline_shows_a_planted_costly_column() {
    let fixture = Fixture::bare();
    fixture.write("my.csv", table_with_a_costly_column(1000));
    fixture.arh(&["init", ".", "--corpus", "my.csv"]).exits(0);
    let table = &fixture.arh(&["explain", "--json"]).exits(0).json()["tables"][0];
    let first = &table["rows"][0];
    assert_eq!(
        [&table["by"], &first["name"], &first["archive_delta"]],
        [&json!("column"), &json!("nonce"), &json!(0)]
    );
    // 24 random bits a row.
    assert!((3000..4200).contains(&first["archive_bytes"].as_i64().unwrap()), "{table}");
    fixture.arh(&["explain", "--rows", "2"]).exits(0).says("nonce").says("(3 others)");
    fixture.arh(&["explain", "--by", "key"]).exits(0).says("cannot be divided");
    fixture.arh(&["explain", "--rows", "0"]).exits(2).says("at least 2");
    assert_eq!(fixture.statuses().len(), 1);
}

#[test]
fn a_folder_is_ranked_by_category_file_and_key_with_each_change() {
    let files = [
        ("a/1", r#"{"id":"xxxx","n":[123]}"#),
        ("a/2", r#"{"id":"yy"}"#),
        ("b/3", r#"{"n":[45]}"#),
        ("b/4", ""),
    ];
    let fixture = copying_on(&files, r#"{"hidden":"key"}"#);
    // Each `x` now costs twice.
    fixture.set_main(
        "compress",
        "for (int c; (c = getchar()) >= 0; putchar(c)) if (c == 'x') putchar(c); return 0;",
    );
    let report = fixture.arh(&["explain", "--json"]).exits(0).json();
    let [categories, files, keys] = &report["tables"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(rows(categories, "archive_bytes"), json!([["a", 38], ["b", 10]]));
    assert_eq!(rows(files, "archive_delta"), json!([["a/1", 4], ["a/2", 0], ["b/3", 0], ["b/4", 0]]));
    assert_eq!(rows(keys, "archive_bytes"), json!([[".id", 10], [".n[]", 3]]));
    assert_eq!(rows(keys, "archive_delta"), json!([[".id", 4], [".n[]", 0]]));
    assert_eq!(keys["rest_bytes"], 35);
}

#[test]
fn a_compressor_that_fails_without_a_part_costs_only_that_row() {
    let fixture = Fixture::on([&text(2000, 1)[..], b" 12345"].concat(), "");
    fixture.set_main(
        "compress",
        "int last = 0; for (int c; (c = getchar()) >= 0; last = c) putchar(c); return last != '5';",
    );
    fixture
        .arh(&["explain", "--by", "token"])
        .exits(0)
        .says("lower-case words")
        .says("without whole numbers: compress_exit");
    fixture.set_main("compress", "return 1;");
    fixture.arh(&["explain"]).exits(1).says("compress_exit");
}
