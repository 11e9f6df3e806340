//! What scoring costs beyond the codec, with a codec that only copies.

use arh_testkit::{Fixture, Ran, Running, text};

use crate::measure::{bare_pipeline, beside, header, peak_mib, race, row, seconds, time};

fn copying(bytes: usize) -> Fixture {
    let block = text(bytes.min(10_000_000), 5);
    let mut fixture = Fixture::on(block.repeat(bytes / block.len()), "");
    fixture.corpus = Vec::new();
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    fixture
}

pub fn sizes() {
    header(&["Corpus", "Bare pipeline", "`arh run`", "Worker and grader", "MiB: `arh run`, worker, grader"]);
    for (name, bytes, rounds) in [
        ("1 KB", 1000, 101),
        ("1 MB", 1_000_000, 101),
        ("100 MB", 100_000_000, 15),
        ("1 GB", 1_000_000_000, 3),
    ] {
        let fixture = copying(bytes);
        let (worker, url) = fixture.serve_bin();
        let arh = || fixture.command("arh", &["run"]);
        let grader = || {
            let mut grader = fixture.command("arh-grader", &["--result", "result"]);
            grader.env("WORKER_URL", &url);
            grader
        };
        let [bare, in_process, over_http] = race(
            rounds,
            [&mut || bare_pipeline(&fixture), &mut || drop(Ran::of(&mut arh()).exits(0)), &mut || {
                Ran::of(&mut grader()).exits(0);
                assert!(fixture.path("result/items.json").exists());
            }],
        );
        let [arh_mib, grader_mib] = [arh(), grader()].map(|mut command| {
            let mut running = Running::start(&mut command);
            peak_mib(running.pid(), || running.has_ended().is_some())
        });
        let peaks = format!("{arh_mib:.0}, {:.0}, {grader_mib:.0}", peak_mib(worker.pid(), || true));
        row![name, time(bare), beside(in_process, bare), beside(over_http, bare), peaks];
    }
}

pub fn compose() {
    let fixture = copying(100_000_000);
    let run = || fixture.arh(&["run", "--docker", "--json"]).exits(0).json();
    run();
    let mut grading = 0.0;
    let whole = seconds(|| grading = run()["timings"]["total_ms"].as_f64().unwrap() / 1e3);
    let [bare] = race(9, [&mut || bare_pipeline(&fixture)]);
    header(&["Corpus", "Bare pipeline", "In the grader's container", "`arh run --docker`, images cached"]);
    row!["100 MB", time(bare), beside(grading, bare), time(whole)];
}
