//! What the gate does with the entry at the front of the queue.

use arh_contract::config::GateMode;
use arh_contract::text::commas;

use crate::entry::Entry;
use crate::event::Change;
use crate::frontier::{Placing, Point, Rival, place};
use crate::head::Head;
use crate::measurement::Measurement;
use crate::position::EntryId;
use crate::standing::Standing;
use crate::status::Status;
use crate::wording::Wording;

/// After this many failures of the host in a row the gate steps over an entry, so that one cannot stop the rest.
pub const MAX_ERRORS: u32 = 6;

/// What the rest of the history says about where an entry's code came from.
#[derive(Debug, Default)]
pub struct Origins {
    /// Its author's entries that are not public, and whose code it holds.
    pub private_sources: Vec<EntryId>,
    /// Only where the entry was run on held-out files.
    pub incumbents_public_score: Option<u64>,
    // The rest matters only for an entry that [`passes`].
    /// The entry that its audit should compare it with.
    pub audit_partner: EntryId,
    /// Earlier entries with the same sources or executables, oldest first.
    pub twins: Vec<Entry>,
    /// Held, rejected or revoked entries of whose changes it keeps a real part.
    pub kept_changes: Vec<Entry>,
}

/// Whether [`decide`] has anything to say yet.
pub fn is_decidable(head: &Head, entry: &Entry) -> bool {
    match &entry.measurement {
        // Without a baseline's score nothing compares, and only a new round mends an invalid one.
        Some(measured) if !entry.wants_work() => {
            measured.fault.is_some() || entry.is_baseline || head.standing.is_some()
        }
        _ => entry.errors >= MAX_ERRORS && !entry.is_baseline,
    }
}

/// The largest score that passes. When the gate is played again, an entry that has won need only be the best so far.
pub fn to_beat(standing: Standing, entry: &Entry) -> u64 {
    match entry.has_won() {
        true => standing.incumbent.saturating_sub(1),
        false => standing.to_beat(&entry.submission.gate),
    }
}

/// Whether `run` of the entry would be accepted now, unless it is held. False until the baseline is measured.
pub fn passes(head: &Head, entry: &Entry, run: &Measurement) -> bool {
    let Some((standing, score)) = head.standing.zip(run.score()) else { return false };
    match placing(head, entry, run) {
        Some(placing) => placing == Placing::Joins,
        None => score <= to_beat(standing, entry),
    }
}

/// How `run` of the entry stands against the frontier. `None` if there is none, or no score.
pub fn placing(head: &Head, entry: &Entry, run: &Measurement) -> Option<Placing> {
    let (standing, score) = head.standing.zip(run.score()).filter(|_| head.mode == GateMode::Frontier)?;
    let Some(timing) = run.timing.as_ref().filter(|timing| timing.baseline == head.baseline) else {
        return Some(Placing::Unclear);
    };
    let gate = &entry.submission.gate;
    let is_as_small =
        |point: &&Point| score > to_beat(Standing { incumbent: point.score, ..standing }, entry);
    let rival = head.frontier.points().iter().rfind(is_as_small);
    Some(place(timing, rival.map(|point| Rival::new(*point, gate, entry.has_won())), gate))
}

/// What the audit compares a run that joins the frontier with: the nearest point that is no slower, or else the fastest.
pub fn audit_partner(head: &Head, entry: &Entry, run: &Measurement) -> Option<Point> {
    let time_ppm = run.timing.as_ref().filter(|_| passes(head, entry, run))?.time()?;
    head.frontier.no_slower_than(time_ppm).or(head.frontier.points().last().copied())
}

/// The next event for an entry that [`is_decidable`]. `unit` is the score's, such as `bytes`.
pub fn decide(head: &Head, entry: &Entry, origins: &Origins, unit: &str) -> Change {
    let verdict = |status, reason, gain| Change::Decided {
        status,
        reason,
        gain,
        cause: None,
        private_sources: origins.private_sources.clone(),
    };
    let (Some(measured), false) = (&entry.measurement, entry.wants_work()) else {
        let (errors, id) = (entry.errors, entry.id);
        let reason = format!("the host failed {errors} times; submit it again, or `arh wait {id}`, to retry");
        return Change::ended(Status::Error, reason);
    };
    if let Some(fault) = &measured.fault {
        return verdict(Status::Invalid, fault.to_string(), None);
    }
    let (Some(standing), Some(score)) = (head.standing, measured.score()) else {
        return verdict(Status::Accepted, "the baseline of its round".into(), None);
    };

    let gain = standing.gain(score);
    let wording = Wording::new(measured, origins.incumbents_public_score, gain, head.incumbent, unit);
    let gate = &entry.submission.gate;
    match placing(head, entry, measured) {
        Some(Placing::Unclear) => return Change::FullRunWanted,
        Some(Placing::BeatenBy(rival)) => {
            let beside = Standing { incumbent: rival.point.score, ..standing };
            let reason = wording.of_beaten(rival, beside.gain(score), beside.least_gain(gate));
            return verdict(Status::NotImproved, reason, Some(gain));
        }
        None if !passes(head, entry, measured) => {
            return verdict(Status::NotImproved, wording.of_miss(standing.least_gain(gate)), Some(gain));
        }
        _ => {}
    }
    let difference = wording.of_winner();
    if !measured.is_full() {
        return Change::FullRunWanted;
    }
    if entry.approval.as_ref().is_some_and(|approval| approval.position == entry.position) {
        return verdict(Status::Accepted, format!("{difference}; approved by the owner"), Some(gain));
    }
    // Its base may have been accepted, or revoked, since its job ran. A verdict must not depend on such timing.
    if measured.audited_beside.is_some_and(|beside| beside != origins.audit_partner) {
        return Change::FullRunWanted;
    }

    let mut doubts = findings(measured);
    // What has won once is not held for a gain that only a revocation made large.
    if !entry.has_won() {
        let (k, most) = (entry.submission.gate.k, standing.most_gain(&entry.submission.gate));
        if gain > 0 && gain.unsigned_abs() > most {
            doubts.push(format!("that is over {k} steps ({} {unit})", commas(most)));
        }
        doubts.extend(uncleared_origin(entry, origins));
    }
    if entry.was_held && doubts.is_empty() {
        doubts.push("it was held before".into());
    }
    if doubts.is_empty() {
        return verdict(Status::Accepted, difference, Some(gain));
    }
    verdict(
        Status::Held,
        format!("{}; held for the owner because {}", wording.of_held(), doubts.join("; ")),
        Some(gain),
    )
}

fn findings(measured: &Measurement) -> Vec<String> {
    measured.new_findings.iter().flatten().map(|finding| format!("the audit found: {finding}")).collect()
}

/// Code that the owner has not cleared must not come in by another door: resent, rebuilt, or built upon.
fn uncleared_origin(entry: &Entry, origins: &Origins) -> Option<String> {
    // A copy that was thrown out casts no doubt on the author who had it first.
    let first_author =
        origins.twins.first().map_or(&entry.submission.author, |first| &first.submission.author);
    let is_doubted = |twin: &&Entry| twin.is_uncleared() && twin.submission.author == *first_author;
    if let Some(twin) = origins.twins.iter().find(is_doubted) {
        return Some(format!(
            "it is the same code as entry {}, which was held, rejected or revoked",
            twin.id
        ));
    }
    let kept = origins.kept_changes.first()?;
    let fate = if kept.is_banned() { kept.status } else { Status::Held };
    Some(format!("it keeps the change of entry {}, which was {fate}", kept.id))
}
