//! The standings: every author's rank, best entry and credit, for each round and in all.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::credit::Credits;
use crate::entry::{Entry, RoundResult};
use crate::frontier::Point;
use crate::position::EntryId;
use crate::status::Status;

/// Who has earned what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Standings {
    /// Whether the closing time has passed. Later entries and rounds do not count.
    pub closed: bool,
    /// How many entries that count still wait for the gate or the owner.
    pub undecided: u64,
    /// All rounds together.
    pub authors: Vec<AuthorStanding>,
    /// Oldest first.
    pub rounds: Vec<RoundStandings>,
}

impl Standings {
    /// After the close, a sentence on whether they can still change.
    pub fn finality(&self) -> Option<String> {
        self.closed.then(|| match self.undecided {
            0 => "The contest has closed. Only a revocation, or undoing one, can change these.".into(),
            count => format!("The contest has closed. Entries that are yet to be decided: {count}."),
        })
    }
}

/// One round's ranking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RoundStandings {
    pub round: u64,
    pub authors: Vec<AuthorStanding>,
}

/// One row of a ranking.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuthorStanding {
    /// By credit. Equal credit is an equal rank.
    pub rank: u64,
    pub author: String,
    /// About 1 for each percent of size that was gained.
    pub credit: f64,
    /// Their smallest that counts, in the latest round in which they have one.
    pub best_entry: Option<EntryId>,
    pub best_score: Option<u64>,
    pub accepted: u64,
    pub entries: u64,
}

/// The little that the standings need of an entry, so that a long history fits in memory.
pub struct Contribution {
    author: String,
    base: Option<EntryId>,
    submitted_at: Timestamp,
    is_baseline: bool,
    is_undecided: bool,
    /// The round in which it was sent, or else the first in which it has a result.
    first_round: u64,
    /// None of them counts if it is revoked.
    results: Vec<RoundResult>,
}

impl From<Entry> for Contribution {
    fn from(entry: Entry) -> Self {
        let mut results = entry.earlier_results.clone();
        results.extend(entry.result());
        let first_round = results.first().map_or(entry.submission.round, |result| result.round);
        if matches!(entry.status, Status::Revoked | Status::Rejected) {
            results.clear();
        }
        Self {
            is_undecided: entry.pending || entry.status == Status::Held,
            author: entry.submission.author,
            base: entry.submission.base,
            submitted_at: entry.submitted_at,
            is_baseline: entry.is_baseline,
            first_round,
            results,
        }
    }
}

type Rows<'a> = BTreeMap<&'a str, AuthorStanding>;

/// `entries` are the whole history's, in the order of their ids. `closed_at` is a closing time that has passed.
pub fn standings(entries: &[Contribution], closed_at: Option<Timestamp>) -> Standings {
    let in_time = entries.iter().take_while(|entry| closed_at.is_none_or(|close| entry.submitted_at < close));
    let entries = &entries[..in_time.count()];
    let last_round = entries.iter().filter(|entry| entry.is_baseline).map(|entry| entry.first_round).max();

    let mut rounds = Vec::new();
    let mut overall = Rows::new();
    let mut credited = HashSet::new();
    for round in 1..=last_round.unwrap_or(0) {
        let rows = round_rows(entries, round, &mut credited);
        for (author, row) in &rows {
            let total = overall.entry(author).or_default();
            total.credit += row.credit;
            total.accepted += row.accepted;
            total.entries += row.entries;
            total.best_entry = row.best_entry.or(total.best_entry);
            total.best_score = row.best_score.or(total.best_score);
        }
        rounds.push(RoundStandings { round, authors: ranked(rows) });
    }
    let undecided = entries.iter().filter(|entry| entry.is_undecided && !entry.is_baseline).count() as u64;
    Standings { closed: closed_at.is_some(), undecided, authors: ranked(overall), rounds }
}

