//! The owner's and the host's faults: one clear message, and never a verdict on the submission.

use arh_testkit::{Fixture, Ran, Running, has_user_namespaces};

#[test]
fn a_bad_config_names_its_line() {
    for (rules, cause) in [
        ("[limits]\ncpu_seconds = 3", "unknown field `cpu_seconds`"),
        ("[limits]\ncpu_s = 0", "must be from 1"),
        ("[limits]\ncpu_s = \"3\"", "invalid type"),
        ("[gate]\nmmi = 5", "must be from 0 to 1"),
        ("[submission]\neditable = [\"src/[\"]", "unclosed character class"),
        ("[metric]\nname = \"speed\"", "total_bytes"),
    ] {
        Fixture::new(rules).arh(&["run"]).exits(2).says("autoresearch.toml").says("line 7").says(cause);
    }
    Fixture::bare().arh(&["run", "--json"]).exits(2).says("arh init").json();
}

#[test]
fn a_config_saved_on_windows_means_the_same() {
    let fixture = Fixture::new("[limits]\ncpu_s = 77");
    let clean = fixture.run().exits(0).json();
    let rules = String::from_utf8(fixture.read("autoresearch.toml")).unwrap();
    fixture.write("autoresearch.toml", format!("\u{feff}{}", rules.trim_end().replace('\n', "\r\n")));
    assert_eq!(fixture.run().exits(0).json()["fingerprint"], clean["fingerprint"]);
}

#[test]
fn a_wrong_or_missing_corpus_is_an_error() {
    let fixture = Fixture::new("");
    fixture
        .write("corpus.txt", "other")
        .run()
        .exits(3)
        .fails_as("invalid_set")
        .says("is not the pinned corpus");
    std::fs::remove_file(fixture.path("corpus.txt")).unwrap();
    fixture.run().exits(3).fails_as("invalid_set").says("corpus.txt: No such file");
    fixture.arh(&["doctor"]).exits(3).says("LACKING  corpus");
    fixture.arh(&["run", "--corpus", "/dev/null"]).exits(3).says("not a regular file");
}

#[test]
fn a_corpus_that_changes_during_the_run_is_an_error() {
    let fixture = Fixture::new("");
    fixture.set_main(
        "compress",
        "while (lseek(0, 0, SEEK_END) == 20000) usleep(1000); lseek(0, 0, SEEK_SET); return copy();",
    );
    let arh = Running::start(&mut fixture.command("arh", &["run", "--json"]));
    arh.child_named("compress");
    fixture.write("corpus.txt", [&fixture.corpus[..], b"one more line\n"].concat());
    arh.finish().exits(3).fails_as("invalid_set").says("changed during the run");
}

#[test]
fn an_unwritable_cache_says_how_to_name_another() {
    let fixture = Fixture::new("");
    let mut run = fixture.command("arh", &["run"]);
    let ran =
        Ran::of(run.env("ARH_CACHE_DIR", fixture.path("corpus.txt/cache"))).exits(3).says("ARH_CACHE_DIR");
    assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1));
}

/// Runs `script` with `$ARH` set and a 64 KiB file system at `small`, in a mount namespace of its own.
///
/// Ask [`has_user_namespaces`] first.
pub fn with_small_disk(fixture: &Fixture, script: &str) -> Ran {
    let script = format!("mkdir -p small && mount -t tmpfs -o size=64k tmpfs small && {script}");
    Ran::of(fixture.program("unshare").args(["--map-root-user", "--mount", "sh", "-c", &script]))
}

#[test]
fn a_full_disk_is_an_error() {
    if !has_user_namespaces() {
        return;
    }
    let fixture = Fixture::on(arh_testkit::text(200_000, 1), "");
    fixture.run().exits(0);
    with_small_disk(&fixture, "$ARH run --out small --json")
        .exits(3)
        .fails_as("grader_error")
        .says("No space left");
    fixture.write("src/common/big.c", [b'?'; 100_000]);
    with_small_disk(&fixture, "TMPDIR=$PWD/small $ARH run --json")
        .exits(3)
        .fails_as("grader_error")
        .says("No space left");
}
