//! The owner's side of PostgreSQL: moving a history there, and starting a round.

use std::fs;
use std::process::Command;

use arh_testkit::{Fixture, Ran, Running};

use super::cluster::Cluster;
use super::rig::Rig;

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

#[test]
#[ignore = "needs PostgreSQL"]
fn the_history_moves_whole_and_cannot_fork() {
    let mut rig = Rig::working(None);
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    let (events, shown) = (rig.events(), rig.show(1));

    rig.cluster = Some(Cluster::new());
    Ran::of(&mut rig.command(&["token", "list"])).exits(0).says("moved the history, up to entry 1");
    rig.arh(&["submit", "--src", "next"]).exits(2).says("has moved to postgres://localhost/postgres");
    rig.fixture.arh(&["log"]).exits(2).says("has moved to");
    // As after a crash between the copy and the note.
    fs::remove_file(rig.fixture.path(".arh/moved")).unwrap();
    rig.serve();
    assert_eq!((rig.events(), rig.show(1)), (events, shown));
    rig.arh(&["export", "1", "--to", "out"]).exits(0);
    rig.fixture.arh(&["verify", "out/scored/decompress", "out/scored/archive"]).exits(0);

    rig.cluster().sql("CREATE DATABASE mistyped");
    let mistyped = rig.cluster().url_of("mistyped");
    Ran::of(rig.command(&SERVE).args(["--database-url", &mistyped])).exits(2).says("is empty, but");

    let other = Fixture::dial("");
    other.submit_total(98_000);
    let url = rig.cluster().url();
    Ran::of(other.command("arh", &SERVE).args(["--database-url", &url]))
        .exits(2)
        .says("holds another history");
    assert_eq!(other.incumbent(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_round_sends_the_old_runners_away() {
    let mut rig = Rig::working(Some(Cluster::new()));
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    let rules = String::from_utf8(rig.fixture.read("autoresearch.toml")).unwrap();
    rig.fixture.write("autoresearch.toml", format!("{rules}[limits]\ncpu_s = 100\n"));

    rig.serve();
    let round = Running::start(&mut rig.client(&["round", "--json"]));
    for runner in rig.runners.drain(..) {
        runner.finish().exits(2);
    }
    assert_eq!(rig.story(2), "round_began");

    rig.add_runners(1);
    let baseline = round.finish().exits(0).json();
    assert_eq!((&baseline["round"], &baseline["total_bytes"]), (&2.into(), &99_000.into()));
    assert_eq!(rig.verdict(rig.submit(98_000, "")), "accepted");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_history_of_format_1_opens_whole() {
    let cluster = Cluster::new();
    let dump = arh_testkit::repository().join("cli/tests/cli/fleet/format-1.sql");
    Ran::of(Command::new("psql").args(["-X", "-v", "ON_ERROR_STOP=1", "-f"]).arg(dump).arg(cluster.url()))
        .exits(0);
    let history = [
        "SELECT id, status, round FROM entries ORDER BY id",
        "SELECT seq, record FROM events ORDER BY seq",
        "SELECT sha256, part, md5(content) FROM blobs ORDER BY 1, 2",
        "SELECT * FROM tokens",
    ];
    let before = history.map(|query| cluster.sql(query));
    assert_eq!(before[0].lines().count(), 7);

    let fixture = Fixture::new("");
    let with_url =
        |arguments| Ran::of(fixture.command("arh", arguments).env("ARH_DATABASE_URL", cluster.url()));
    with_url(&["token", "list"]).exits(0).says("agent-1");
    assert_eq!(history.map(|query| cluster.sql(query)), before);

    with_url(&["backup", "old.tar"]).exits(0);
    fixture.shell("tar -xf old.tar").exits(0);
    let statuses = ["accepted", "accepted", "revoked", "held", "refused", "invalid", "accepted"];
    assert_eq!(fixture.statuses(), statuses);
    assert_eq!(fixture.show(2)["result"]["primary"]["value"], 4660);
    fixture.arh(&["checkout", "2", "--to", "two"]).exits(0);
}
