//! A challenge, its server and its runners, on either database.

use std::process::Command;

use arh_api::EntryId;
use arh_engine::Challenge;
use arh_gate::{Change, Event};
use arh_ledger::Ledger;
use arh_testkit::{Fixture, Ran, Running, eventually};
use serde_json::Value;

use super::cluster::Cluster;

pub const LEASE_S: u64 = 4;
/// Too large to pass, so only its compressor runs.
pub const NO_GAIN: u64 = 101_000;

pub struct Rig {
    pub runners: Vec<Running>,
    pub server: Option<Running>,
    pub cluster: Option<Cluster>,
    pub fixture: Fixture,
    pub address: String,
    token: String,
}

pub fn sleeping(seconds: u64) -> String {
    format!("sleep({seconds});")
}

/// The first block of commands under a heading of the manual.
pub fn commands_in(page: &str, heading: &str) -> String {
    let page = std::fs::read_to_string(arh_testkit::repository().join(page)).unwrap();
    let section = page.split_once(&format!("# {heading}\n")).unwrap().1;
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0.into()
}

/// Bytes that do not compress.
pub fn noise(bytes: usize, seed: u64) -> Vec<u8> {
    let mut state = seed;
    let next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 56) as u8
    };
    std::iter::repeat_with(next).take(bytes).collect()
}

impl Rig {
    /// Nothing runs yet, and the history is still in `.arh/`.
    pub fn on(cluster: Option<Cluster>, fixture: Fixture) -> Self {
        let token = fixture.arh(&["token", "create", "boss", "--owner", "--json"]).exits(0).json();
        let token = token["token"].as_str().unwrap().into();
        Self { runners: Vec::new(), server: None, cluster, fixture, address: String::new(), token }
    }

    /// Serving, with the baseline measured and room for two jobs: in the server, or on two runners.
    pub fn working(cluster: Option<Cluster>) -> Self {
        let mut rig = Self::on(cluster, Fixture::dial(""));
        rig.serve();
        if rig.cluster.is_some() {
            rig.add_runners(2);
        }
        assert_eq!(rig.verdict(0), "accepted");
        rig
    }

    /// With the database's URL, if there is one.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command("arh", arguments);
        command.envs(self.cluster.as_ref().map(|cluster| ("ARH_DATABASE_URL", cluster.url())));
        command
    }

    /// Kills any earlier server.
    pub fn serve(&mut self) {
        self.server = None;
        let lease = LEASE_S.to_string();
        let mut command = self.command(&["serve", "--listen", "127.0.0.1:0", "--lease", &lease]);
        if self.cluster.is_none() {
            command.args(["--jobs", "2"]);
        }
        self.serve_with(&mut command);
    }

    pub fn serve_with(&mut self, command: &mut Command) {
        let (server, address) = Running::serve(command);
        self.server = Some(server);
        self.address = address;
    }

    pub fn add_runners(&mut self, count: usize) {
        for _ in 0..count {
            let runner = Running::until(&mut self.command(&["runner", "--jobs", "1"]), "taking jobs").0;
            self.runners.push(runner);
        }
    }

    pub fn cluster(&self) -> &Cluster {
        self.cluster.as_ref().unwrap()
    }

    /// Through the server, as the owner.
    pub fn client(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command("arh", arguments);
        command.env("ARH_SERVER", &self.address).env("ARH_TOKEN", &self.token);
        command
    }

    pub fn arh(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.client(arguments))
    }

    /// Submits a compressor that does `first` and scores `total`, without waiting.
    pub fn submit(&self, total: u64, first: &str) -> EntryId {
        self.fixture.variant("next", &self.fixture.dial_compressor(total, first));
        self.submit_folder("next")
    }

    pub fn submit_folder(&self, folder: &str) -> EntryId {
        let ran = self.arh(&["submit", "--src", folder, "--base", "0", "--no-wait", "--json"]);
        ran.json()["id"].as_u64().unwrap_or_else(|| panic!("{ran:?}"))
    }

    pub fn show(&self, id: EntryId) -> Value {
        self.arh(&["show", &id.to_string(), "--json"]).json()
    }

    /// Waits for the gate.
    pub fn verdict(&self, id: EntryId) -> String {
        let waited = || Some(self.arh(&["wait", &id.to_string(), "--timeout", "10", "--json"]).json());
        let entry = eventually("the entry is decided", || waited().filter(|entry| entry["pending"] == false));
        entry["status"].as_str().unwrap().into()
    }

    /// Waits until a compressor runs, and gives up the server or the runner that runs it.
    pub fn take_busy(&mut self) -> Running {
        if self.cluster.is_none() {
            self.server.as_ref().unwrap().child_named("compress");
            return self.server.take().unwrap();
        }
        let is_busy = |runner: &Running| !arh_testkit::children_of(runner.pid(), "compress").is_empty();
        self.runners.remove(eventually("a runner is busy", || self.runners.iter().position(is_busy)))
    }

    /// Straight from the database.
    pub fn events(&self) -> Vec<Event> {
        let (challenge, url) =
            (Challenge::open(self.fixture.root()).unwrap(), self.cluster.as_ref().map(Cluster::url));
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let ledger = Ledger::connect(challenge, url.as_deref()).await.unwrap();
            let events = ledger.events_after(0, u32::MAX).await.unwrap();
            ledger.close().await;
            events
        })
    }

    /// What has happened to the entry since its submission, as the events' names.
    pub fn story(&self, id: EntryId) -> String {
        let name = |event: &Event| serde_json::json!(event)["event"].as_str().unwrap().to_owned();
        let is_told = |event: &&Event| event.entry == id && !matches!(event.change, Change::Submitted(_));
        self.events().iter().filter(is_told).map(name).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn await_story(&self, id: EntryId, ending: &str) {
        eventually(&format!("entry {id} is {ending}"), || self.story(id).ends_with(ending).then_some(()));
    }
}
