//! `arh loop`: gives a coding agent one turn after another, and submits what it leaves.

mod briefing;
mod command;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use arh_api::{Content, EntryId, EntryView, Error, Result, Sources, Status, Summary};
use arh_client::{Change, Folder, Origin, Parent, Session};
use arh_contract::tree::FOLDER;
use arh_contract::{OrHost, Tree};
use arh_ledger::STATE_FOLDER;
use serde::Serialize;
use tempfile::TempDir;

use crate::SessionCache;
use crate::instructions::DefaultProgram;

pub use command::{CHALLENGE_VARIABLE, Ending};

/// A command that fails at once, again and again, is tried ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Plan {
    pub command: Vec<OsString>,
    pub turns: Option<u64>,
    /// A turn that is under way then is ended, and what it left is submitted.
    pub deadline: Option<Instant>,
    pub turn_timeout: Duration,
    /// For a challenge that has no PROGRAM.md.
    pub default_program: DefaultProgram,
}

#[derive(Debug, Serialize)]
pub struct Turn {
    pub number: u64,
    pub base: EntryId,
    pub command: Ending,
    /// What the command printed.
    pub log: PathBuf,
    pub entry: Option<Summary>,
    /// Why its change is not in the history, and where it is kept.
    pub error: Option<String>,
}

/// Whoever runs the loop.
pub trait Overseer {
    /// Does `work`, in which the command runs in `folder`. The command is ended if `work`'s argument gives true.
    fn guard<T>(&self, folder: &Path, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T;
    fn turn_ended(&self, number: u64, turn: Result<&Turn, &Error>);
}

impl Plan {
    /// Stops early only for what no later turn could mend, such as a command that cannot be started.
    pub fn run(&self, sessions: &SessionCache, overseer: &impl Overseer) -> Result<Vec<Turn>> {
        let mut turns = Vec::new();
        let mut pause = Duration::ZERO;
        let mut newest = 0;
        for number in 1..=self.turns.unwrap_or(u64::MAX) {
            std::thread::sleep(pause.min(self.time_left()));
            if self.time_left().is_zero() {
                break;
            }
            let turn = match self.take_turn(number, sessions, overseer) {
                Err(error @ (Error::Usage(_) | Error::Forbidden(_))) => return Err(error),
                turn => turn,
            };
            overseer.turn_ended(number, turn.as_ref());
            pause = (2 * pause).clamp(Duration::from_millis(250), LONGEST_PAUSE);
            let entry = turn.as_ref().ok().and_then(|turn| turn.entry.as_ref());
            if let Some(entry) = entry.filter(|entry| entry.id > newest && entry.status != Status::Refused) {
                pause = Duration::ZERO;
                newest = entry.id;
            }
            turns.extend(turn);
        }
        Ok(turns)
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn take_turn(&self, number: u64, sessions: &SessionCache, overseer: &impl Overseer) -> Result<Turn> {
        let session = sessions.with_current_rules()?;
        let challenge = &session.challenge;
        let scratch =
            tempfile::Builder::new().prefix("arh-turn-").tempdir().or_host("make a scratch folder")?;
        let folder = scratch.path();
        let timeout = self.turn_timeout.min(self.time_left());
        let start = briefing::write(&session, self.default_program, folder, timeout)?;
        let started = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let log =
            challenge.root.join(format!("{STATE_FOLDER}/loop/{started}-{}-{number}.log", std::process::id()));
        let launch = command::Launch { words: &self.command, folder, challenge, log: &log };
        let command =
            overseer.guard(folder, |interrupted| launch.run(timeout.min(self.time_left()), interrupted))?;
        let mut turn = Turn { number, base: start.id, command, log, entry: None, error: None };

        // Until the history has the sources, this folder holds the only copy.
        let keep = |scratch: TempDir, cause: &str| {
            format!("{cause}\nThe turn's work is kept in {}", scratch.keep().join(FOLDER).display())
        };
        match self.hand_in(sessions, folder, &start, &turn) {
            Ok(None) => {}
            Ok(Some(refused)) if refused.summary.status == Status::Refused => {
                turn.error = Some(keep(scratch, &refused.detail));
                turn.entry = Some(refused.summary);
            }
            Ok(Some(submitted)) => {
                drop(scratch);
                // A server without runners must not keep the loop for ever.
                let patience = self.deadline.map(|_| self.time_left() + self.turn_timeout);
                turn.entry = Some(sessions.get()?.verdict(&submitted, patience)?.summary);
            }
            Err(Error::Usage(cause) | Error::Forbidden(cause)) => {
                return Err(Error::Usage(keep(scratch, &cause)));
            }
            Err(error) => turn.error = Some(keep(scratch, &error.to_string())),
        }
        Ok(turn)
    }

    /// The entry that holds the turn's work, if there is any.
    fn hand_in(
        &self,
        sessions: &SessionCache,
        scratch: &Path,
        start: &Sources,
        turn: &Turn,
    ) -> Result<Option<EntryView>> {
        let session = sessions.with_current_rules()?;
        let folder = Folder::new(scratch.join(FOLDER));
        // The agent may have submitted, rebased, or damaged the record of the parent.
        let parent = folder.parent().unwrap_or_default();
        let base = if parent.is_some() { None } else { Some(start.id) };
        let content = match session.challenge.load_tree(&folder.path) {
            Ok(tree) => {
                if let Some(entry) = already_submitted(&session, parent, &tree)? {
                    return Ok(Some(entry));
                }
                if tree == start.tree {
                    return Ok(None);
                }
                Content::Files(tree.into_files())
            }
            Err(error) => Content::Unreadable(error.to_string()),
        };
        let mut note = briefing::note(scratch, &turn.log);
        if turn.command != Ending::Finished {
            note += &format!("\n(the agent {})", turn.command);
        }
        self.submit(sessions, &Change { content, folder, base }, &note).map(Some)
    }

    /// Waits out a quota, if there is time.
    fn submit(&self, sessions: &SessionCache, change: &Change, note: &str) -> Result<EntryView> {
        loop {
            // Remarks are advice on a folder that is about to go.
            match sessions.get()?.submit(change, note, &|_| {}) {
                Err(Error::Quota { retry_after_s, .. }) if retry_after_s < self.time_left().as_secs() => {
                    std::thread::sleep(Duration::from_secs(retry_after_s));
                }
                submitted => return submitted,
            }
        }
    }
}

/// The entry that the agent itself made of `tree`.
fn already_submitted(session: &Session, parent: Option<Parent>, tree: &Tree) -> Result<Option<EntryView>> {
    match parent {
        Some(parent)
            if parent.origin == Origin::Submit && parent.tree_sha256 == Some(tree.listing().name) =>
        {
            parent.find(&*session.client)
        }
        _ => Ok(None),
    }
}
