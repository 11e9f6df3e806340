//! `arh try`.

use arh_testkit::{Fixture, codec};
use serde_json::json;

/// Its archive is `PAD` bytes longer than its input.
const PADDING: &str = "#ifndef PAD\n#define PAD 7\n#endif\nputchar(PAD); for (int i = 1; i < PAD; i++) putchar(0);\n\
                       fflush(stdout); write(2, \"padded\\n\", 7); return copy();";
const UNPADDING: &str = "char pad[256]; read(0, pad, 1); read(0, pad + 1, pad[0] - 1); return copy();";

fn padding() -> Fixture {
    let fixture = Fixture::new("");
    fixture.arh(&["init", "."]).exits(0);
    fixture.set_main("compress", PADDING).set_main("decompress", UNPADDING);
    fixture
}

#[test]
fn try_gives_each_prefixs_delta_and_records_nothing() {
    let fixture = padding();
    let report = fixture.arh(&["try", "--bytes", "1k,100,1M", "--json"]).exits(0).json();
    let look = &report["looks"][0];
    let figures =
        look["prefixes"].as_array().unwrap().iter().map(|run| json!([run["bytes"], run["archive_delta"]]));
    assert_eq!(figures.collect::<Vec<_>>(), [json!([100, 7]), json!([1000, 7]), json!([20_000, 7])]);
    assert!(look["decompressor_delta"].as_i64() > Some(0) && look["projected"]["compress_cpu_s"].is_f64());
    fixture.arh(&["try", "--bytes", "100,1k"]).says("| padded").says("trend: better").says("of the cap");
    assert_eq!(fixture.statuses().len(), 1);
}

#[test]
fn a_sweep_builds_each_setting() {
    let fixture = padding();
    let report = fixture.arh(&["try", "-D", "PAD=9,2,5", "--compress-only", "--json"]).exits(0).json();
    let deltas =
        report["looks"].as_array().unwrap().iter().map(|look| look["prefixes"][0]["archive_delta"].as_i64());
    assert_eq!(deltas.collect::<Vec<_>>(), [Some(9), Some(2), Some(5)]);
    fixture.submit();
    let each =
        ["try", "-D", "PAD=9,2", "-D", "UNUSED=1", "--each", "--beside", "1", "--compress-only", "--json"];
    let report = fixture.arh(&each).exits(0).json();
    let deltas = report["looks"].as_array().unwrap().iter().map(|look| &look["prefixes"][0]["archive_delta"]);
    assert_eq!(deltas.collect::<Vec<_>>(), [0, 2, -5, 0]);
    fixture.arh(&["try", "-D", "UNUSED=1,2", "--compress-only"]).exits(0).says("the same compressor");
    fixture.arh(&["try", "-D", "PAD=1,,2"]).exits(2).says("NAME=1,2,3");
}

#[test]
fn a_mismatch_shows_its_bytes_and_the_decompressors_stderr() {
    let fixture = Fixture::on(b"the quick brown fox jumps".to_vec(), "");
    fixture.set_main(
        "decompress",
        "fputs(\"state 42\", stderr); fputs(\"the quick brawn fox\", stdout); return 0;",
    );
    fixture
        .arh(&["try"])
        .exits(1)
        .says("mismatch")
        .says("quick br")
        .says("own fox")
        .says("awn fox")
        .says("| state 42");
}

#[test]
fn a_decompressor_that_needs_a_regular_file_is_not_reported_as_failing() {
    let fixture = Fixture::new("");
    let mapping =
        "long n = lseek(0, 0, SEEK_END); return write(1, mmap(0, n, PROT_READ, MAP_PRIVATE, 0, 0), n) != n;";
    fixture.write("src/decompress/main.c", codec::program(mapping));
    let report = fixture.arh(&["try", "--json"]).exits(0).json();
    assert!(report["looks"][0]["prefixes"][0]["decompress"]["cpu_s"].is_f64());
}
