//! Backups, and a history that is lost, replaced or in an unsafe place.

use std::os::unix::fs::MetadataExt;

use arh_testkit::{Fixture, Ran, has_user_namespaces};
use nix::sys::stat::{major, minor};

use super::cluster::Cluster;
use super::rig::{Rig, commands_in};

fn a_backup_beside_the_server_restores_whole(cluster: Option<Cluster>) {
    let mut rig = Rig::working(cluster);
    assert_eq!(rig.verdict(rig.submit(99_000, "")), "accepted");
    let events = rig.events();
    let shown = rig.show(1);
    Ran::of(&mut rig.command(&["backup", "monday.tar"])).exits(0).says("up to entry 1");
    assert_eq!(rig.fixture.path("monday.tar").metadata().unwrap().mode() & 0o077, 0);
    Ran::of(&mut rig.command(&["backup", "monday.tar"])).exits(2).says("exists already");
    assert_eq!(rig.verdict(rig.submit(98_000, "")), "accepted");

    rig.server = None;
    rig.runners.clear();
    rig.fixture.shell(&commands_in("docs/storage.md", "Restoring")).exits(0);
    if rig.cluster.is_some() {
        rig.cluster = Some(Cluster::new());
        Ran::of(&mut rig.command(&["backup", "empty.tar"])).exits(2).says("has no history");
    }
    rig.serve();
    assert_eq!(rig.events(), events);
    assert_eq!(rig.show(1), shown);
    rig.arh(&["export", "1", "--to", "out"]).exits(0);
    rig.fixture.arh(&["verify", "out/scored/decompress", "out/scored/archive"]).exits(0);
}

#[test]
fn a_backup_of_sqlite() {
    a_backup_beside_the_server_restores_whole(None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_backup_of_postgresql() {
    a_backup_beside_the_server_restores_whole(Some(Cluster::new()));
}

#[test]
fn a_history_that_is_replaced_or_emptied_is_named() {
    let mut rig = Rig::working(None);
    rig.fixture.variant("next", &rig.fixture.dial_compressor(99_000, ""));
    rig.fixture.shell("$ARH backup monday.tar").exits(0);
    rig.fixture.shell(&commands_in("docs/storage.md", "Restoring")).exits(0);
    rig.arh(&["submit", "--src", "next", "--base", "0"]).exits(3).says("replaced while");
    rig.server = None;
    assert_eq!(rig.fixture.statuses(), ["accepted"]);

    rig.fixture.write(".arh/ledger.db", "");
    for arguments in [&["status"][..], &["init", "."]] {
        rig.fixture.arh(arguments).exits(3).says("is empty").says("backup");
    }
    assert!(rig.fixture.read(".arh/ledger.db").is_empty());
}

#[test]
fn a_history_on_a_network_file_system_is_refused() {
    if !has_user_namespaces() {
        return;
    }
    let fixture = Fixture::new("");
    // The kernel's table of mounts is stood in for, since a test has no file server.
    let on = |kind: &str, verb: &str| {
        let device = fixture.root().metadata().unwrap().dev();
        let mount =
            format!("9 1 {}:{} / /home rw shared:1 - {kind} files:/home rw\n", major(device), minor(device));
        fixture.write("mounts", mount);
        let script = format!("mount --bind mounts /proc/$$/mountinfo; exec $ARH {verb}");
        Ran::of(fixture.program("unshare").args(["--map-root-user", "--mount", "sh", "-ec", &script]))
    };
    on("nfs4", "init .").exits(3).says("network file system (nfs4)");
    assert!(!fixture.path(".arh/ledger.db").exists());
    on("ext4", "init .").exits(0);
    on("fuse.sshfs", "log").exits(3).says("network file system");
    on("cifs", "doctor").exits(3).says("network file system (cifs)");
}
