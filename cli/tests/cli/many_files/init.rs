//! `arh init --corpus FOLDER`.

use arh_contract::config::MetricName;
use arh_engine::Challenge;
use arh_testkit::{Fixture, text};

use super::{HELD_OUT_BYTES, PUBLIC_BYTES, challenge, logs};

fn files_in(fixture: &Fixture, folder: &str) -> String {
    fixture.shell(&format!("cd {folder}; find . ! -type d | LC_ALL=C sort | xargs")).exits(0).stdout
}

#[test]
fn it_sets_every_fifth_file_aside_and_notes_where_they_came_from() {
    let fixture = challenge(&[]);
    assert_eq!(files_in(&fixture, ".arh/held-out"), "./a/secret-5.log ./unseen-10\n");
    let challenge = Challenge::open(fixture.root()).unwrap();
    let config = &challenge.config;
    assert_eq!(
        (config.corpus.bytes, config.held_out.as_ref().unwrap().bytes),
        (PUBLIC_BYTES, HELD_OUT_BYTES)
    );
    assert_eq!(config.metric.name, MetricName::ArchiveBytes);
    assert_eq!(config.limits.max_decompressor_bytes, 256_000);
    assert!(config.audit.allow_harm && config.audit.max_table_bytes == 256_000);
    let origin = fixture.path("logs").canonicalize().unwrap();
    assert_eq!(challenge.private_paths().unwrap(), [fixture.path(".arh/held-out"), origin]);

    fixture.arh(&["init", ".", "--corpus", "logs"]).exits(0).says("Kept");
    fixture.write("logs/more", "more");
    fixture.arh(&["init", ".", "--corpus", "logs"]).exits(2).says("already holds a challenge");
}

#[test]
fn it_unpacks_gz_files_and_leaves_out_links_and_hidden_files() {
    let fixture = Fixture::bare();
    fixture.write("new/1", "later").write("logs/.env", "secret").write("logs/old.zst", "packed");
    let make = "cd logs; echo now >log; echo before >log.1; gzip log.1; echo rotated | gzip >log.gz; \
                ln -s log link; ln -s ../new folder; mkfifo pipe";
    fixture.shell(make).exits(0);
    let made =
        fixture.arh(&["init", "c", "--corpus", "logs", "--held-out", "new", "--start", "mixer"]).exits(0);
    made.says("unpacked .gz files: 2").says("links and special files: 3").says("kept compressed files");
    assert_eq!(files_in(&fixture, "c/data/logs"), "./log ./log.1 ./log.gz.unpacked ./old.zst\n");
    assert_eq!(fixture.read("c/data/logs/log.1"), b"before\n");
    assert_eq!(files_in(&fixture, "c/.arh/held-out"), "./1\n");
}

#[test]
fn what_it_refuses_leaves_nothing_behind() {
    let fixture = logs();
    fixture.write("one/file", "alone").write("copy/x", fixture.read("logs/top")).write("none/.hidden", "");
    fixture.write("cut/log.gz", [0x1f, 0x8b, 8]);
    for (options, words) in [
        (&["--corpus", "one"][..], "too few different files"),
        (&["--corpus", "none"], "it has no files"),
        (&["--corpus", "cut"], "cannot copy cut/log.gz"),
        (&["--corpus", "logs", "--held-out", "copy"], "is also public, as top"),
        (&["--corpus", "logs", "--slice", "1k"], "--slice takes the start of one file"),
        (&["--corpus", "one/file", "--metric", "mean_ratio_ppm"], "needs --held-out"),
        (&["--metric", "archive_bytes"], "needs --held-out"),
    ] {
        fixture.arh(&[&["init", "c"], options].concat()).exits(2).says(words);
    }
    assert_eq!(fixture.shell("ls -A | xargs").stdout, "copy cut logs none one src\n");
}

#[test]
fn enwik8_takes_another_metric() {
    let fixture = Fixture::bare();
    fixture.arh(&["init", ".", "--metric", "hutter_bytes"]).exits(0);
    let config = Challenge::open(fixture.root()).unwrap().config;
    assert_eq!((config.metric.name, config.corpus.name.as_str()), (MetricName::HutterBytes, "enwik8"));
    assert!(!config.audit.allow_harm);
}

#[test]
fn a_slice_keeps_the_rest_of_its_file_for_the_audit() {
    let fixture = Fixture::bare();
    let log = text(3000, 1);
    fixture.write("my.log", &log).arh(&["init", "c", "--corpus", "my.log", "--slice", "1k"]).exits(0);
    let rest = Challenge::open(&fixture.path("c")).unwrap().config.audit.rest.unwrap();
    let kept = fixture.shell(&format!("cat c/{}/*", rest.display())).stdout;
    assert!(kept.len() > 1500 && log[1000..].ends_with(kept.as_bytes()), "{kept}");
}
