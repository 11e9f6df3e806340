//! The gate on held-out files.

use std::collections::BTreeSet;

use arh_testkit::Fixture;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{HELD_OUT_BYTES, PUBLIC_BYTES, change_rule, logs, on_size};

/// The size of `a/secret-5.log`, by which a codec can tell it.
pub const SECRET_BYTES: u64 = 5000;
/// What the baseline adds to each file.
const PADDING: u64 = 100;
pub const BASELINE: u64 = HELD_OUT_BYTES + 2 * PADDING;

const UNPAD: &str = "for (int byte; (byte = getchar()) > 0;) putchar(byte); return 0;";

/// Makes the compressor do `first`, which may change `padding`, and then copy and add so many zeros.
pub fn set_compressor(fixture: &Fixture, first: &str) {
    let body = format!("long padding = {PADDING}; {first} copy(); while (padding--) putchar(0); return 0;");
    fixture.set_main("compress", &body);
}

/// A challenge whose baseline pads each file. Its audit runs no codec.
pub fn padded() -> Fixture {
    let fixture = logs();
    set_compressor(&fixture, "");
    fixture.set_main("decompress", UNPAD).arh(&["init", ".", "--corpus", "logs"]).exits(0);
    change_rule(&fixture, "gate = true", "gate = false");
    fixture
}

fn submit(fixture: &Fixture, first: &str) -> Value {
    set_compressor(fixture, first);
    fixture.submit().json()
}

fn private(fixture: &Fixture, arguments: &[&str]) -> Value {
    fixture.arh(&[arguments, &["--show-private", "--json"]].concat()).exits(0).json()
}

fn fields(entry: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| entry[key].clone()).collect()
}

const SCORES: [&str; 4] = ["status", "score", "gain", "public_score"];

#[test]
fn a_codec_that_memorises_the_public_files_gains_nothing_and_an_honest_one_wins() {
    let fixture = padded();
    fixture.write("src/common/top.txt", fixture.read("data/logs/top"));
    let by_heart = "static const char top[] = {\n#embed \"../common/top.txt\"\n};\n";
    let recall = "if (ungetc(getchar(), stdin) == 1) return fwrite(top, sizeof top, 1, stdout) != 1;";
    fixture.set_main("decompress", &format!("{by_heart}{recall}{UNPAD}"));
    let memoriser = submit(&fixture, &on_size(9000, "putchar(1); return 0;"));
    let public = PUBLIC_BYTES + 8 * PADDING - 9099;
    assert_eq!(fields(&memoriser, &SCORES), json!(["not_improved", null, null, public]));
    let detail = memoriser["detail"].as_str().unwrap();
    assert!(detail.starts_with("9,099 bytes smaller") && detail.contains("does not carry over"), "{detail}");
    assert_eq!(
        fields(&private(&fixture, &["show", "1"]), &SCORES),
        json!(["not_improved", BASELINE, 0, public])
    );

    // It is far worse than the memoriser on the public files.
    let honest = submit(&fixture, "padding = 0;");
    assert_eq!(fields(&honest, &SCORES), json!(["accepted", HELD_OUT_BYTES, 2 * PADDING, PUBLIC_BYTES]));
    let status = fixture.arh(&["status", "--json"]).exits(0).json();
    assert_eq!(status["incumbent"]["score"], HELD_OUT_BYTES);
    assert_eq!(fields(&status, &["to_beat", "baseline_bytes"]), json!([HELD_OUT_BYTES - 79, BASELINE]));

    let scores =
        |log: Value| log.as_array().unwrap().iter().map(|entry| entry["score"].clone()).collect::<Value>();
    assert_eq!(scores(fixture.arh(&["log", "--json"]).json()), json!([HELD_OUT_BYTES, null, BASELINE]));
    assert_eq!(scores(private(&fixture, &["log"])), json!([HELD_OUT_BYTES, BASELINE, BASELINE]));
    assert_eq!(fixture.run().exits(0).json()["primary"]["value"], PUBLIC_BYTES);
    assert_eq!(private(&fixture, &["run"])["primary"]["value"], HELD_OUT_BYTES);
    assert_eq!(private(&fixture, &["try"])["corpus_bytes"], HELD_OUT_BYTES);
    assert_eq!(fixture.shell("grep -rl secret-5 $ARH_CACHE_DIR").exits(1).stdout, "");
    fixture.arh(&["mcp", "--show-private"]).exits(2).says("would show an agent");
}

