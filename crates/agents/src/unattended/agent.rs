//! One agent's turn, from its briefing to its verdicts.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use arh_api::{Error, Result, Sources, Status, Summary};
use arh_client::Session;
use arh_contract::OrHost;
use arh_contract::tree::FOLDER;
use arh_harness::scratch::Scratch;
use jiff::Timestamp;
use tempfile::TempDir;

use super::access::Access;
use super::briefing::Briefing;
use super::command::{Ending, Launch, Program};
use super::hand_in::HandIn;
use super::history::History;
use super::near_misses::NearMisses;
use super::notes::{self, Notes};
use super::plan::Plan;
use super::records::{EntrysTurn, Records, RunningTurn, Seat};
use super::report::{Overseer, Turn};
use super::schedule::Schedule;
use super::transcript;
use crate::instructions;
use crate::sessions::SessionCache;

/// Each costs a run.
const MOST_COMBINATIONS_IN_A_ROW: usize = 3;

/// What a loop's agents have in common.
pub struct Shared<'a, O> {
    pub plan: &'a Plan,
    pub program: Program,
    /// The owner's.
    pub sessions: &'a SessionCache,
    pub overseer: &'a O,
    pub schedule: Schedule<'a>,
    pub records: Records,
    pub near_misses: Mutex<NearMisses>,
}

pub struct Agent<'a, O> {
    pub shared: &'a Shared<'a, O>,
    seat: Seat,
    name: String,
    cache: Scratch,
}

/// A turn whose command has ended.
struct Work {
    turn: Turn,
    scratch: TempDir,
    start: Sources,
    /// No earlier entry is the turn's.
    first_entry: u64,
    note: String,
}

impl<'a, O: Overseer> Agent<'a, O> {
    pub fn new(shared: &'a Shared<'a, O>) -> Result<Self> {
        let seat = shared.records.take_seat()?;
        let name = match (arh_ledger::named_author(), shared.program.known_as()) {
            (Some(author), _) if seat.number == 1 && shared.plan.agents == 1 => author,
            (Some(author), _) => format!("{author}-{}", seat.number),
            (None, Some(preset)) => format!("{preset}-{}", seat.number),
            (None, None) => format!("agent-{}", seat.number),
        };
        Ok(Self { shared, seat, name, cache: Scratch::new().or_host("make the agent's cache")? })
    }

    pub fn take_turn(&self, number: u64) -> Result<Turn> {
        let notes = Notes::read(&self.shared.records.folder);
        let Work { mut turn, scratch, start, first_entry, note } = self.work(number, &notes)?;
        let keep_notes = |more| {
            if let Err(error) = notes.keep(scratch.path(), more) {
                self.remark(&format!("the notes of turn {number} are lost: {error}"));
            }
        };

        let mut full_note = note.clone();
        if turn.command != Ending::Finished {
            full_note += &format!("\n(the agent {})", turn.command);
        }
        let remarks = |remark: &str| self.remark(&format!("turn {number}: {remark}"));
        // The rules may have changed meanwhile.
        let submitted = self.access().and_then(|access| {
            let entry = self.hand_in(&access, &remarks).folder(scratch.path(), &start, &full_note)?;
            Ok((access, entry))
        });
        let is_undone = matches!(submitted, Ok((_, None))) && !note.is_empty();
        let idea = note.split_whitespace().collect::<Vec<_>>().join(" ");
        keep_notes(
            is_undone.then(|| format!("- {}, on entry {}, left no change: {idea}", self.name, start.id)),
        );

        // Until the history has the sources, this folder holds the only copy.
        let keep = |scratch: TempDir, cause: &str| {
            format!("{cause}\nThe turn's work is kept in {}", scratch.keep().join(FOLDER).display())
        };
        let (access, submitted) = match submitted {
            Ok(submitted) => submitted,
            Err(Error::Usage(cause) | Error::Forbidden(cause)) => {
                return Err(Error::Usage(keep(scratch, &cause)));
            }
            Err(error) => return Ok(Turn { error: Some(keep(scratch, &error.to_string())), ..turn }),
        };
        match &submitted {
            Some(refused) if refused.summary.status == Status::Refused => {
                turn.error = Some(keep(scratch, &refused.detail))
            }
            _ => drop(scratch),
        }

        let hand_in = self.hand_in(&access, &remarks);
        turn.repeat = submitted.as_ref().is_some_and(|entry| entry.repeat || entry.summary.id < first_entry);
        let new = submitted.as_ref().filter(|_| !turn.repeat);
        // On a server, other agents may have the same token.
        let author = self.shared.plan.server.is_none().then_some(&self.name[..]);
        let verdicts = hand_in.new_entries(first_entry, new, author).and_then(|entries| {
            turn.entries = entries;
            new.map(|entry| hand_in.verdict(entry.summary.id)).transpose()
        });
        match verdicts {
            Ok(verdict) => {
                let repeated = submitted.map(|entry| entry.summary);
                turn.entry = verdict.or(repeated).or(turn.entries.last().cloned());
            }
            Err(error) => turn.error = Some(error.to_string()),
        }
        self.link_entries(&turn);
        Ok(turn)
    }

