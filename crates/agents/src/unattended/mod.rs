//! `arh loop`: gives a coding agent one turn after another, and submits what it leaves.

mod briefing;
mod command;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use arh_api::{Content, EntryId, EntryView, Error, Result, Status, SubmitRequest, Summary};
use arh_client::workdir;
use arh_contract::OrHost;
use arh_contract::tree::FOLDER;
use arh_ledger::STATE_FOLDER;
use serde::Serialize;

use crate::Office;

pub use command::{CHALLENGE_VARIABLE, Ending, SOURCES_VARIABLE};

/// A command that fails at once, again and again, is tried ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub struct Plan {
    pub command: Vec<OsString>,
    pub turns: Option<u64>,
    /// A turn that is under way then is ended, and what it left is submitted.
    pub deadline: Option<Instant>,
    pub turn_timeout: Duration,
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
    pub fn run(&self, office: &Office, overseer: &impl Overseer) -> Result<Vec<Turn>> {
        let (mut turns, mut pause, mut newest) = (Vec::new(), Duration::ZERO, 0);
        for number in 1..=self.turns.unwrap_or(u64::MAX) {
            std::thread::sleep(pause.min(self.time_left()));
            if self.time_left().is_zero() {
                break;
            }
            let turn = match self.take_turn(number, office, overseer) {
                Err(error @ (Error::Usage(_) | Error::Forbidden(_))) => return Err(error),
                turn => turn,
            };
            overseer.turn_ended(number, turn.as_ref());
            pause = (2 * pause).clamp(Duration::from_millis(250), LONGEST_PAUSE);
            let entry = turn.as_ref().ok().and_then(|turn| turn.entry.as_ref());
            if let Some(entry) = entry.filter(|entry| entry.id > newest && entry.status != Status::Refused) {
                (pause, newest) = (Duration::ZERO, entry.id);
            }
            turns.extend(turn);
        }
        Ok(turns)
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn take_turn(&self, number: u64, office: &Office, overseer: &impl Overseer) -> Result<Turn> {
        let workplace = office.workplace()?;
        let scratch =
            tempfile::Builder::new().prefix("arh-turn-").tempdir().or_host("make a scratch folder")?;
        let (folder, challenge) = (scratch.path(), &workplace.challenge);
        let timeout = self.turn_timeout.min(self.time_left());
        let base = briefing::write(&workplace, folder, timeout)?;
        let started = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let log =
            challenge.root.join(format!("{STATE_FOLDER}/loop/{started}-{}-{number}.log", std::process::id()));
        let launch = command::Launch { words: &self.command, folder, challenge, log: &log };
        let command =
            overseer.guard(folder, |interrupted| launch.run(timeout.min(self.time_left()), interrupted))?;
        let mut turn = Turn { number, base: base.id, command, log, entry: None, error: None };

        let sources = folder.join(FOLDER);
        let content = workdir::content(&sources, challenge.config.submission.max_tree_bytes)
            .unwrap_or_else(|error| Content::Unreadable(error.to_string()));
        if matches!(&content, Content::Files(files) if files == base.tree.files()) {
            return Ok(turn);
        }
        let recorded = workdir::recorded_base(&sources).ok().flatten();
        let request =
            SubmitRequest { content, note: briefing::note(folder, &turn), base: recorded.or(Some(base.id)) };
        // Until the history has the sources, this folder holds the only copy.
        let kept = |cause: &str| format!("{cause}\nThe turn's work is kept in {}", sources.display());
        match self.submit(office, &request) {
            Ok(entry) if entry.summary.status != Status::Refused => {
                drop(scratch);
                // A server without runners must not keep the loop for ever.
                let patience = self.deadline.map(|_| self.time_left() + self.turn_timeout);
                turn.entry = Some(office.workplace()?.client.wait(entry.summary.id, patience)?.summary);
                return Ok(turn);
            }
            Ok(refused) => (turn.error, turn.entry) = (Some(kept(&refused.detail)), Some(refused.summary)),
            Err(Error::Usage(cause) | Error::Forbidden(cause)) => {
                let _ = scratch.keep();
                return Err(Error::Usage(kept(&cause)));
            }
            Err(error) => turn.error = Some(kept(&error.to_string())),
        }
        let _ = scratch.keep();
        Ok(turn)
    }

    fn submit(&self, office: &Office, request: &SubmitRequest) -> Result<EntryView> {
        loop {
            match office.workplace()?.client.submit(request.clone()) {
                Err(Error::Quota { retry_after_s, .. }) if retry_after_s < self.time_left().as_secs() => {
                    std::thread::sleep(Duration::from_secs(retry_after_s));
                }
                submitted => return submitted,
            }
        }
    }
}
