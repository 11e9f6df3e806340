//! A new challenge's first codec, and its PROGRAM.md.

use arh_contract::Tree;
use arh_testkit::{Fixture, repository, text};

fn tree(folder: &std::path::Path) -> Tree {
    Tree::load(folder, u64::MAX).unwrap()
}

fn page(fixture: &Fixture, path: &str) -> String {
    String::from_utf8(fixture.read(path)).unwrap()
}

/// With five files of 20,000 bytes in `logs/`.
fn with_logs() -> Fixture {
    let fixture = Fixture::new("");
    for (number, part) in text(100_000, 1).chunks(20_000).enumerate() {
        fixture.write(&format!("logs/{number}.log"), part);
    }
    fixture
}

#[test]
fn start_names_a_built_in_codec_or_a_folder() {
    let fixture = Fixture::new("");
    for (name, folder) in [
        ("mixer", "src"),
        ("summit", "contenders/summit"),
        ("fields", "contenders/fields"),
        ("records", "contenders/records"),
    ] {
        assert_eq!(fixture.arh(&["init", name, "--start", name, "--json"]).exits(0).json()["start"], name);
        assert_eq!(tree(&fixture.path(name).join("src")), tree(&repository().join(folder)));
    }
    fixture.arh(&["init", "fast", "--start", "summit-fast"]).exits(0).says("starts from summit-fast");
    assert!(page(&fixture, "fast/src/common/settings.h").contains("#define FAST 1"));

    for _ in 0..2 {
        fixture.arh(&["init", "own", "--start", "src"]).exits(0);
    }
    fixture.arh(&["init", "own", "--start", "mixer"]).exits(2).says("was kept");
    assert_eq!(tree(&fixture.path("own/src")), tree(&fixture.path("src")));
    fixture.arh(&["init", "none", "--start", "zstd"]).exits(2).says("mixer, summit");
    assert!(!fixture.path("none").exists());
}

#[test]
fn a_folder_starts_from_a_codec_that_beats_the_baseline() {
    let fixture = with_logs();
    let score = |folder: &str, options: &[&str]| {
        fixture.arh(&[&["init", folder, "--corpus", "logs"], options].concat()).exits(0);
        fixture.arh(&["-C", folder, "run", "--json"]).exits(0).json()["primary"]["value"].as_u64().unwrap()
    };
    assert!(score("chosen", &[]) < score("baseline", &["--start", "mixer"]));
}

#[test]
fn a_floor_that_nothing_meets_or_can_measure_is_refused() {
    let fixture = with_logs();
    let init = |options: &[&str]| fixture.arh(&[&["init", "new"], options].concat());
    init(&["--corpus", "logs", "--min-decompress-mb-s", "100", "--start", "src"])
        .exits(2)
        .says("too small to measure a speed over 4.00 MB/s");
    init(&["--min-compress-mb-s", "fast"]).exits(2).says("must be a number of MB/s");

    fixture.write("large.log", text(1_000_000, 1).repeat(8));
    let too_fast = ["--corpus", "large.log", "--min-compress-mb-s", "1500"];
    init(&too_fast).exits(2).says("no built-in codec meets the floors");
    assert!(!fixture.path("new").exists());
    init(&[&too_fast[..], &["--start", "src"]].concat()).exits(0);
    assert!(page(&fixture, "new/autoresearch.toml").contains("\nmin_compress_mb_s = 1500"));
    init(&["--min-compress-mb-s", "5"]).exits(2).says("already holds a challenge");
}

/// If this fails, copy the PROGRAM.md that `arh init` writes, or change cli/src/program/.
#[test]
fn the_repositorys_program_md_is_enwik8s() {
    let fixture = Fixture::bare();
    fixture.arh(&["init", "."]).exits(0);
    let written = page(&fixture, "PROGRAM.md");
    assert_eq!(written, std::fs::read_to_string(repository().join("PROGRAM.md")).unwrap());
    assert!(written.contains("| cmix v21 | 14,623,723 |") && written.contains("| bzip2 -9 | 29,008,758 |"));
}

#[test]
fn program_md_follows_the_rules_until_its_owner_edits_it() {
    let fixture = with_logs();
    fixture
        .arh(&["init", "c", "--corpus", "logs", "--start", "src", "--min-decompress-mb-s", "0.5"])
        .exits(0);
    let written = page(&fixture, "c/PROGRAM.md");
    for words in [
        "**archive_bytes**",
        "at least 0.5 MB/s",
        "256,000 bytes",
        "Over 200 steps",
        "never see",
        "| gzip -9 |",
    ] {
        assert!(written.contains(words), "{words}: {written}");
    }
    assert!(!written.contains("enwik8") && !written.contains("`compress_slow`"), "{written}");

    fixture.shell("cd c; sed -i 's/^cpu_s = 1200/cpu_s = 77/' autoresearch.toml; $ARH round").exits(0);
    assert!(page(&fixture, "c/PROGRAM.md").contains("| 77 s |"));
    fixture.write("c/PROGRAM.md", "My words.\n").arh(&["init", "c"]).exits(0);
    assert_eq!(page(&fixture, "c/PROGRAM.md"), "My words.\n");
}
