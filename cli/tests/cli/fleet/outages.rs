//! Connections that are cut or go silent, and a queue that does not move.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::spawn;

use arh_testkit::{AWAIT_RELEASE, Fixture, Running, eventually};

use super::cluster::{Cluster, PASSWORD};
use super::rig::Rig;

const SOCKET: &str = ".s.PGSQL.5432";

/// Stands between clients and the database, as a router does.
struct Relay {
    /// The client's end and the database's. Holding them keeps each client's connection open.
    links: Arc<Mutex<Vec<[UnixStream; 2]>>>,
}

impl Relay {
    fn start(front: &Path, back: &Path) -> Self {
        let listener = UnixListener::bind(front.join(SOCKET)).unwrap();
        let back = back.join(SOCKET);
        let relay = Self { links: Arc::default() };
        let links = relay.links.clone();
        spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(database) = UnixStream::connect(&back) else { return };
                pass_on(&client, &database);
                pass_on(&database, &client);
                links.lock().unwrap().push([client, database]);
            }
        });
        relay
    }

    /// The clients are told nothing, and hear nothing more. New connections work.
    fn forget_connections(&self) {
        for [_, database] in self.links.lock().unwrap().iter() {
            let _ = database.shutdown(Shutdown::Both);
        }
    }
}

fn pass_on(from: &UnixStream, to: &UnixStream) {
    let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().unwrap());
    spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let _ = to.write_all(&buffer[..count]);
        }
    });
}

fn await_health(rig: &Rig, status: u16) {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let is_so = || agent.get(format!("{}/healthz", rig.address)).call().unwrap().status() == status;
    eventually(&format!("/healthz answers {status}"), || is_so().then_some(()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_and_a_busy_runner_leave_connections_that_have_gone_silent() {
    let mut rig = Rig::on(Some(Cluster::new()), Fixture::dial(""));
    let relay = Relay::start(rig.fixture.root(), rig.cluster().folder());
    let url = format!("postgres://arh:{PASSWORD}@localhost/postgres?host={}", rig.fixture.root().display());
    rig.serve_with(&mut rig.command(&["serve", "--listen", "127.0.0.1:0", "--database-url", &url]));
    let mut runner = rig.command(&["runner", "--jobs", "1", "--database-url", &url]);
    let runner = Running::until(&mut runner, "taking jobs").0;
    assert_eq!(rig.verdict(0), "accepted");

    let first = rig.submit(99_000, AWAIT_RELEASE);
    let second = rig.submit(98_000, "");
    runner.child_named("compress");
    relay.forget_connections();
    rig.fixture.release();
    rig.await_story(second, "decided");
    await_health(&rig, 200);
    assert_eq!([first, second].map(|id| rig.verdict(id)), ["accepted"; 2]);
    assert_eq!(rig.story(first).matches("started").count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_survives_cuts_while_it_is_stored_and_a_stuck_queue_is_unhealthy() {
    let rig = Rig::working(Some(Cluster::new()));
    // A sequence is not rolled back, so each of these ends one connection.
    rig.cluster().sql(
        "CREATE SEQUENCE in_upload; CREATE SEQUENCE in_write; CREATE SEQUENCE in_commit;
         CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
           IF nextval(TG_NAME::text) = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5); END IF;
           RETURN NEW;
         END $$;
         CREATE TRIGGER in_upload AFTER INSERT ON files FOR EACH ROW WHEN (NEW.author IS NULL) EXECUTE FUNCTION cut();
         CREATE TRIGGER in_write AFTER INSERT ON events
           FOR EACH ROW WHEN (NEW.record LIKE '%\"measured\"%') EXECUTE FUNCTION cut();
         CREATE CONSTRAINT TRIGGER in_commit AFTER INSERT ON events INITIALLY DEFERRED
           FOR EACH ROW WHEN (NEW.record LIKE '%\"measured\"%') EXECUTE FUNCTION cut();",
    );
    let id = rig.submit(99_000, "");
    assert_eq!(rig.verdict(id), "accepted");
    assert_eq!(rig.story(id), "started measured decided");
    assert_eq!(
        rig.cluster()
            .sql("SELECT COUNT(*) FROM pg_sequences WHERE sequencename LIKE 'in_%' AND last_value > 1"),
        "3"
    );

    rig.cluster().sql("ALTER TABLE apalis.jobs RENAME TO astray");
    await_health(&rig, 503);
    rig.cluster().sql("ALTER TABLE apalis.astray RENAME TO jobs");
    await_health(&rig, 200);
}
