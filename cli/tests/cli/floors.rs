//! Speed floors. The codecs read their own CPU clock, so their speeds do not depend on the host.

use arh_testkit::Fixture;

/// A statement that uses the CPU until the program has had `ms`. On the 20,000 bytes, 100 ms is 0.2 MB/s.
fn work_for(ms: &str) -> String {
    format!(
        "while (clock() < ({ms}) * (CLOCKS_PER_SEC / 1000)) for (volatile int i = 0; i < 9999; i = i + 1);"
    )
}

fn set_pace(fixture: &Fixture, side: &str, ms: &str) {
    fixture.set_main(side, &format!("{} return copy();", work_for(ms)));
}

#[test]
fn each_side_is_held_to_its_own_floor_on_the_challenges_own_files() {
    for (side, other) in [("compress", "decompress"), ("decompress", "compress")] {
        let fixture = Fixture::new(&format!("[limits]\nmin_{side}_mb_s = 0.2"));
        set_pace(&fixture, side, "300");
        let result =
            fixture.run().exits(1).fails_as(&format!("{side}_slow")).says("its floor is 0.2 MB/s").json();
        assert!(result["secondary"][format!("{side}_mb_s")].as_f64().unwrap() < 0.1, "{result}");
        fixture.write("other", "other data").arh(&["run", "--corpus", "other"]).exits(0);
        fixture.arh(&["try"]).exits(0).says("under its floor of 0.2 MB/s: too slow");

        set_pace(&fixture, side, "0");
        set_pace(&fixture, other, "300");
        fixture.arh(&["run"]).exits(0).says(" MB/s, ");
        let projected = &fixture.arh(&["try", "--json"]).exits(0).json()["looks"][0]["projected"];
        assert!(projected[format!("{side}_margin_percent")].as_f64().unwrap() > 0.0, "{projected}");
        assert!(projected[format!("{other}_margin_percent")].is_null(), "{projected}");
    }
}

#[test]
fn a_near_miss_is_run_again_and_never_passes() {
    let fixture = Fixture::new("[limits]\nmin_compress_mb_s = 0.25");
    set_pace(&fixture, "compress", "100");
    let ran = fixture.run().says("in the best of 6 runs");
    // Which of the two depends on what else the host is doing.
    if ran.json()["outcome"] == "error" {
        ran.exits(3).says("too busy");
    } else {
        ran.exits(1).fails_as("compress_slow");
    }
}

#[test]
fn a_near_miss_that_waits_for_its_core_is_the_hosts_error() {
    let fixture = Fixture::new("[limits]\nmin_compress_mb_s = 0.25");
    set_pace(&fixture, "compress", "100");
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    let on_a_shared_core = r#"
        core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
        # In a session of its own, as the program is, since the kernel may share a core out by sessions.
        setsid taskset -c "$core" sh -c 'while :; do :; done' >/dev/null 2>&1 &
        trap "kill $!" EXIT
        taskset -c "$core" "$ARH" run --json"#;
    fixture.shell(on_a_shared_core).exits(3).says("too busy");
}

#[test]
fn a_smaller_but_slow_codec_does_not_take_over() {
    let fixture = Fixture::dial("[limits]\nmin_compress_mb_s = 1");
    let slow = fixture.dial_compressor(99_000, &work_for("300"));
    let entry = fixture.write("src/compress/main.c", slow).submit().exits(1).json();
    assert_eq!([&entry["status"], &entry["failure"]], ["invalid", "compress_slow"]);
    assert_eq!(fixture.submit_total(99_000)["status"], "accepted");
    assert!(fixture.arh(&["log", "--json"]).json()[0]["decompress_mb_s"].is_number());
}

#[test]
fn the_grader_times_the_compressor_itself() {
    let fixture = Fixture::new("[limits]\nmin_compress_mb_s = 0.2");
    set_pace(&fixture, "compress", "300");
    let (_worker, url) = fixture.worker();
    let result = fixture.arh(&["run", "--json", "--worker", &url]).exits(1).fails_as("compress_slow").json();
    // Through the worker's own run, this phase would be part of the exchange.
    assert!(result["timings"]["compress_ms"].is_number(), "{result}");
}

#[test]
fn a_near_miss_in_a_new_round_does_not_unseat_an_incumbent_that_reached_the_floor() {
    let rules = |floor, mib| format!("[limits]\nmin_compress_mb_s = {floor}\ncompress_memory_mib = {mib}");
    let fixture = Fixture::new(&rules(0.3, 1000));
    // A lower cap on memory stands in for a slower day.
    let is_refused = "mmap(0, 500 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED";
    fixture
        .set_main("compress", &format!("int ms = {is_refused} ? 80 : 50; {} return copy();", work_for("ms")));
    fixture.arh(&["init", "."]).exits(0);
    fixture.arh(&["status"]).exits(0);
    for mib in [100, 101] {
        fixture.set_rules(&rules(0.3, mib));
        fixture.arh(&["round"]).exits(0);
        let incumbent = &fixture.arh(&["status", "--json"]).exits(0).json()["incumbent"];
        assert!(incumbent["compress_mb_s"].as_f64().unwrap() < 0.3, "{incumbent}");
    }
    fixture.set_rules(&rules(1.0, 100));
    fixture.arh(&["round"]);
    fixture.arh(&["status"]).exits(3).says("is invalid");
}

#[test]
fn a_floor_is_a_plain_number_and_zero_is_none() {
    let fixture = Fixture::new("");
    let fingerprint = |rules: &str| {
        fixture.set_rules(rules);
        fixture.run().exits(0).json()["fingerprint"].clone()
    };
    assert_eq!(fingerprint(""), fingerprint("[limits]\nmin_compress_mb_s = 0\nmin_decompress_mb_s = 0.0"));
    assert_ne!(fingerprint(""), fingerprint("[limits]\nmin_decompress_mb_s = 0.01"));
    for bad in ["-1", "nan", "inf", "1e9"] {
        fixture.set_rules(&format!("[limits]\nmin_compress_mb_s = {bad}"));
        fixture.arh(&["run"]).exits(2).says("must be a number of MB/s");
    }
}
