//! `arh tune`.

use arh_testkit::{Fixture, Ran, codec, text};
use serde_json::{Value, json};

/// Its archive is the input after as many bytes as `padding` says, and after `work`. It is a C expression of the
/// macros in `marks` and of the input's `size`.
fn set_codec(fixture: &Fixture, marks: &str, padding: &str, work: &str) {
    fixture.write("src/common/settings.h", marks);
    let compress = format!(
        "#include \"../common/settings.h\"\nlong size = lseek(0, 0, SEEK_END); lseek(0, 0, SEEK_SET);\n{work}\n\
         unsigned char pad[256] = {{1 + {padding}}}; write(1, pad, pad[0]); return copy();"
    );
    fixture.set_main("compress", &compress);
    fixture.set_main(
        "decompress",
        "unsigned char pad[256]; read(0, pad, 1); read(0, pad + 1, pad[0] - 1); return copy();",
    );
}

fn tune(fixture: &Fixture, arguments: &[&str]) -> Ran {
    fixture.arh(&[&["tune", "--for", "1h", "--json"], arguments].concat())
}

fn values(report: &Value) -> Value {
    report["constants"].as_array().unwrap().iter().map(|constant| constant["after"].clone()).collect()
}

#[test]
fn the_best_values_are_written_back_and_nothing_else() {
    let fixture = Fixture::new("");
    let marks = |a, b| format!("#define A {a} /* tune 1..3 */\r\n#define B {b} // tune -1..0\r\n#define C 7");
    set_codec(&fixture, &marks(1, 0), "50 * (A != 3) + 20 * (B + 1)", "");
    let report = tune(&fixture, &["A", "--dry-run"]).exits(0).json();
    assert_eq!([&values(&report), &report["written"]], [&json!(["3"]), &json!(false)]);
    assert_eq!(fixture.read("src/common/settings.h"), marks(1, 0).as_bytes());

    let report = tune(&fixture, &[]).exits(0).json();
    assert_eq!(fixture.read("src/common/settings.h"), marks(3, -1).as_bytes());
    assert_eq!(report["score_after"], fixture.run().json()["primary"]["value"]);
    assert_eq!(report["runs"], 5);
    fixture.arh(&["tune", "--runs", "1"]).exits(0).says("1 settings").says("no setting was better");
}

#[test]
fn a_setting_that_loses_data_or_fails_in_any_way_never_wins() {
    let fixture = Fixture::new("");
    let faults = "if (A == 3) lseek(0, 9000, SEEK_SET);\nif (A == 4) abort();\nstatic_assert(A != 5);\nwhile (A == 6) {}";
    set_codec(&fixture, "#define A 1 /* tune 1..6 */", "60 - 10 * A", faults);
    let report = tune(&fixture, &[]).exits(0).json();
    assert_eq!([&values(&report), &report["failed_runs"]], [&json!(["2"]), &json!(4)]);
}

#[test]
fn a_change_that_helps_only_on_the_slice_is_undone() {
    let fixture = Fixture::new("");
    let marks = "#define A 0 /* tune 0..1 */\n#define B 0 /* tune 0..1 */\n";
    set_codec(&fixture, marks, "20 * !A + (size > 5000 ? 100 * B : 20 * !B)", "");
    let report = tune(&fixture, &["--bytes", "1k"]).exits(0).json();
    assert_eq!(values(&report), json!(["1", "0"]));
    assert_eq!([&report["slice_bytes"], &report["checked_bytes"]], [1000, 20_000]);
}

#[test]
fn a_speed_floor_bars_the_smallest_setting_and_comes_before_size() {
    let fixture = Fixture::new("[limits]\nmin_compress_mb_s = 0.2");
    // Half a CPU second is five times what the floor allows.
    let slow = "if (A == 3) while (clock() < CLOCKS_PER_SEC / 2) {}";
    for (start, too_slow_before) in [(1, false), (3, true)] {
        set_codec(&fixture, &format!("#define A {start} /* tune 1..3 */"), "60 - 10 * A", slow);
        let report = tune(&fixture, &[]).exits(0).json();
        assert_eq!([&values(&report), &report["too_slow_before"]], [&json!(["2"]), &json!(too_slow_before)]);
    }
}

#[test]
fn a_trained_codec_is_measured_on_files_that_its_trainer_did_not_read() {
    let fixture = Fixture::new("");
    std::fs::remove_file(fixture.path("autoresearch.toml")).unwrap();
    for number in 1..=6 {
        fixture.write(&format!("files/{number}"), text(1000, number));
    }
    fixture.arh(&["init", ".", "--corpus", "files"]).exits(0);
    // Learning by heart gains on a file that is in the model, and costs a little on any other.
    let recall = "static const unsigned char model[] = {\n#embed \"model.bin\"\n};\nchar start[200]; pread(0, start, 200, 0);\n\
                  int is_known = !!memmem(model, sizeof model, start, 200);";
    set_codec(&fixture, "#define BY_HEART 1 /* tune 0..1 */", "(BY_HEART ? 100 * !is_known : 90)", recall);
    fixture.write("src/train/main.c", codec::copying());
    let report = tune(&fixture, &[]).exits(0).json();
    assert_eq!([&values(&report), &report["on_unseen_files"]], [&json!(["0"]), &json!(true)]);
}

#[test]
fn the_time_ends_a_search_that_has_settings_left() {
    let fixture = Fixture::new("");
    set_codec(&fixture, "#define A 0 /* tune 0..1000000 */", "0", "if (A) sleep(1000);");
    fixture.arh(&["tune", "--for", "1s"]).exits(0).says("give it more time");
}

#[test]
fn missing_and_wrong_marks_are_refused() {
    let fixture = Fixture::new("");
    tune(&fixture, &[]).exits(2).says("/* tune 4..20 */");
    set_codec(&fixture, "#define A 9 // tune 1..3", "0", "");
    tune(&fixture, &[]).exits(2).says("src/common/settings.h:1: A is 9");
    set_codec(&fixture, "#define A 1 // tune 1..3", "0", "return 1;");
    tune(&fixture, &["B"]).exits(2).says("they mark A");
    tune(&fixture, &[]).exits(1).says("compress_exit");
}
