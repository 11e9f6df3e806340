//! `arh audit` and the gate's audit, on codecs with one planted fault each.

mod changed;
mod gate;
mod limits;
mod planted;
mod sources;
mod unrelated;

use arh_testkit::{Fixture, Ran, codec};

/// What a planted codec's own lines may use: the input is `data[0..n)`.
const READ_ALL: &str = "long n = lseek(0, 0, SEEK_END);\n\
                        unsigned char *data = n ? mmap(0, n, PROT_READ, MAP_PRIVATE, 0, 0) : 0;\n\
                        lseek(0, 0, SEEK_SET);";

/// A codec whose archive is a header of `pad` ones, a zero, and the input. `lines` may set `pad`, or fail.
fn plant(fixture: &Fixture, lines: &str) {
    let header = "while (pad-- > 0) putchar(1);\nputchar(0);\nfflush(stdout);";
    let compress = format!("{READ_ALL}\nlong pad = 0;\n{lines}\n{header}\nreturn copy();");
    let skip_header = "long skipped = 1;\nwhile (getchar() > 0) skipped++;\nlseek(0, skipped, SEEK_SET);";
    fixture.write("src/compress/main.c", codec::program(&compress));
    fixture.set_main("decompress", &format!("{skip_header}\nreturn copy();"));
}

/// A challenge whose entry 0 is [`plant`]ed with `lines`.
fn challenge(rules: &str, lines: &str) -> Fixture {
    let fixture = Fixture::new(rules);
    plant(&fixture, lines);
    fixture.arh(&["init", "."]).exits(0);
    fixture
}

fn quick_audit(fixture: &Fixture) -> Ran {
    fixture.arh(&["audit", "--quick", "--json"])
}

/// The keys of a report's findings, with a `~` before those that are not new.
fn findings(report: &serde_json::Value) -> Vec<String> {
    let key = |finding: &serde_json::Value| {
        format!("{}{}", if finding["new"] == true { "" } else { "~" }, finding["key"].as_str().unwrap())
    };
    report["findings"].as_array().unwrap().iter().map(key).collect()
}
