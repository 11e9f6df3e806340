//! What the owner asks of a loop.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::presets::Preset;
use crate::instructions::DefaultProgram;

/// One run of `arh loop`.
pub struct Plan {
    /// With a preset, `command` is more arguments for its program.
    pub preset: Option<Preset>,
    pub command: Vec<OsString>,
    /// How many turns run at once.
    pub agents: u64,
    pub ends: Ends,
    pub turn_timeout: Duration,
    /// The owner's words to the agents, read anew for each turn.
    pub prompt: Option<PathBuf>,
    /// `None` leaves the agents unconfined.
    pub allowed: Option<Allowed>,
    /// `None` for the history in the challenge's folder.
    pub server: Option<Server>,
    /// For a challenge that has no PROGRAM.md.
    pub default_program: DefaultProgram,
}

/// The loop stops at the first of these.
pub struct Ends {
    /// Of all agents together.
    pub turns: Option<u64>,
    /// Turns that are under way then are ended, and what they left is submitted.
    pub deadline: Option<Instant>,
    /// The incumbent's score is at most this.
    pub score: Option<u64>,
    /// So many turns in a row gained nothing.
    pub patience: Option<u64>,
    pub cost_usd: Option<f64>,
}

/// Paths that the owner opens to a confined agent.
pub struct Allowed {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

/// Where an agent's verbs go.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    pub token: Option<String>,
}
