//! Runs the ledger's jobs on apalis: inside the server, or on any number of runners.
//!
//! The ledger is the truth. The queue only says who works on what, and is rebuilt from the ledger at any time.

mod dispatcher;
mod handler;
mod lane;
mod queue;
mod runner;
mod slot;

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use arh_contract::text::printable;

pub use dispatcher::dispatch;
pub use runner::run;

pub const DEFAULT_LEASE_S: u64 = 30;
/// A few heartbeats.
pub const SHORTEST_LEASE_S: u64 = 3;

/// The server's.
#[derive(Clone)]
pub struct Settings {
    /// The PostgreSQL database that the ledger is in, if it is not in `.arh/`.
    pub database_url: Option<String>,
    /// How many jobs the server runs itself. By default, as many as the machine holds, or none with PostgreSQL.
    pub jobs: Option<usize>,
    /// How long a runner may be silent before its jobs go to others.
    pub lease: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { database_url: None, jobs: None, lease: Duration::from_secs(DEFAULT_LEASE_S) }
    }
}

/// A log that nobody reads any more is no reason to stop.
fn say(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "arh: {}", printable(&message.to_string()));
}

/// Says a thing once, however often it comes up in a row.
#[derive(Default)]
struct Notice(Option<String>);

impl Notice {
    fn set(&mut self, message: Option<impl Display>) {
        let message = message.map(|message| message.to_string());
        if message != self.0 {
            message.iter().for_each(say);
            self.0 = message;
        }
    }
}
