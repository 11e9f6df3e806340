//! What a loop tells of its turns, as they end and at its own end.

use std::path::Path;

use arh_api::{EntryId, Error, Overview, Status, Summary};
use serde::Serialize;

use super::command::Ending;
use super::output::Spent;
use super::schedule::Reason;

/// One run of the agent's command, and what came of it.
#[derive(Debug, Serialize)]
pub struct Turn {
    pub number: u64,
    pub agent: String,
    pub base: EntryId,
    pub command: Ending,
    /// The path of what the command printed.
    pub log: String,
    pub seconds: f64,
    #[serde(flatten)]
    pub spent: Spent,
    /// The entry that holds what it left, or that one's follow-up.
    pub entry: Option<Summary>,
    /// That entry is an earlier one with the same sources.
    pub repeat: bool,
    /// All that it added to the history, oldest first.
    pub entries: Vec<Summary>,
    /// Why its change is not in the history, and where it is kept.
    pub error: Option<String>,
}

/// The whole loop.
#[derive(Debug, Serialize)]
pub struct Report {
    pub stopped: Reason,
    pub seconds: f64,
    pub turns: Vec<Turn>,
    /// Turns that the host failed, which are not among `turns`.
    pub errors: u64,
    /// The entries that tried near misses together.
    pub combinations: Vec<Summary>,
    /// The incumbent's score when the loop began.
    pub first_score: Option<u64>,
    /// The loop's entries that were accepted, oldest first.
    pub gains: Vec<Summary>,
    /// By the turns that said so.
    #[serde(flatten)]
    pub spent: Spent,
    pub turns_without_cost: usize,
    pub status: Overview,
}

impl Report {
    /// A verdict on what the command left is no failure of the command.
    pub fn command_always_failed(&self) -> bool {
        !self.turns.is_empty() && self.turns.iter().all(|turn| turn.command == Ending::Failed)
    }
}

pub fn any_accepted(entries: &[Summary]) -> bool {
    entries.iter().any(|entry| entry.status == Status::Accepted)
}

/// Whoever runs the loop.
pub trait Overseer: Sync {
    /// Does `work`, in which the command runs in `folder`. The command is ended if `work`'s argument gives true.
    fn guard<T>(&self, folder: &Path, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T;
    fn turn_ended(&self, number: u64, turn: Result<&Turn, &Error>);
    fn combined(&self, entry: &Summary);
    fn remark(&self, remark: &str);
}
