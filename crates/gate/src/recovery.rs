//! How the best surviving entry becomes the incumbent, after a revocation or its undoing.
//!
//! Each function takes the whole history's entries, in the order of their ids.

use std::cmp::Reverse;

use arh_contract::config::GateMode;

use crate::decision::{passes, placing};
use crate::entry::Entry;
use crate::event::Change;
use crate::frontier::Placing;
use crate::head::Head;
use crate::position::{EntryId, Position};
use crate::status::Status;

/// Of an earlier round, how many near misses whose decompressors never ran are measured again.
const MAX_UNVERIFIED_CARRIED: usize = 8;

#[derive(Debug, Default, PartialEq)]
pub struct Recovery {
    /// Events that play the current round's gate again from a point on.
    pub replay: Vec<(EntryId, Change)>,
    /// If the round's baseline is gone: the entry whose sources start another round.
    pub new_baseline: Option<EntryId>,
    /// Entries of earlier rounds that compete again in the current one, in this order.
    pub carried: Vec<EntryId>,
}

/// A round's baseline is usually an earlier entry again. This gives that entry, or else `id` itself.
pub fn original(entries: &[Entry], id: EntryId) -> &Entry {
    let mut entry = &entries[id as usize];
    while let Some(base) = entry.submission.base.map(|base| &entries[base as usize])
        && entry.is_baseline
        && base.submission.tree == entry.submission.tree
    {
        entry = base;
    }
    entry
}

/// `entries` are as the revocation left them. `taken` are those that it took out, as they were before.
pub fn after_revoking(head: &Head, entries: &[Entry], taken: &[Entry]) -> Recovery {
    if entries[head.baseline as usize].status == Status::Revoked {
        return restart(head, entries);
    }
    let incumbents = taken.iter().filter(|entry| entry.status == Status::Accepted);
    let from = in_round(incumbents, head.round).map(|entry| entry.position).min();
    Recovery { replay: replay(head, entries, from), ..Recovery::default() }
}

/// `entries` are as reinstating left them, and `returned` are those of them that came back.
pub fn after_reinstating(head: &Head, entries: &[Entry], returned: &[Entry]) -> Recovery {
    let judged = returned.iter().filter(|entry| entry.status.is_judged());
    let from = in_round(judged.clone(), head.round).map(|entry| entry.own_position).min();

    // A round that the owner started from other sources owes nothing to those before it.
    let is_fresh_start = |entry: &&Entry| {
        entry.is_baseline && entry.status != Status::Revoked && original(entries, entry.id).id == entry.id
    };
    let first_round = entries.iter().rfind(is_fresh_start).map_or(0, |entry| entry.submission.round);
    let earlier_incumbents = judged.filter(|entry| {
        entry.status == Status::Accepted && (first_round..head.round).contains(&entry.submission.round)
    });
    if head.mode == GateMode::Frontier {
        let carried = earlier_incumbents.filter(|entry| !entry.is_baseline).map(|entry| entry.id).collect();
        return Recovery { replay: replay(head, entries, from), new_baseline: None, carried };
    }
    let last =
        earlier_incumbents.max_by_key(|entry| gate_order(entry)).map(|entry| original(entries, entry.id));

    let mut recovery = Recovery { replay: replay(head, entries, from), ..Recovery::default() };
    match last {
        // It began a round, and can only do that again.
        Some(last) if last.status != Status::Accepted => {}
        Some(last) if last.is_baseline => {
            return Recovery {
                new_baseline: Some(last.id),
                carried: survivors(head, entries),
                replay: Vec::new(),
            };
        }
        Some(last) if last.submission.round < head.round => recovery.carried.push(last.id),
        _ => {}
    }
    recovery
}

fn gate_order(entry: &Entry) -> (u64, Position) {
    (entry.submission.round, entry.position)
}

fn in_round<'a>(entries: impl IntoIterator<Item = &'a Entry>, round: u64) -> impl Iterator<Item = &'a Entry> {
    entries.into_iter().filter(move |entry| entry.submission.round == round)
}

