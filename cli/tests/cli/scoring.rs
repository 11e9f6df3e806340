//! Valid runs, through every interface.

use std::io::Write;
use std::process::Command;

use arh_contract::digest::sha256;
use arh_testkit::{Fixture, Ran, Running, eventually, is_alive, repository, text};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

fn baseline() -> String {
    repository().join("src").display().to_string()
}

#[test]
fn the_kept_files_are_the_score_and_round_trip_without_arh() {
    let fixture = Fixture::new("");
    let result = fixture.arh(&["run", "--src", &baseline(), "--out", "out", "--json"]).exits(0).json();
    let (archive, decompressor) = (fixture.read("out/archive"), fixture.read("out/decompress"));
    let total = archive.len() + decompressor.len();
    assert!(archive.len() < fixture.corpus.len() / 2);
    assert_eq!(result["primary"], json!({"name": "total_bytes", "value": total}));
    assert_eq!(result["archive_sha256"], sha256(&archive));
    assert_eq!(result["decompressor_sha256"], sha256(&decompressor));
    assert_eq!(result["corpus_sha256"], sha256(&fixture.corpus));
    assert_eq!((&result["outcome"], &result["corpus_pinned"]), (&json!("valid"), &json!(true)));
    assert_eq!(result["secondary"].as_object().unwrap().len(), 8);
    let read = |name| serde_json::from_slice::<Value>(&fixture.read(name)).unwrap();
    assert_eq!(read("out/result.json"), result);
    assert_eq!(read("out/items.json"), json!({"schema": 1, "item_scores": [total]}));

    Ran::of(
        Command::new("sh")
            .args(["-c", "out/decompress < out/archive | cmp - corpus.txt"])
            .current_dir(fixture.root()),
    )
    .exits(0);
    let verified = fixture.arh(&["verify", "out/decompress", "out/archive", "--json"]).exits(0).json();
    assert_eq!(
        (&verified["primary"], &verified["fingerprint"]),
        (&result["primary"], &result["fingerprint"])
    );
}

#[test]
fn a_failed_run_leaves_nothing_of_an_earlier_one() {
    let fixture = Fixture::new("");
    fixture.arh(&["run", "--out", "out"]).exits(0);
    fixture.set_main("decompress", "return 1;").arh(&["run", "--out", "out"]).exits(1);
    let left: Vec<_> =
        std::fs::read_dir(fixture.path("out")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["result.json"]);
}

#[test]
fn the_baseline_round_trips_any_input() {
    let fixture = Fixture::new("");
    let noise: Vec<u8> = (0..3000u32)
        .flat_map(|index| {
            sha256(&index.to_le_bytes()).into_bytes().into_iter().map(|digit| digit.wrapping_mul(67))
        })
        .collect();
    for input in [vec![], vec![0], vec![255; 70_000], (0..=255).collect(), noise, text(65_537, 2)] {
        fixture.write("input", &input);
        let result =
            fixture.arh(&["run", "--src", &baseline(), "--corpus", "input", "--json"]).exits(0).json();
        assert_eq!((&result["corpus_bytes"], &result["corpus_pinned"]), (&json!(input.len()), &json!(false)));
    }
}

#[test]
fn the_sample_scores_and_says_that_it_is_not_the_corpus() {
    Fixture::new("")
        .arh(&["run", "--sample"])
        .exits(0)
        .says("valid on sample (1,500,000 bytes; not the challenge's pinned corpus)");
}

#[test]
fn worker_and_grader_give_the_same_score_as_one_process() {
    let fixture = Fixture::on(text(1_000_001, 3), "");
    let expected = fixture.run().exits(0).json();
    let (_worker, url) = fixture.worker();
    let through_cli = fixture.arh(&["run", "--worker", &url, "--json"]).exits(0).json();
    Ran::of(fixture.command("arh-grader", &["--result", "result"]).env("WORKER_URL", &url)).exits(0);
    let through_grader: Value = serde_json::from_slice(&fixture.read("result/result.json")).unwrap();
    for key in ["primary", "archive_sha256", "decompressor_sha256", "fingerprint"] {
        assert_eq!((&through_cli[key], &through_grader[key]), (&expected[key], &expected[key]), "{key}");
    }
}

#[test]
fn a_one_member_zip_is_its_content() {
    let fixture = Fixture::new("");
    let zip_of = |names: &[&str]| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&fixture.corpus).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    fixture.write("one.zip", zip_of(&["a"])).write("two.zip", zip_of(&["a", "b"]));
    assert_eq!(fixture.arh(&["run", "--corpus", "one.zip", "--json"]).exits(0).json()["corpus_pinned"], true);
    fixture.arh(&["run", "--corpus", "two.zip"]).exits(3).says("must have one member");
}

#[test]
fn the_fingerprint_follows_the_rules_that_can_change_a_score() {
    let fingerprint = |rules| Fixture::new(rules).run().exits(0).json()["fingerprint"].clone();
    assert_eq!(fingerprint(""), fingerprint("[gate]\nk = 3\n[limits]\ncpu_s = 1200"));
    assert_ne!(fingerprint(""), fingerprint("[limits]\ncpu_s = 1199"));
}

#[test]
fn usage_is_the_programs_own() {
    let fixture = Fixture::new("");
    let body = "char *volatile p = malloc(100 << 20); memset(p, 1, 100 << 20);\n\
                struct timespec t; do clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t); while (t.tv_nsec < 400000000 && !t.tv_sec);\n\
                return copy();";
    let result = fixture.set_main("compress", body).run().exits(0).json();
    let figure = |name: &str| result["secondary"][name].as_f64().unwrap();
    assert!((100.0..104.0).contains(&figure("compress_peak_mib")), "{result}");
    assert!(figure("compress_cpu_s") >= 0.39, "{result}");
    assert!((0.001..2.0).contains(&figure("decompress_peak_mib")), "{result}");
}

#[test]
fn no_program_outlives_arh() {
    let fixture = Fixture::new("");
    fixture.set_main("compress", "for (;;) sleep(1000);");
    for (signal, status) in [(Signal::SIGINT, Some(130)), (Signal::SIGKILL, None)] {
        let arh = Running::start(&mut fixture.command("arh", &["run"]));
        let program = arh.child_named("compress");
        arh.signal(signal);
        assert_eq!(arh.finish().status, status);
        eventually("the program is gone", || (!is_alive(program)).then_some(()));
    }
}
