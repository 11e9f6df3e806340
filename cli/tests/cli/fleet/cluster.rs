//! A throw-away PostgreSQL cluster, on a socket in its own folder.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use arh_testkit::Ran;
use tempfile::TempDir;

pub const PASSWORD: &str = "sesame-4711";

pub struct Cluster {
    folder: TempDir,
    as_postgres: bool,
}

impl Cluster {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        // PostgreSQL refuses to run as root.
        let as_postgres = folder.path().metadata().unwrap().uid() == 0;
        std::fs::write(folder.path().join("password"), PASSWORD).unwrap();
        if as_postgres {
            Ran::of(Command::new("chown").args(["-R", "postgres"]).arg(folder.path())).exits(0);
        }
        let cluster = Self { folder, as_postgres };
        let options =
            ["--no-sync", "--username=arh", "--auth=password", "--pwfile=password", "--encoding=UTF8"];
        cluster.run("initdb", &options).exits(0);
        cluster.start();
        cluster
    }

    /// Holds its socket, and its `data`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    pub fn url_of(&self, database: &str) -> String {
        format!("postgres://arh:{PASSWORD}@localhost/{database}?host={}", self.folder.path().display())
    }

    pub fn start(&self) {
        let options = format!("-c listen_addresses= -c fsync=off -k {}", self.folder.path().display());
        self.run("pg_ctl", &["start", "--wait", "--timeout=240", "--log=log", "-o", &options]).exits(0);
    }

    /// Starts it again by way of `launcher`, with more settings.
    pub fn restart_under(&self, launcher: &[String], settings: &str) {
        self.run("pg_ctl", &["stop", "--wait"]).exits(0);
        let options = format!("{settings} -c fsync=off -k {}", self.folder.path().display());
        self.run_under(
            launcher,
            "pg_ctl",
            &["start", "--wait", "--timeout=240", "--log=log", "-o", &options],
        )
        .exits(0);
    }

    pub fn crash(&self) -> Ran {
        self.run("pg_ctl", &["stop", "--wait", "--mode=immediate"])
    }

    pub fn sql(&self, statement: &str) -> String {
        self.run("psql", &["--no-psqlrc", "-At", "-c", statement, &self.url()]).exits(0).stdout.trim().into()
    }

    fn run(&self, tool: &str, arguments: &[&str]) -> Ran {
        self.run_under(&[], tool, arguments)
    }

    fn run_under(&self, launcher: &[String], tool: &str, arguments: &[&str]) -> Ran {
        let tools = Command::new("pg_config").arg("--bindir").output().expect("PostgreSQL is not installed");
        let mut words = launcher.to_vec();
        if self.as_postgres {
            words.extend(["runuser", "-u", "postgres", "--"].map(String::from));
        }
        words.push(format!("{}/{tool}", Ran::from(tools).exits(0).stdout.trim()));
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(arguments).current_dir(&self.folder);
        Ran::of(command.env("PGDATA", self.folder.path().join("data")))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
    }
}