/// Puts back the incumbent or the frontier of the moment before `from`, and reopens each later decision that could now differ.
fn replay(head: &Head, entries: &[Entry], from: Option<Position>) -> Vec<(EntryId, Change)> {
    let (Some(from), Some(standing)) = (from, head.standing) else { return Vec::new() };
    let judged = in_round(entries, head.round).filter(|entry| entry.status.is_judged());
    let (before, later): (Vec<_>, Vec<_>) = judged.partition(|entry| entry.position < from);
    let mut restored = vec![&entries[head.baseline as usize]];
    restored
        .extend(before.into_iter().filter(|entry| entry.status == Status::Accepted && !entry.is_baseline));
    restored[1..].sort_by_key(|entry| entry.position);
    if head.mode == GateMode::Incumbent {
        restored.drain(..restored.len() - 1);
    }
    let mut then = head.clone();
    let mut events = Vec::new();
    for entry in restored {
        let score = entry.score().unwrap_or(standing.baseline);
        then.accept(entry, score);
        events.push((entry.id, Change::Restored { score }));
    }

    // The gate only gets harder, so what cannot pass now never will.
    let could_pass = |entry: &Entry| {
        let may = |run| passes(&then, entry, run) || placing(&then, entry, run) == Some(Placing::Unclear);
        entry.measurement.as_ref().is_some_and(may)
    };
    let could_differ = |entry: &&Entry| entry.status != Status::NotImproved || could_pass(entry);
    let reopen = |entry: &Entry| {
        let position = if entry.own_position >= from { entry.own_position } else { entry.position };
        (entry.id, Change::Reopened { position })
    };
    events.extend(later.into_iter().filter(could_differ).map(reopen));
    events
}

/// The round's baseline is gone. Scores compare only within a round, so the latest incumbent that is left starts
/// another, in which the best of those that lost to revoked entries compete again.
fn restart(head: &Head, entries: &[Entry]) -> Recovery {
    let incumbents = entries
        .iter()
        .filter(|entry| entry.status == Status::Accepted && entry.submission.round < head.round);
    let latest_and_smallest = |entry: &&Entry| (entry.submission.round, Reverse(entry.score()));
    let baseline = incumbents.max_by_key(latest_and_smallest).unwrap_or(&entries[0]);
    let earlier_rounds = baseline.submission.round..head.round;
    let mut carried: Vec<EntryId> =
        earlier_rounds.flat_map(|round| best_misses(entries, round, baseline)).collect();
    carried.extend(survivors(head, entries));
    Recovery { new_baseline: Some(baseline.id), carried, replay: Vec::new() }
}

/// The current round's entries that have been judged, in the gate's order.
fn survivors(head: &Head, entries: &[Entry]) -> Vec<EntryId> {
    let is_survivor = |entry: &&Entry| entry.status.is_judged() && !entry.pending && !entry.is_baseline;
    let mut survivors: Vec<&Entry> = in_round(entries, head.round).filter(is_survivor).collect();
    survivors.sort_by_key(|entry| entry.position);
    survivors.iter().map(|entry| entry.id).collect()
}

/// Best first, down to the first whose round trip is known to hold.
fn best_misses(entries: &[Entry], round: u64, baseline: &Entry) -> Vec<EntryId> {
    let to_beat = if baseline.submission.round == round { baseline.score() } else { None };
    let is_contender = |entry: &&Entry| {
        entry.status == Status::NotImproved && to_beat.is_none_or(|best| entry.score() < Some(best))
    };
    let mut misses: Vec<&Entry> = in_round(entries, round).filter(is_contender).collect();
    misses.sort_by_key(|entry| (entry.score(), entry.position));
    let unverified = misses.iter().take_while(|entry| !entry.ranks()).take(MAX_UNVERIFIED_CARRIED);
    let verified = misses.iter().find(|entry| entry.ranks());
    unverified.chain(verified).map(|entry| entry.id).collect()
}