    /// Tries the near misses together, and gives the entries that this made.
    pub fn combine(&self) -> Result<Vec<Summary>> {
        let access = self.access()?;
        let remarks = |remark: &str| self.remark(remark);
        let hand_in = self.hand_in(&access, &remarks);
        let mut entries = Vec::new();
        for _ in 0..MOST_COMBINATIONS_IN_A_ROW {
            let history = History::fetch(access.client())?;
            let Some(combination) = self.near_misses().combine(&history, access.client())? else { break };
            let submitted =
                hand_in.tree(&combination.tree, history.overview.incumbent.id, &combination.note)?;
            if !submitted.repeat {
                let new = hand_in.new_entries(submitted.summary.id, Some(&submitted), None)?;
                new.iter().for_each(|entry| self.shared.overseer.combined(entry));
                entries.extend(new);
            }
            let verdict = access.client().show(submitted.summary.id)?.summary;
            if !self.near_misses().learn(&combination, &verdict) {
                break;
            }
        }
        Ok(entries)
    }

    fn work(&self, number: u64, notes: &Notes) -> Result<Work> {
        let Shared { plan, program, schedule, records, overseer, .. } = self.shared;
        let owner = self.shared.sessions.with_current_rules()?;
        let access = self.access_beside(&owner)?;
        let history = History::fetch(access.client())?;
        let overview = &history.overview;
        // An agent's time is not spent on a challenge that could not judge it.
        let has_no_baseline = overview.to_beat.is_none() && !overview.incumbent.pending;
        if overview.rules_changed || has_no_baseline {
            return Err(Error::Usage("nothing can be judged as things stand; see `arh status`".into()));
        }
        let best = self.near_misses().best(&history);
        let best = best.filter(|miss| access.client().show(miss.entry.id).is_ok_and(|entry| entry.readable));
        let near_miss = if schedule.begins_at_near_miss(best.is_some()) { best } else { None };

        let mut scratch = tempfile::Builder::new();
        let scratch = scratch.prefix("arh-turn-").permissions(PermissionsExt::from_mode(0o700)).tempdir();
        let scratch = scratch.or_host("make a scratch folder")?;
        let folder = scratch.path();
        let tools = &Scratch::new().or_host("make a scratch folder")?;
        let challenge = &owner.challenge;
        let launch =
            Launch { plan, program, challenge, access: &access, folder, cache: self.cache.path(), tools };
        let timeout = || plan.turn_timeout.min(schedule.time_left());
        let briefing = Briefing {
            session: &access.session,
            history: &history,
            near_miss,
            program: &instructions::program(challenge, plan.default_program),
            notes: &notes.text,
            prompt: plan.prompt.as_deref(),
            timeout: timeout(),
            arh: &launch.arh(),
        };
        let start = briefing.write(folder)?;

        let started_at = Timestamp::now();
        let name = format!("{}-{}-{number}", started_at.strftime("%Y%m%d-%H%M%S"), std::process::id());
        let log = records.folder.join(name).with_extension(transcript::EXTENSION);
        transcript::remove_oldest(&records.folder);
        let transcript = log.display().to_string();
        let running =
            RunningTurn { number, agent: self.name.clone(), base: start.id, started_at, transcript };
        let _announced = records.announce(&self.seat, &running)?;
        let started = Instant::now();
        let (command, output) = overseer.guard(folder, |interrupted| {
            launch.run(&log, timeout(), &|| interrupted() || schedule.ends_running_turns())
        })?;

        // What a command printed as it failed may be anything, such as a key.
        let note = notes::of_turn(folder, if command == Ending::Finished { output.last_words() } else { "" });
        let turn = Turn {
            number,
            agent: running.agent,
            base: start.id,
            command,
            log: running.transcript,
            seconds: started.elapsed().as_secs_f64(),
            spent: output.spent,
            entry: None,
            repeat: false,
            entries: Vec::new(),
            error: None,
        };
        Ok(Work { turn, scratch, start, first_entry: overview.entries, note })
    }

    fn link_entries(&self, turn: &Turn) {
        let record = EntrysTurn { transcript: turn.log.clone(), seconds: turn.seconds, spent: turn.spent };
        for entry in &turn.entries {
            if let Err(error) = self.shared.records.link(entry, &record) {
                self.remark(&format!("entry {} is not linked to its transcript: {error}", entry.id));
            }
        }
    }

    fn access(&self) -> Result<Access> {
        self.access_beside(&*self.shared.sessions.with_current_rules()?)
    }

    fn access_beside(&self, owner: &Session) -> Result<Access> {
        Access::open(owner, self.shared.plan.server.as_ref(), &self.name)
    }

    fn hand_in<'h>(&'h self, access: &'h Access, remarks: &'h dyn Fn(&str)) -> HandIn<'h> {
        HandIn { access, schedule: &self.shared.schedule, overtime: self.shared.plan.turn_timeout, remarks }
    }

    fn near_misses(&self) -> MutexGuard<'_, NearMisses> {
        self.shared.near_misses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remark(&self, remark: &str) {
        self.shared.overseer.remark(remark);
    }
}
