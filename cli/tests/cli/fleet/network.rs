//! A runner and its database on two hosts, which are network namespaces with a cable between them.

use std::process::Command;

use arh_store::POSTGRES_DEADLINE;
use arh_testkit::{Fixture, Ran, Running, binary, eventually, skip};

use super::cluster::{Cluster, PASSWORD};
use super::rig::{Rig, commands_in, noise};

const DATABASE_ADDRESS: &str = "192.0.2.1";

/// The namespace lasts as long as the process.
struct Host(Running);

impl Host {
    fn new() -> Self {
        let mut holder = Command::new("unshare");
        holder.args(["--net", "sh", "-c", "echo ready >&2; exec sleep 3600"]);
        Self(Running::until(&mut holder, "ready").0)
    }

    fn launcher(&self) -> [String; 2] {
        ["nsenter".into(), format!("--net=/proc/{}/ns/net", self.0.pid())]
    }

    fn shell(&self, script: &str) {
        let [nsenter, namespace] = self.launcher();
        Ran::of(Command::new(nsenter).arg(namespace).args(["sh", "-ec", script])).exits(0);
    }
}

/// By the manual's recipe.
fn serve_tls_on(host: &Host, cluster: &Cluster) {
    let recipe = commands_in("docs/fleet.md", "TLS");
    let script =
        format!("{recipe}\necho 'hostssl all all all password' >>pg_hba.conf; chown postgres server.*");
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(cluster.folder().join("data"));
    Ran::of(shell.env("NAME", format!("IP:{DATABASE_ADDRESS}"))).exits(0);
    cluster.restart_under(&host.launcher(), &format!("-c listen_addresses={DATABASE_ADDRESS} -c ssl=on"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_large_archive_crosses_a_slow_link_and_a_partition_over_tls_while_others_write() {
    if !Command::new("unshare").args(["--net", "true"]).status().unwrap().success() {
        return skip("only root can make network namespaces");
    }
    let near = Host::new();
    let far = Host::new();
    near.shell(&format!(
        "ip link add cable type veth peer name cable netns {}
         ip address add {DATABASE_ADDRESS}/24 dev cable; ip link set cable up",
        far.0.pid()
    ));
    far.shell(
        "ip address add 192.0.2.2/24 dev cable; ip link set cable up
         tc qdisc add dev cable root tbf rate 2mbit burst 16kb latency 200ms",
    );
    let cluster = Cluster::new();
    serve_tls_on(&near, &cluster);
    let url = format!("postgres://arh:{PASSWORD}@{DATABASE_ADDRESS}/postgres?sslmode=verify-full");
    let trusting = format!("{url}&sslrootcert={}", cluster.folder().join("data/ca.crt").display());
    let fixture = Fixture::on(noise(5_000_000, 1), "");
    fixture.arh(&["init", "."]).exits(0);
    let mut rig = Rig::on(Some(cluster), fixture);
    rig.serve();

    let runner = |url: &str| {
        let [nsenter, namespace] = far.launcher();
        let mut command = rig.fixture.program(nsenter);
        command.arg(namespace).arg(binary("arh")).args(["runner", "--jobs", "1", "--database-url", url]);
        command
    };
    Ran::of(&mut runner(&url)).exits(3).says("certificate");
    let _runner = Running::until(&mut runner(&trusting), "taking jobs");
    let is_sending = || rig.cluster().sql("SELECT COUNT(*) FROM blobs WHERE part = 3") != "0";
    eventually("the archive is on its way", || is_sending().then_some(()));

    // From here on it cannot arrive, so whatever succeeds did not wait for it.
    near.shell("ip link set cable down");
    Ran::of(&mut rig.command(&["token", "create", "another"])).exits(0);
    assert_eq!(Ran::of(&mut rig.command(&["prune", "--json"])).exits(0).json()["files"], 0);
    assert_eq!(rig.show(0)["has_files"], false);
    std::thread::sleep(POSTGRES_DEADLINE);
    rig.await_story(0, "abandoned");
    near.shell("ip link set cable up");

    assert_eq!(rig.verdict(0), "accepted");
    assert_eq!(rig.story(0).matches("started").count(), 1);
    rig.arh(&["export", "0", "--to", "out"]).exits(0);
    assert!(rig.fixture.read("out/scored/archive") == rig.fixture.corpus);
}
