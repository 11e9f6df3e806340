//! `arh loop`: gives a coding agent one turn after another, and submits what it leaves.

mod briefing;
mod command;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use arh_contract::OrHost;
use arh_harness::Tree;
use arh_harness::scratch::Scratch;
use arh_harness::tree::FOLDER;
use arh_ledger::api::{Content, SubmitRequest, Summary};
use arh_ledger::{EntryId, Error, Result, STATE_FOLDER, diff, workdir};
use serde::Serialize;

use crate::Workplace;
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
    /// `None` if it changed nothing, or if `error` is set.
    pub entry: Option<Summary>,
    pub error: Option<String>,
}

/// Whoever runs the loop.
pub trait Overseer {
    /// Called while the command runs. The work is ended if `work`'s argument ever gives true.
    fn guard<T>(&self, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T;
    fn turn_ended(&self, turn: &Turn);
}

impl Plan {
    /// Stops early only for what no later turn could mend, such as a command that cannot be started.
    pub fn run(&self, workplace: &Workplace, overseer: &impl Overseer) -> Result<Vec<Turn>> {
        let (mut turns, mut pause) = (Vec::new(), Duration::ZERO);
        for number in 1..=self.turns.unwrap_or(u64::MAX) {
            std::thread::sleep(pause.min(self.time_left()));
            if self.time_left().is_zero() {
                break;
            }
            let turn = self.take_turn(number, workplace, overseer)?;
            overseer.turn_ended(&turn);
            pause = match turn.entry {
                Some(_) => Duration::ZERO,
                None => (2 * pause).clamp(Duration::from_millis(250), LONGEST_PAUSE),
            };
            turns.push(turn);
        }
        Ok(turns)
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn take_turn(&self, number: u64, workplace: &Workplace, overseer: &impl Overseer) -> Result<Turn> {
        let scratch = Scratch::new().or_host("make a scratch folder")?;
        let (folder, challenge) = (scratch.path(), &workplace.challenge);
        let timeout = self.turn_timeout.min(self.time_left());
        let base = briefing::write(workplace, folder, timeout)?;
        let started = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let log =
            challenge.root.join(format!("{STATE_FOLDER}/loop/{started}-{}-{number}.log", std::process::id()));
        let launch = command::Launch { words: &self.command, folder, challenge, log: &log };
        let command = overseer.guard(|interrupted| launch.run(timeout.min(self.time_left()), interrupted))?;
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
        match self.submit(workplace, &request) {
            Ok(entry) => turn.entry = Some(entry),
            Err(error) => {
                let kept = turn.log.with_extension("diff");
                if let Content::Files(files) = request.content {
                    let left = Tree::new(files, u64::MAX).or_host("read the sources")?;
                    fs::write(&kept, diff::render(&base.tree, &left))
                        .or_host(format_args!("write {}", kept.display()))?;
                }
                let message =
                    format!("{error}\nThe change to entry {} is kept in {}", base.id, kept.display());
                if matches!(error, Error::Usage(_) | Error::Forbidden(_)) {
                    return Err(Error::Usage(message));
                }
                turn.error = Some(message);
            }
        }
        Ok(turn)
    }

    fn submit(&self, workplace: &Workplace, request: &SubmitRequest) -> Result<Summary> {
        loop {
            match workplace.desk.submit(request.clone()) {
                Err(Error::Quota { retry_after_s, .. }) if retry_after_s < self.time_left().as_secs() => {
                    std::thread::sleep(Duration::from_secs(retry_after_s));
                }
                submitted => return Ok(workplace.desk.wait(submitted?.summary.id, None)?.summary),
            }
        }
    }
}
