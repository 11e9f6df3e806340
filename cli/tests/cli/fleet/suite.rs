//! What must hold on SQLite, where the server runs the jobs, and on PostgreSQL, where runners do.

use std::fs;

use arh_gate::Change;
use arh_testkit::{AWAIT_RELEASE, Ran, Running, eventually, is_alive};
use nix::sys::signal::Signal::SIGTERM;

use super::cluster::Cluster;
use super::rig::{LEASE_S, NO_GAIN, Rig, sleeping};

macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $name() { super::$name(super::Rig::working(None)) })*
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL"]
            fn $name() { super::$name(super::Rig::working(Some(super::Cluster::new()))) })*
        }
    };
}

on_both_databases![
    every_verdict_and_every_question,
    a_job_that_outlasts_three_leases_runs_once,
    a_drain_finishes_the_job_in_hand,
    a_killed_job_is_run_again,
    a_cancelled_job_is_stopped,
    authors_take_turns_and_keep_their_own_order,
    the_hosts_errors_are_retried_after_a_pause,
];

fn every_verdict_and_every_question(rig: Rig) {
    let codecs = [(99_000, ""), (98_900, ""), (80_000, ""), (97_000, "return 1;"), (98_000, "")];
    let ids = codecs.map(|(total, first)| rig.submit(total, first));
    assert_eq!(ids.map(|id| rig.verdict(id)), ["accepted", "not_improved", "held", "invalid", "accepted"]);
    assert_eq!(rig.submit(99_000, ""), 1, "a repeat is the earlier entry");

    rig.arh(&["revoke", "1", "-m", "No \u{1f6ab} thanks"]).exits(0);
    assert_eq!([1, 2, 5].map(|id| rig.verdict(id)), ["revoked", "accepted", "accepted"]);
    rig.arh(&["review", "3", "approve", "-m", "Fine"]).exits(0);
    let status = rig.arh(&["status", "--json"]).exits(0).json();
    assert_eq!((&status["incumbent"]["id"], &status["unreviewed_gain"]), (&3.into(), &2000.into()));

    let listed = |filter: &[&str]| -> Vec<u64> {
        let log = rig.arh(&[&["log", "--json"], filter].concat()).exits(0).json();
        log.as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect()
    };
    assert_eq!(listed(&["--status", "accepted", "--grep", "BOSS"]), [5, 3, 2]);
    assert_eq!(listed(&["--grep", "%"]), [0; 0]);
    assert_eq!(listed(&["--frontier"])[0], 3);

    rig.arh(&["export", "3", "--to", "out"]).exits(0);
    let verified =
        rig.fixture.arh(&["verify", "out/scored/decompress", "out/scored/archive", "--json"]).exits(0).json();
    assert_eq!(verified["primary"]["value"], 80_000);
}

fn a_job_that_outlasts_three_leases_runs_once(rig: Rig) {
    let id = rig.submit(NO_GAIN, &sleeping(3 * LEASE_S + 1));
    assert_eq!(rig.verdict(id), "not_improved");
    assert_eq!(rig.story(id), "started measured decided");
}

/// It outlasts a lease, because apalis's own heartbeat stops with the signal.
fn a_drain_finishes_the_job_in_hand(mut rig: Rig) {
    let id = rig.submit(NO_GAIN, &format!("{AWAIT_RELEASE}{}", sleeping(2 * LEASE_S)));
    let busy = rig.take_busy();
    busy.signal(SIGTERM);
    rig.fixture.release();
    busy.finish().exits(0);
    rig.await_story(id, "decided");
    assert_eq!(rig.story(id), "started measured decided");
}

fn a_killed_job_is_run_again(mut rig: Rig) {
    let id = rig.submit(NO_GAIN, AWAIT_RELEASE);
    drop(rig.take_busy());
    rig.fixture.release();
    rig.serve();
    assert_eq!(rig.verdict(id), "not_improved");
    assert_eq!(rig.story(id), "started abandoned started measured decided");
}

