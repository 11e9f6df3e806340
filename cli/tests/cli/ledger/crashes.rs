//! Callers that leave, kills and full disks: nothing is lost, and none is a verdict.

use std::time::{Duration, Instant};

use arh_testkit::{AWAIT_RELEASE, Fixture, Running, eventually, is_alive};
use nix::sys::signal::Signal;
use serde_json::json;

use super::SLEEP_FOR_EVER;
use crate::host_faults::with_small_disk;

#[test]
fn killing_a_submit_kills_its_programs_and_leaves_the_entry_queued() {
    for signal in [Signal::SIGKILL, Signal::SIGINT] {
        let fixture = Fixture::dial("");
        fixture.incumbent();
        fixture.write("src/compress/main.c", fixture.dial_compressor(99_000, AWAIT_RELEASE));
        let submit = Running::start(&mut fixture.command("arh", &["submit"]));
        let compressor = submit.child_named("compress");
        submit.signal(signal);
        submit.finish().says("submitted as entry 1");
        eventually("the compressor is gone", || (!is_alive(compressor)).then_some(()));
        assert_eq!(fixture.statuses(), ["accepted", "queued"]);
        fixture.release();
        fixture.arh(&["wait", "1"]).exits(0);
    }
}

#[test]
fn a_kill_at_any_point_loses_no_acknowledged_entry() {
    const KILLS: u32 = 16;
    let fixture = Fixture::dial("");
    fixture.incumbent();
    let started = Instant::now();
    fixture.submit_total(99_000);
    let whole = started.elapsed();
    for kill in 0..KILLS {
        let total = 98_000 - 1000 * u64::from(kill);
        let submit = Running::start(&mut fixture.set_total(total).command("arh", &["submit"]));
        std::thread::sleep(Duration::from_millis(2) + whole * kill * kill / (KILLS * KILLS));
        submit.signal(Signal::SIGKILL);
        let acknowledged = submit.finish().stderr.contains("submitted as entry");
        let entry = fixture.submit().exits(0).json();
        assert_eq!((&entry["id"], &entry["gain"]), (&json!(kill + 2), &json!(1000)));
        assert!(!acknowledged || entry["repeat"] == true);
    }
}

#[test]
fn work_goes_on_without_the_caller_and_can_be_cancelled() {
    let fixture = Fixture::dial("");
    fixture.incumbent();
    fixture.set_main("compress", SLEEP_FOR_EVER).arh(&["submit", "--no-wait"]).exits(4);
    fixture.set_total(99_000).arh(&["submit", "--no-wait"]).exits(4);
    eventually("the first runs", || (fixture.show(1)["status"] == "running").then_some(()));
    let waited = fixture.arh(&["wait", "2", "--timeout", "0.2", "--json"]).exits(4).json();
    assert!(waited["queue"]["place"] == 2 && waited["queue"]["estimate_s"].is_u64(), "{waited}");

    fixture.arh(&["cancel", "1"]).exits(0);
    eventually("the second is decided", || {
        (fixture.statuses() == ["accepted", "cancelled", "accepted"]).then_some(())
    });
    fixture.arh(&["cancel", "2"]).exits(2).says("already decided");
}

#[test]
fn a_full_disk_half_applies_nothing() {
    if !arh_testkit::has_user_namespaces() {
        return;
    }
    let fixture = Fixture::dial("");
    fixture.incumbent();
    fixture.set_total(99_000);
    // From no room at all up to enough, so that the disk fills at each write in turn.
    let script = r#"mount -o remount,size=4m small && cp -R .arh/. small && mount --bind small .arh && cd . &&
        for free in 0 24 48 72 96 128 160 200 240 300 400 2000; do
          rm -f small/filler; head -c 9000000 /dev/zero >small/filler 2>/dev/null; truncate -s -${free}K small/filler
          $ARH submit >/dev/null; echo "exit $?"
        done; $ARH log --json >log.json"#;
    let ran = with_small_disk(&fixture, script).exits(0);
    let mut exits: Vec<&str> = ran.stdout.lines().collect();
    exits.dedup();
    assert_eq!(exits, ["exit 3", "exit 0"], "{}", ran.stderr);
    assert!(ran.stderr.contains("full") || ran.stderr.contains("No space"), "{}", ran.stderr);
    let log: serde_json::Value = serde_json::from_slice(&fixture.read("log.json")).unwrap();
    assert_eq!(
        (log.as_array().unwrap().len(), &log[0]["status"], &log[0]["gain"]),
        (2, &json!("accepted"), &json!(1000))
    );
}