/// `credited` are the entries that have had their credit. One that is carried into a later round earns none again.
fn round_rows<'a>(entries: &'a [Contribution], round: u64, credited: &mut HashSet<EntryId>) -> Rows<'a> {
    let mut rows = Rows::new();
    let mut accepted: Vec<&RoundResult> = Vec::new();
    for entry in entries {
        let result = entry.result_in(round);
        accepted.extend(result.filter(|result| result.is_accepted));
        if entry.is_baseline || (entry.first_round != round && result.is_none()) {
            continue;
        }
        let row = rows.entry(&entry.author).or_default();
        row.entries += u64::from(entry.first_round == round);
        if let Some(RoundResult { point, is_shown: true, .. }) = result
            && row.best_score.is_none_or(|best| point.score < best)
        {
            row.best_entry = Some(point.id);
            row.best_score = Some(point.score);
        }
    }

    accepted.sort_by_key(|result| (!credited.contains(&result.point.id), result.position));
    let is_baseline = |result: &&RoundResult| entries[result.point.id as usize].is_baseline;
    let (baseline, gains): (Vec<&RoundResult>, Vec<_>) = accepted.into_iter().partition(is_baseline);
    // A round whose baseline was revoked is void. Its entries competed again in the next.
    let Some(baseline) = baseline.first() else { return rows };
    let mut credits = Credits::new(baseline.point);
    for gain @ &RoundResult { point, .. } in gains {
        if !credited.insert(point.id) {
            credits.add(point);
            continue;
        }
        for step in near_misses_before(entries, gain).into_iter().chain([point]) {
            rows.entry(&entries[step.id as usize].author).or_default().credit += credits.add(step);
        }
        rows.entry(&entries[point.id as usize].author).or_default().accepted += 1;
    }
    rows
}

/// Those that `gain` was built from, oldest first. Each counts only as far as `gain` kept what it had reached.
fn near_misses_before(entries: &[Contribution], gain: &RoundResult) -> Vec<Point> {
    let base_of = |entry: &&Contribution| entry.base.map(|base| &entries[base as usize]);
    let has_not_won = |entry: &&Contribution| !entry.results.iter().any(|result| result.is_accepted);
    let line = std::iter::successors(Some(&entries[gain.point.id as usize]), base_of)
        .skip(1)
        .take_while(has_not_won);
    let within_gain = |miss: &RoundResult| {
        let point = as_far_as_shown(miss, gain);
        Point {
            score: point.score.max(gain.point.score),
            time_ppm: point.time_ppm.max(gain.point.time_ppm),
            ..point
        }
    };
    let mut misses: Vec<Point> =
        line.filter_map(|entry| entry.result_in(gain.round)).map(within_gain).collect();
    misses.reverse();
    misses
}

/// Credit must not give a miss's held-out figures away, so they are estimated from its public ones and the gain's.
fn as_far_as_shown(miss: &RoundResult, gain: &RoundResult) -> Point {
    let (Some((miss_score, miss_s)), Some((gain_score, gain_s))) = (miss.public, gain.public) else {
        return miss.point;
    };
    let scaled = |figure: u64, ratio: f64| (figure as f64 * ratio).round() as u64;
    Point {
        id: miss.point.id,
        score: scaled(gain.point.score, miss_score as f64 / gain_score.max(1) as f64),
        time_ppm: scaled(gain.point.time_ppm, miss_s / gain_s.max(1e-6)),
    }
}

impl Contribution {
    fn result_in(&self, round: u64) -> Option<&RoundResult> {
        self.results.iter().find(|result| result.round == round)
    }
}

fn ranked(rows: Rows) -> Vec<AuthorStanding> {
    // Hosts' logarithms may differ in their last bits, which must not break a tie.
    let finished = |(author, row): (&str, AuthorStanding)| AuthorStanding {
        author: author.into(),
        credit: (row.credit * 1e6).round() / 1e6,
        ..row
    };
    let mut rows: Vec<AuthorStanding> = rows.into_iter().map(finished).collect();
    rows.sort_by_key(|row| row.best_score.unwrap_or(u64::MAX));
    rows.sort_by(|one, other| other.credit.total_cmp(&one.credit));
    for index in 0..rows.len() {
        rows[index].rank = 1 + rows.partition_point(|row| row.credit > rows[index].credit) as u64;
    }
    rows
}
