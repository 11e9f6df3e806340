//! Jobs that do not finish: each is counted, shown and retried, and none is a verdict.

use std::fs;

use arh_gate::MAX_ERRORS;
use arh_testkit::{Fixture, Running, eventually};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::SLEEP_FOR_EVER;
use crate::host_faults::with_small_disk;

fn unfinished(fixture: &Fixture) -> Value {
    fixture.arh(&["status", "--json"]).exits(0).json()["unfinished"][0].clone()
}

#[test]
fn the_hosts_fault_is_retried_with_no_command_waiting() {
    let fixture = Fixture::dial("");
    fixture.incumbent();
    fs::rename(fixture.path("corpus.txt"), fixture.path("away")).unwrap();
    let entry = fixture.set_total(99_000).submit().exits(3).json();
    assert_eq!((&entry["status"], &entry["failure"]), (&json!("error"), &json!("invalid_set")));
    fixture.arh(&["status"]).says("of its jobs did not finish, and it is retried").says("invalid_set");

    fs::rename(fixture.path("away"), fixture.path("corpus.txt")).unwrap();
    eventually("it is accepted", || (fixture.show(1)["status"] == "accepted").then_some(()));
    assert_eq!(unfinished(&fixture), Value::Null);
}

#[test]
fn a_job_that_kills_whoever_runs_it_ends_and_the_gate_moves_on() {
    let fixture = Fixture::dial("");
    fixture.incumbent();
    fixture.set_main("compress", SLEEP_FOR_EVER);
    for deaths in 1..=MAX_ERRORS {
        let submit = Running::start(&mut fixture.command("arh", &["submit"]));
        submit.child_named("compress");
        submit.signal(Signal::SIGKILL);
        submit.finish();
        assert_eq!(unfinished(&fixture)["failures"], deaths);
    }
    assert_eq!(unfinished(&fixture)["retried"], false);
    fixture.set_total(99_000).submit().exits(0);
    assert_eq!(fixture.statuses(), ["accepted", "error", "accepted"]);
}

#[test]
fn a_result_that_cannot_be_stored_is_counted() {
    if !arh_testkit::has_user_namespaces() {
        return;
    }
    let fixture = Fixture::dial_from(9_000_000, "");
    let noise = "for (unsigned long n = 0, x = 1; n < 1000000; n++) { x = x * 6364136223846793005 + 1; putchar(x >> 56); }";
    fixture.set_main("compress", &format!("for (int part = 0; part < 8; part++) {noise}"));
    fixture.arh(&["status"]).exits(0);
    let script = r#"mount -o remount,size=12m small && cp -R .arh/. small && mount --bind small .arh && cd . &&
        head -c 12000000 /dev/zero >small/filler 2>/dev/null; truncate -s -2M small/filler
        $ARH submit; $ARH status --json >status.json; $ARH cancel 1"#;
    with_small_disk(&fixture, script).exits(0);
    let status: Value = serde_json::from_slice(&fixture.read("status.json")).unwrap();
    let job = &status["unfinished"][0];
    assert!(job["failures"].as_u64() >= Some(3) && job["cause"].as_str().unwrap().contains("full"), "{job}");
}

#[test]
fn a_failure_of_time_is_measured_again_and_any_other_is_not() {
    let fixture = Fixture::dial("[limits]\nwall_s = 1");
    fixture.write("src/compress/main.c", fixture.dial_compressor(99_000, arh_testkit::AWAIT_RELEASE));
    assert_eq!(fixture.submit().exits(1).json()["failure"], "compress_timeout");
    fixture.release();
    let again = fixture.submit().exits(0).json();
    assert_eq!((&again["id"], &again["reused_from"]), (&json!(2), &json!(null)));

    fixture.set_main("compress", "return 1;").submit().exits(1);
    assert_eq!(fixture.submit().exits(1).json()["repeat"], true);
}

#[test]
fn a_fault_of_the_host_in_the_audit_keeps_the_verified_run() {
    let fixture = Fixture::dial("[audit]\nreferences = [\"references\"]");
    fixture.write("references/code.c", "int main(void) {}");
    fixture.incumbent();
    // There is still a file, so the job starts; but the audit finds no code to compare with.
    fs::rename(fixture.path("references/code.c"), fixture.path("references/notes.txt")).unwrap();
    fixture.set_total(99_000).submit().exits(3).says("references");

    // Another run would now fail.
    fs::remove_file(fixture.path("corpus.txt")).unwrap();
    fixture.write("references/code.c", "int main(void) {}");
    fixture.arh(&["wait", "1"]).exits(0);
    fixture.arh(&["show", "1", "--out", "kept"]).exits(0);
}