fn a_cancelled_job_is_stopped(mut rig: Rig) {
    let id = rig.submit(NO_GAIN, &sleeping(1000));
    let busy = rig.take_busy();
    let compressor = busy.child_named("compress");
    rig.arh(&["cancel", &id.to_string()]).exits(0);
    eventually("the compressor is gone", || (!is_alive(compressor)).then_some(()));
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    assert_eq!(rig.story(id), "started decided");
}

fn authors_take_turns_and_keep_their_own_order(rig: Rig) {
    let token = Ran::of(&mut rig.command(&["token", "create", "guest", "--json"])).exits(0).json();
    let first = rig.submit(NO_GAIN, AWAIT_RELEASE);
    let endless = [1, 2, 3].map(|number| rig.submit(NO_GAIN + number, "for (;;) sleep(100);"));
    rig.fixture.variant("guest", &rig.fixture.dial_compressor(99_000, ""));
    let mut submit = rig.client(&["submit", "--src", "guest", "--no-wait", "--json"]);
    let guests = Ran::of(submit.env("ARH_TOKEN", token["token"].as_str().unwrap())).exits(4).json()["id"]
        .as_u64()
        .unwrap();

    let status = rig.arh(&["status", "--json"]).exits(0).json();
    let queue: Vec<u64> =
        status["queue"].as_array().unwrap().iter().map(|entry| entry["id"].as_u64().unwrap()).collect();
    assert_eq!(queue, [first, guests, endless[0], endless[1], endless[2]]);
    rig.fixture.release();
    assert_eq!(rig.verdict(first), "not_improved");
    // An endless one may have taken the free slot before the guest's task came. The next is the guest's.
    rig.arh(&["cancel", &endless[0].to_string()]).exits(0);
    assert_eq!(rig.verdict(guests), "accepted");
    assert!(endless[1..].iter().all(|id| rig.show(*id)["pending"] == true));
}

fn the_hosts_errors_are_retried_after_a_pause(rig: Rig) {
    let (corpus, aside) = (rig.fixture.path("corpus.txt"), rig.fixture.path("aside"));
    fs::rename(&corpus, &aside).unwrap();
    let id = rig.submit(99_000, "");
    eventually("it has failed twice", || (rig.story(id).matches("errored").count() >= 2).then_some(()));
    fs::rename(&aside, &corpus).unwrap();
    assert_eq!(rig.verdict(id), "accepted");

    let events = rig.events();
    let errors =
        events.iter().zip(&events[1..]).filter(|(event, _)| matches!(event.change, Change::Errored { .. }));
    let pauses: Vec<i64> = errors.map(|(error, next)| next.at.duration_since(error.at).as_secs()).collect();
    assert!(pauses[0] >= 1 && pauses[1] >= 2, "{pauses:?}");
}

#[test]
fn the_server_and_commands_in_its_folder_share_the_work() {
    let mut rig = Rig::working(None);
    let servers = rig.submit(NO_GAIN, AWAIT_RELEASE);
    rig.await_story(servers, "started");
    rig.fixture.arh(&["wait", &servers.to_string(), "--timeout", "0.5"]).exits(4);
    rig.fixture.release();
    rig.fixture.arh(&["wait", &servers.to_string()]).exits(1);
    assert_eq!(rig.story(servers), "started measured decided");

    rig.server = None;
    rig.fixture.hold_back();
    rig.fixture.variant("own", &rig.fixture.dial_compressor(NO_GAIN + 1, AWAIT_RELEASE));
    let command = Running::start(&mut rig.command(&["submit", "--src", "own"]));
    command.child_named("compress");
    rig.serve();
    // The server has been through the queue once it has measured a later entry.
    rig.await_story(rig.submit(NO_GAIN + 2, ""), "measured");
    rig.fixture.release();
    command.finish().exits(1);
    assert_eq!(rig.story(servers + 1), "started measured decided");
}
