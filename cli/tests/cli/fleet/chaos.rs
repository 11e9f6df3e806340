//! Three runners and 200 submissions, while everything that can fail does.

use arh_gate::{Change, Event};
use arh_testkit::{AWAIT_RELEASE, DIAL_BASELINE, Fixture, children_of, codec, eventually};
use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
use serde_json::Value;

use super::cluster::Cluster;
use super::rig::{NO_GAIN, Rig};

const SUBMISSIONS: u64 = 200;
/// Each of these submissions waits to be released, so that a job is running when the fault comes.
const FAULT_EVERY: u64 = 25;

/// Sizes fall with noise, so that most verdicts depend on the order of the decisions.
fn write_submission(fixture: &Fixture, number: u64) -> String {
    let (folder, noise) = (format!("submissions/{number}"), number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54);
    let total = DIAL_BASELINE - 50 * number - noise;
    let compressor = match number {
        _ if number.is_multiple_of(FAULT_EVERY) => fixture.dial_compressor(NO_GAIN + number, AWAIT_RELEASE),
        _ if number % 40 == 7 => fixture.dial_compressor(total - 30_000, ""),
        _ if number % 40 == 13 => codec::program(&format!("return {number};")),
        _ if number % 40 == 29 => format!("does not compile {number}"),
        _ => fixture.dial_compressor(total, &format!("volatile int distinct = {number};")),
    };
    fixture.variant(&folder, &compressor);
    folder
}

/// All but times and hosts, and whether a loser's decompressor was run.
fn history(log: Value) -> Vec<[Value; 6]> {
    let fields = ["id", "status", "total_bytes", "gain", "failure", "base"];
    log.as_array().unwrap().iter().rev().map(|entry| fields.map(|field| entry[field].clone())).collect()
}

impl Rig {
    /// Stops a runner that certainly has a job in hand, and gives its place.
    fn freeze_a_busy_runner(&self) -> usize {
        eventually("a runner is caught at work", || {
            self.runners.iter().position(|runner| {
                let is_busy = || !children_of(runner.pid(), "compress").is_empty();
                if !is_busy() {
                    return false;
                }
                runner.signal(SIGSTOP);
                let caught = is_busy();
                if !caught {
                    runner.signal(SIGCONT);
                }
                caught
            })
        })
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_submission_is_decided_once_and_as_in_a_serial_run() {
    let mut rig = Rig::working(Some(Cluster::new()));
    rig.add_runners(1);
    for number in 1..=SUBMISSIONS {
        if number.is_multiple_of(FAULT_EVERY) {
            rig.fixture.hold_back();
        }
        assert_eq!(rig.submit_folder(&write_submission(&rig.fixture, number)), number);
        match number.is_multiple_of(FAULT_EVERY).then_some(number / FAULT_EVERY) {
            Some(1 | 4 | 7) => {
                drop(rig.runners.remove(rig.freeze_a_busy_runner()));
                rig.add_runners(1);
            }
            Some(2) => {
                let paused = rig.freeze_a_busy_runner();
                rig.fixture.release();
                // The gate goes in order, so this waits until another has done the paused runner's job.
                rig.verdict(number);
                rig.runners[paused].signal(SIGCONT);
            }
            Some(3 | 8) => rig.serve(),
            Some(5 | 6) => {
                let busy = rig.freeze_a_busy_runner();
                rig.cluster().crash().exits(0);
                rig.runners[busy].signal(SIGCONT);
                rig.cluster().start();
            }
            _ => {}
        }
        rig.fixture.release();
    }
    rig.verdict(SUBMISSIONS);
    assert!(rig.runners.iter_mut().all(|runner| runner.has_ended().is_none()));

    let events = rig.events();
    let entries_of = |is_wanted: fn(&Change) -> bool| -> Vec<u64> {
        events.iter().filter(|event| is_wanted(&event.change)).map(|event: &Event| event.entry).collect()
    };
    assert_eq!(
        entries_of(|change| matches!(change, Change::Decided { .. })),
        Vec::from_iter(0..=SUBMISSIONS)
    );
    let starts = entries_of(|change| matches!(change, Change::Started { .. })).len() as u64;
    assert!(
        starts >= 1 + SUBMISSIONS + 4,
        "three kills and a pause should each have cost a job: {starts} starts"
    );

    let serial = Fixture::dial("");
    serial.release();
    for number in 1..=SUBMISSIONS {
        serial.arh(&["submit", "--src", &write_submission(&serial, number), "--base", "0"]);
    }
    let log = ["log", "-n", "1000", "--json"];
    let (expected, found) =
        (history(serial.arh(&log).exits(0).json()), history(rig.arh(&log).exits(0).json()));
    assert_eq!(found.len(), expected.len());
    found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected));
    for (status, least) in [("accepted", 10), ("not_improved", 100), ("held", 5), ("invalid", 10)] {
        assert!(found.iter().filter(|entry| entry[1] == status).count() >= least, "too few are {status}");
    }
}
