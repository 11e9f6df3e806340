//! What a runner checks, and what it survives.

use std::time::Duration;

use arh_testkit::{AWAIT_RELEASE, Fixture, Ran, Running, eventually};
use nix::sys::signal::Signal::{SIGCONT, SIGSTOP, SIGTERM};

use super::cluster::{Cluster, PASSWORD};
use super::rig::{LEASE_S, NO_GAIN, Rig, sleeping};

#[test]
fn a_bad_url_is_refused_and_its_password_is_never_shown() {
    let fixture = Fixture::new("");
    let absent = format!("localhost/arh?host={}", fixture.root().display());
    for (url, status, complaint) in [
        (format!("mysql://arh:{PASSWORD}@{absent}"), 2, "looks like postgres://"),
        (format!("postgres://localhost:1/{PASSWORD}@{absent}"), 2, "percent-encode"),
        (format!("postgres://arh:{PASSWORD}@{absent}"), 3, "cannot connect to postgres://localhost/arh"),
        (format!("postgres://{absent}&password={PASSWORD}"), 3, "cannot connect to postgres://localhost/arh"),
    ] {
        let with_url = |arguments| Ran::of(fixture.command("arh", arguments).env("ARH_DATABASE_URL", &url));
        for ran in
            [with_url(&["runner"]).exits(status).says(complaint), with_url(&["runner", "--help"]).exits(0)]
        {
            assert!(!format!("{ran:?}").contains(PASSWORD), "{ran:?}");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_runner_with_the_wrong_corpus_rules_toolchain_or_class_takes_nothing() {
    let mut rig = Rig::on(Some(Cluster::new()), Fixture::dial(""));
    rig.serve();
    let (url, elsewhere) = (rig.cluster().url(), Fixture::on(rig.fixture.corpus.clone(), ""));
    let rules = String::from_utf8(rig.fixture.read("autoresearch.toml")).unwrap();
    let runner = |more_rules: &str| {
        elsewhere.write("autoresearch.toml", format!("{rules}{more_rules}"));
        elsewhere.command("arh", &["runner", "--database-url", &url])
    };

    Ran::of(&mut runner("[limits]\ncpu_s = 7\n")).exits(2).says("not those of the current round");
    Ran::of(runner("").env("ARH_ZIG", elsewhere.root())).exits(3).says("ARH_ZIG");
    let other_class = &mut runner("[runner]\nclass = \"cpu-xl\"\n");
    let _idle = Running::until(other_class, "jobs are for class cpu-m; this runner takes only cpu-xl");
    let _lax = Running::until(&mut runner("[audit]\nmax_table_bytes = 999999\n"), "[audit] settings are not");
    elsewhere.write("corpus.txt", vec![1; elsewhere.corpus.len()]);
    Ran::of(&mut runner("")).exits(3).says("is not the pinned corpus");
    let wrong_password = url.replace(PASSWORD, "guess");
    elsewhere.arh(&["runner", "--database-url", &wrong_password]).exits(3).says("authentication failed");
    assert_eq!(rig.story(0), "round_began");

    rig.add_runners(1);
    assert_eq!(rig.verdict(0), "accepted");
    assert_eq!(rig.story(0), "round_began started measured decided");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_that_ends_while_the_database_is_away_is_kept() {
    let mut rig = Rig::working(Some(Cluster::new()));
    let [short, long] =
        [0, 3 * LEASE_S].map(|seconds| rig.submit(NO_GAIN, &format!("{AWAIT_RELEASE}{}", sleeping(seconds))));
    for runner in &rig.runners {
        runner.child_named("compress");
    }
    rig.cluster().crash().exits(0);
    rig.fixture.release();
    // The outage must outlast a lease.
    std::thread::sleep(Duration::from_secs(LEASE_S + 2));
    rig.cluster().start();

    rig.await_story(long, "decided");
    assert_eq!([short, long].map(|id| rig.story(id)), ["started measured decided"; 2]);
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    assert!(rig.runners.iter_mut().all(|runner| runner.has_ended().is_none()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_runner_that_wakes_after_its_lease_changes_nothing_and_works_on() {
    let mut rig = Rig::working(Some(Cluster::new()));
    let id = rig.submit(NO_GAIN, AWAIT_RELEASE);
    let paused = rig.take_busy();
    paused.signal(SIGSTOP);
    rig.fixture.release();
    assert_eq!(rig.verdict(id), "not_improved");
    let story = rig.story(id);

    rig.runners.pop().inspect(|other| other.signal(SIGTERM)).unwrap().finish().exits(0);
    paused.signal(SIGCONT);
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    assert_eq!(rig.story(id), story);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_draining_runner_takes_no_more_and_a_second_signal_ends_it() {
    let mut rig = Rig::working(Some(Cluster::new()));
    rig.runners.pop().inspect(|spare| spare.signal(SIGTERM)).unwrap().finish().exits(0);
    let [first, second] = [AWAIT_RELEASE, &sleeping(1000)].map(|first| rig.submit(NO_GAIN, first));
    let busy = rig.take_busy();
    busy.signal(SIGTERM);
    rig.fixture.release();
    busy.finish().exits(0);
    assert_eq!((rig.verdict(first), rig.story(second)), ("not_improved".into(), String::new()));

    rig.add_runners(1);
    let mut busy = rig.take_busy();
    let signal_again = || {
        busy.signal(SIGTERM);
        busy.has_ended()
    };
    assert_eq!(eventually("it has ended", signal_again).code(), Some(143));
    rig.await_story(second, "abandoned");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_lost_queue_is_rebuilt_and_only_the_server_decides() {
    let mut rig = Rig::on(Some(Cluster::new()), Fixture::dial(""));
    rig.serve();
    let id = rig.submit(99_000, "");
    let await_tasks = |rig: &Rig| {
        let count = "SELECT COUNT(*) FROM apalis.jobs";
        let has_queue = || rig.cluster().sql("SELECT COUNT(to_regclass('apalis.jobs'))") == "1";
        eventually("both have a task", || (has_queue() && rig.cluster().sql(count) == "2").then_some(()));
    };
    await_tasks(&rig);
    rig.cluster().sql("DELETE FROM apalis.jobs");
    await_tasks(&rig);

    rig.server = None;
    rig.add_runners(1);
    rig.await_story(id, "measured");
    rig.runners.pop().inspect(|runner| runner.signal(SIGTERM)).unwrap().finish().exits(0);
    assert_eq!([0, id].map(|id| rig.story(id)), ["round_began started measured", "started measured"]);
    rig.serve();
    assert_eq!(rig.verdict(id), "accepted");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_runner_needs_its_own_copy_of_the_held_out_files() {
    use crate::many_files::held_out::{BASELINE, padded};

    let mut rig = Rig::on(Some(Cluster::new()), padded());
    rig.serve();
    let (url, elsewhere, home) = (rig.cluster().url(), Fixture::bare(), rig.fixture.root().display());
    let runner = || elsewhere.command("arh", &["runner", "--database-url", &url]);
    elsewhere.shell(&format!("cp -R {home}/autoresearch.toml {home}/data .")).exits(0);
    Ran::of(&mut runner()).exits(3).says(".arh/held-out");
    elsewhere.shell(&format!("mkdir .arh; cp -R {home}/.arh/held-out .arh")).exits(0);
    let _runner = Running::until(&mut runner(), "taking jobs");
    assert_eq!(rig.verdict(0), "accepted");
    assert_eq!(rig.arh(&["show", "0", "--json"]).json()["score"], BASELINE);
}
