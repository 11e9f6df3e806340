//! The format gzip, and the frontier's audit and held-out files.

use arh_testkit::{Fixture, codec, text};

const GZIP: &str = "[metric]\nname = \"archive_bytes\"\nformat = \"gzip\"\n";
const FRONTIER: &str = "[gate]\nmode = \"frontier\"\nk = 200\n";

#[test]
fn only_one_whole_gzip_member_of_the_input_is_valid() {
    let fixture = Fixture::new(GZIP);
    fixture.shell("gzip -9 <corpus.txt >good.gz").exits(0);
    let good = fixture.read("good.gz");
    let valid = fixture.arh(&["verify", "good.gz", "--json"]).exits(0).json();
    assert_eq!(valid["primary"]["value"], good.len());

    let mut bad_checksum = good.clone();
    bad_checksum[good.len() - 6] ^= 1;
    let made_by = |script: &str| {
        fixture.shell(&format!("{script} | gzip >made.gz")).exits(0);
        fixture.read("made.gz")
    };
    let wrong = [
        ([&good[..], &[0]].concat(), "1 trailing bytes"),
        ([good.clone(), made_by("true")].concat(), "20 trailing bytes"),
        (good[..good.len() - 1].to_vec(), "cannot read"),
        (bad_checksum, "cannot read"),
        (good[10..].to_vec(), "cannot read"),
        (Vec::new(), "cannot read"),
        (made_by("head -c 19999 corpus.txt"), "ends at offset 19999"),
        (made_by("(cat corpus.txt; head -c 30000000 /dev/zero)"), "does not have at offset 20000"),
    ];
    for (archive, words) in wrong {
        fixture.write("wrong.gz", archive).arh(&["verify", "wrong.gz"]).exits(1).says("mismatch").says(words);
    }
}

#[test]
fn a_codec_is_a_compressor_alone_for_every_verb() {
    let fixture = Fixture::new(GZIP);
    std::fs::remove_dir_all(fixture.path("src/decompress")).unwrap();
    fixture.write("src/compress/main.c", codec::gzip(0, 0, "")).arh(&["init", "."]).exits(0);
    assert_eq!(fixture.run().exits(0).json()["primary"]["value"], 20_025);
    fixture.arh(&["try"]).exits(0);
    let (_worker, url) = fixture.worker();
    assert!(!fixture.path("bin/decompress").exists());
    arh_testkit::Ran::of(&mut fixture.command("arh-grader", &["--worker", &url, "--result", "out"])).exits(0);
    assert!(String::from_utf8_lossy(&fixture.read("out/result.json")).contains("\"value\": 20025"));
}

#[test]
fn harm_is_judged_against_the_nearest_point_that_is_no_slower() {
    let fixture =
        Fixture::new(&format!("{GZIP}{FRONTIER}[audit]\ngate = true\nunrelated = {{ other = \"other\" }}"));
    fixture.write("other/file", text(3000, 9));
    fixture.write("src/compress/main.c", codec::gzip(1000, 8, "")).arh(&["init", "."]).exits(0);
    let submit = |padding, work, first: &str| {
        fixture.write("src/compress/main.c", codec::gzip(padding, work, first));
        fixture.arh(&["submit", "--base", "0", "--json"]).json()
    };
    let fastest = submit(4000, 0, "");
    assert_eq!(fastest["status"], "accepted", "nothing is as fast, so it may be larger: {fastest}");
    let harmful = submit(500, 24, "if (size == 3000) padding = 3000;");
    assert_eq!(harmful["status"], "held", "{harmful}");
    assert_eq!(harmful["audit"]["beside"], 0);
}

#[test]
fn a_frontier_on_held_out_files_shows_nothing_of_a_miss() {
    let fixture = Fixture::bare();
    fixture.write("public/a", text(9000, 1)).write("hidden/b", text(7000, 2));
    fixture.write("first/compress/main.c", codec::gzip(1000, 8, ""));
    let rules = ["--format", "gzip", "--frontier", "--start", "first"];
    fixture
        .arh(&[&["init", ".", "--corpus", "public", "--held-out", "hidden"], &rules[..]].concat())
        .exits(0);
    let rules = String::from_utf8(fixture.read("autoresearch.toml")).unwrap();
    fixture.write("autoresearch.toml", rules.replace("gate = true", "gate = false"));
    let submit = |padding, work, first: &str| {
        fixture.write("src/compress/main.c", codec::gzip(padding, work, first)).submit().json()
    };

    let fast_in_public = submit(1001, 0, "if (size != 9000) work = 32;");
    assert_eq!(fast_in_public["status"], "not_improved");
    for key in ["score", "time_ratio", "time_samples"] {
        assert!(fast_in_public[key].is_null(), "{fast_in_public}");
    }
    assert!(!fast_in_public["detail"].as_str().unwrap().contains("times"));
    assert!(fixture.arh(&["standings", "--json"]).json()["authors"][0]["best_score"].is_null());

    let fast = submit(1100, 0, "");
    assert_eq!((&fast["status"], &fast["score"]), (&"accepted".into(), &8125.into()));
    assert!(fast["time_ratio"].is_f64() && fast["time_samples"].is_null());
}

#[test]
fn a_codec_that_is_small_only_in_some_runs_is_invalid() {
    let fixture = Fixture::new(&format!("{GZIP}{FRONTIER}"));
    fixture.write("src/compress/main.c", codec::gzip(9000, 0, "")).arh(&["init", "."]).exits(0);
    let by_chance =
        "struct timespec now; clock_gettime(CLOCK_REALTIME, &now); padding = now.tv_nsec / 1000 % 4999;";
    let entry = fixture.write("src/compress/main.c", codec::gzip(0, 0, by_chance)).submit().json();
    assert_eq!(entry["status"], "invalid");
    assert!(entry["detail"].as_str().unwrap().contains("every run must give the same size"), "{entry}");
}
