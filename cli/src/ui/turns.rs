//! The loop's turns and its report, for people.

use std::path::Path;
use std::time::Duration;

use arh_agents::unattended::{EntrysTurn, Overseer, Report, RunningTurn, Spent, Turn};
use arh_api::{Error, Summary};
use arh_contract::text::{commas, signed};
use indicatif::HumanDuration;
use jiff::Timestamp;

use super::interrupt::DelayedExit;
use super::{Ui, entry};

impl Overseer for Ui {
    fn guard<T>(&self, folder: &Path, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
        let exit = DelayedExit::new();
        let done = work(&|| {
            self.progress.show("the agent works", None);
            exit.is_due()
        });
        if exit.is_due() {
            self.note(&format!("The turn's work is kept in {}", folder.join("src").display()));
        }
        done
    }

    fn turn_ended(&self, number: u64, turn: Result<&Turn, &Error>) {
        self.note(&format!("turn {number}: {}", turn.map_or_else(Error::to_string, describe)));
    }

    fn combined(&self, entry: &Summary) {
        self.note(&verdict(entry));
    }

    fn remark(&self, remark: &str) {
        self.note(remark);
    }
}

fn describe(turn: &Turn) -> String {
    let mut outcomes: Vec<String> = turn.entries.iter().map(verdict).collect();
    let repeated = turn.entry.as_ref().filter(|_| turn.repeat);
    outcomes.extend(repeated.map(|entry| format!("it is a repeat of entry {}", entry.id)));
    outcomes.extend(turn.error.clone());
    if outcomes.is_empty() {
        outcomes.push(format!("it changed nothing; see {}", turn.log));
    }
    format!("the agent {}; {}", turn.command, outcomes.join("; "))
}

fn verdict(entry: &Summary) -> String {
    let mut text = format!("entry {} is {}", entry.id, entry.status);
    text.extend(entry.gain.map(|gain| format!(", gain {}", signed(gain))));
    match entry.follows {
        Some(id) => format!("{text}, as the follow-up of entry {id}"),
        None => format!("{text}: {}", entry.note.lines().next().unwrap_or_default()),
    }
}

pub fn report(report: &Report) -> String {
    let mut text = format!(
        "The loop ended after {}: {}.\nturns: {}, accepted: {}\n",
        span(report.seconds),
        report.stopped,
        commas(report.turns.len()),
        commas(report.gains.len())
    );
    if let Some(turn) = report.turns.last().filter(|_| report.command_always_failed()) {
        text += &format!("The command failed in every turn; see {}\n", turn.log);
    }
    if let Some((first, last)) =
        report.first_score.zip(report.status.incumbent.score).filter(|(first, last)| last < first)
    {
        let percent = 100.0 * (first - last) as f64 / first as f64;
        text += &format!("The score went from {} to {}, {percent:.1}% less.\n", commas(first), commas(last));
    }
    if !report.gains.is_empty() {
        text += &entry::entry_table(&report.gains);
    }
    text += &format!("Cost: {}", cost(report.spent));
    if report.spent.cost_usd.is_some() && report.turns_without_cost > 0 {
        text += &format!("; turns that reported no cost: {}", commas(report.turns_without_cost));
    }
    text += &format!("\n\n{}", entry::overview(&report.status));
    if report.status.best_peer.is_none() {
        text += "No peer has been measured yet; `arh compare` does that.\n";
    }
    text
}

pub fn running(turn: &RunningTurn) -> String {
    let seconds = Timestamp::now().duration_since(turn.started_at).as_secs_f64();
    let RunningTurn { number, agent, base, transcript, .. } = turn;
    format!("Turn {number} is running: {agent}, on entry {base}, for {}; see {transcript}\n", span(seconds))
}

pub fn of_entry(turn: &EntrysTurn) -> String {
    format!(
        "its turn took {}; cost: {}; transcript: {}\n",
        span(turn.seconds),
        cost(turn.spent),
        turn.transcript
    )
}

fn span(seconds: f64) -> HumanDuration {
    HumanDuration(Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

fn cost(spent: Spent) -> String {
    let mut text = spent.cost_usd.map_or("the agent reported no cost".into(), |cost| format!("${cost:.2}"));
    text.extend(spent.tokens.map(|tokens| format!(", {} tokens", commas(tokens))));
    text
}