/// All that `show` gives, but for what differs between any two entries.
fn what_gets_out(mut entry: Value) -> String {
    fn forget(value: &mut Value) {
        value.as_array_mut().into_iter().flatten().for_each(forget);
        let Value::Object(members) = value else { return };
        let differs = ["id", "base", "lineage", "tree_sha256", "timings", "audit"];
        members.retain(|key, _| {
            !differs.contains(&key.as_str())
                && !["_at", "cpu_s", "mb_s", "peak_mib"].iter().any(|end| key.ends_with(end))
        });
        members.values_mut().for_each(forget);
    }
    forget(&mut entry);
    entry.to_string()
}

#[test]
fn a_spy_can_choose_its_verdict_and_nothing_else() {
    let fixture = padded();
    let answers = |signals: &[&str]| -> BTreeSet<String> {
        signals.iter().map(|signal| what_gets_out(submit(&fixture, &on_size(SECRET_BYTES, signal)))).collect()
    };
    let failures = answers(&[
        "return 41;",
        "fputs(\"news\", stderr); abort();",
        "putchar(33);",
        "open(\"/\", 0); return 9;",
    ]);
    let misses = answers(&["padding = 99;", "usleep(1100000);", "padding = 654321;"]);
    assert_eq!((failures.len(), misses.len()), (1, 1), "{failures:#?} {misses:#?}");
    let failed = fixture.show(1);
    let told = fields(&failed, &["status", "failure", "detail", "score", "has_files"]);
    assert_eq!(told, json!(["invalid", "held_out_failed", "held_out_failed", null, false]));
    assert_eq!(failed["figures"]["archive_bytes"], PUBLIC_BYTES + 8 * PADDING);
    fixture.arh(&["prune"]).exits(0);
    fixture.arh(&["show", "1", "--show-private"]).exits(0).says("compress_exit: on a/secret-5.log");

    let sleeper = fixture.show(6);
    let [sent, decided] = ["submitted_at", "decided_at"]
        .map(|key| sleeper[key].as_str().unwrap().parse::<Timestamp>().unwrap());
    assert!(decided.duration_since(sent).as_secs() >= 4, "its time was not rounded up");

    // Which misses rank would tell their order.
    let frontier = fixture.arh(&["log", "--frontier", "--json"]).json();
    assert_eq!((frontier.as_array().unwrap().len(), &frontier[0]["id"]), (1, &json!(0)));
}

#[test]
fn a_codec_that_fails_in_public_never_sees_the_held_out_files() {
    let fixture = padded();
    let entry = submit(&fixture, &on_size(9000, "return 3;"));
    assert_eq!(entry["failure"], "compress_exit");
    assert!(entry["detail"].as_str().unwrap().contains("on top: "));
    assert!(private(&fixture, &["show", "1"])["held_out"].is_null());
}

#[test]
fn a_held_entry_shows_its_score_once_it_is_approved() {
    let fixture = padded();
    change_rule(&fixture, "k = 200", "k = 1");
    let held = submit(&fixture, "padding = 13;");
    assert_eq!(fields(&held, &SCORES[..3]), json!(["held", null, null]));
    assert!(!held["detail"].as_str().unwrap().contains("174"), "{held}");
    let approved = fixture.arh(&["review", "1", "approve", "-m", "Sound", "--json"]).exits(0).json();
    assert_eq!(fields(&approved, &SCORES[..3]), json!(["accepted", BASELINE - 174, 174]));
}

#[test]
fn damaged_held_out_files_are_the_owners_fault_and_a_backup_mends_them() {
    let fixture = padded();
    fixture.arh(&["status"]).exits(0);
    fixture.arh(&["backup", "saved.tar"]).exits(0).says("the held-out files");
    fixture.write(".arh/held-out/a/secret-5.log", "changed");
    set_compressor(&fixture, "padding = 0;");
    let failed = fixture.arh(&["submit"]).exits(3).says("missing or have changed");
    assert!(!format!("{failed:?}").contains(".arh"), "{failed:?}");

    fixture
        .shell("mv .arh .arh-before; tar -xf saved.tar; cmp .arh/private-origins .arh-before/private-origins")
        .exits(0);
    std::fs::remove_file(fixture.path("src/.arh-base")).unwrap();
    assert_eq!(fixture.submit().exits(0).json()["score"], HELD_OUT_BYTES);
}
