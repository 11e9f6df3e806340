//! A folder through `run`, `verify`, `try`, the wire and the history, under each metric.

use arh_testkit::{Fixture, codec};
use serde_json::{Value, json};

use super::{PUBLIC_BYTES, challenge, change_rule, on_size};

fn document(fixture: &Fixture, path: &str) -> Value {
    serde_json::from_slice(&fixture.read(path)).unwrap()
}

#[test]
fn a_run_gives_each_items_and_each_categorys_figures_and_files_that_anyone_can_verify() {
    let fixture = challenge(&[]);
    let result = fixture.arh(&["run", "--out", "out", "--json"]).exits(0).json();
    assert_eq!(result["primary"], json!({"name": "archive_bytes", "value": PUBLIC_BYTES}));
    assert_eq!((&result["n_items"], &result["corpus_pinned"]), (&json!(8), &json!(true)));
    let items = document(&fixture, "out/items.json");
    assert_eq!(items["item_scores"], json!([1000, 2000, 3000, 0, 6000, 7000, 8000, 9000]));
    assert!(items["items"][2]["name"] == "a/deep/3.log" && items["items"][2]["compress_cpu_s"].is_f64());
    let categories = items["categories"].as_array().unwrap().iter();
    let categories: Value =
        categories.map(|each| json!([each["name"], each["n_items"], each["bytes"]])).collect();
    assert_eq!(categories, json!([["", 1, 9000], ["a", 4, 6000], ["b", 3, 21_000]]));

    let verify = || fixture.arh(&["verify", "out/decompress", "out/archive", "--json"]);
    assert_eq!(verify().exits(0).json()["primary"], result["primary"]);
    fixture.shell("mkdir each; tar -xf out/archive -C each; diff -r each data/logs").exits(0);
    fixture.shell("tar -cf out/archive -C each .").exits(0);
    assert_eq!(verify().exits(0).json()["primary"], result["primary"]);
    fixture.shell("rm each/b/2; tar -cf out/archive -C each .").exits(0);
    verify().exits(1).fails_as("mismatch").says("it has 7, for 8 files");

    fixture.arh(&["status"]).exits(0);
    fixture.arh(&["prune"]).exits(0);
    fixture.arh(&["show", "0", "--out", "kept"]).exits(0);
    assert_eq!(document(&fixture, "kept/items.json")["item_scores"], items["item_scores"]);
}

#[test]
fn each_metric_counts_what_it_says_here_and_over_the_wire() {
    let fixture = challenge(&[]);
    fixture.set_main("compress", "static char start[100]; write(1, start, 100); return copy();");
    fixture.set_main("decompress", "static char start[100]; read(0, start, 100); return copy();");
    let (_worker, url) = fixture.worker();
    let [compressor, decompressor] =
        ["bin/compress", "bin/decompress"].map(|path| fixture.read(path).len() as u64);
    let archives = PUBLIC_BYTES + 800;
    let mean =
        |sizes: &[f64]| sizes.iter().map(|size| (size + 100.0) / size).sum::<f64>() / sizes.len() as f64;
    let ratio = (mean(&[9000.0]) + mean(&[1000.0, 2000.0, 3000.0]) + mean(&[6000.0, 7000.0, 8000.0])) / 3.0;
    let mut before = "archive_bytes";
    for (metric, score) in [
        ("archive_bytes", archives),
        ("total_bytes", archives + decompressor),
        ("mean_ratio_ppm", (ratio * 1e6).round() as u64),
        ("hutter_bytes", archives + decompressor + compressor),
    ] {
        change_rule(&fixture, &format!("name = \"{before}\""), &format!("name = \"{metric}\""));
        before = metric;
        let here = fixture.arh(&["run", "--out", "out", "--json"]).exits(0).json();
        assert_eq!(here["primary"], json!({"name": metric, "value": score}));
        let mut grader = fixture.command("arh-grader", &["--worker", &url, "--result", "result"]);
        assert!(grader.status().unwrap().success());
        let there = document(&fixture, "result/result.json");
        for key in ["primary", "archive_sha256", "fingerprint"] {
            assert_eq!(there[key], here[key], "{metric}");
        }
    }
    let verify = ["verify", "out/decompress", "out/archive"];
    fixture.arh(&verify).exits(2).says("--compressor");
    fixture.arh(&[&verify[..], &["--compressor", "bin/compress"]].concat()).exits(0);
    fixture.arh(&[&verify[..], &["--compressor", "bin/decompress"]].concat()).exits(1).says("does not make");
}

#[test]
fn a_failure_names_its_file() {
    let fixture = challenge(&[]);
    fixture.set_main("compress", &(on_size(0, "return 7;") + "return copy();"));
    fixture.run().exits(1).fails_as("compress_exit").says("on a/empty: ");
    fixture.write("src/compress/main.c", codec::copying());
    fixture.set_main("decompress", &(on_size(7000, "return 0;") + "return copy();"));
    fixture.run().exits(1).fails_as("mismatch").says("on b/2: ");
    fixture.arh(&["try"]).exits(1).says("on b/2: ");
}

#[test]
fn the_caps_on_time_cover_all_files_together() {
    let fixture = challenge(&[]);
    change_rule(&fixture, "cpu_s = 1200", "cpu_s = 1");
    fixture.set_main("compress", "while (clock() < CLOCKS_PER_SEC / 4) {} return copy();");
    fixture.run().exits(1).fails_as("compress_cpu").says("for all files together");
    change_rule(&fixture, "wall_s = 1500", "wall_s = 1");
    fixture
        .write("src/compress/main.c", codec::copying())
        .set_main("decompress", "usleep(400000); return copy();");
    fixture.run().exits(1).fails_as("decompress_timeout").says("for all files together");
}

#[test]
fn a_changed_folder_is_the_owners_fault() {
    let fixture = challenge(&[]);
    fixture.shell("mv data/logs/top data/logs/renamed").exits(0);
    fixture.run().exits(3).fails_as("invalid_set");
}

#[test]
fn try_takes_samples_and_then_all_of_a_small_folder() {
    let fixture = super::logs();
    fixture.write("logs/b/3", arh_testkit::text(4_000_000, 1));
    fixture.arh(&["init", ".", "--corpus", "logs"]).exits(0);
    let report = fixture.arh(&["try", "--json"]).exits(0).json();
    let samples = report["looks"][0]["prefixes"].as_array().unwrap();
    assert!(samples[0]["bytes"].as_u64().unwrap() <= 200_000);
    let last = samples.last().unwrap();
    assert_eq!((&last["bytes"], &last["files"]), (&report["corpus_bytes"], &json!(8)));
    assert_eq!(last["archive_delta"], 0);
}
