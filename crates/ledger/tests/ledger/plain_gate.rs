//! The default gate, written plainly. It knows every true result, takes no shortcut, and keeps no events.
//!
//! Only the order is taken from the history, which records it: each entry's round and places.

use std::collections::BTreeSet;

use arh_api::Status;
use arh_gate::{Entry, Position};

/// What an entry really is.
#[derive(Clone, Default)]
pub struct Truth {
    pub author: usize,
    pub base: usize,
    /// The entries whose ideas it holds, its own among them. Each idea is a file.
    pub ideas: BTreeSet<usize>,
    /// The same for two entries with the same executables.
    pub programs: usize,
    pub score: u64,
    pub decodes: bool,
    pub has_finding: bool,
}

pub struct PlainEntry {
    pub truth: Truth,
    /// A revocation leaves this as it was.
    verdict: Status,
    pub revoked_for: BTreeSet<usize>,
    /// The ideas that it was the first to have, once the owner has thrown it out.
    change: BTreeSet<usize>,
    /// For a round's baseline, the entry that it repeats; for a follow-up, the first that it follows. Otherwise itself.
    pub original: usize,
    place: (u64, Position),
    /// Where it was last judged: its own place, or its approval's.
    judged_at: Position,
    first_verdict: Option<Status>,
    was_held: bool,
    was_accepted: bool,
    approved: bool,
}

impl PlainEntry {
    pub fn status(&self) -> Status {
        if self.revoked_for.is_empty() { self.verdict } else { Status::Revoked }
    }

    pub fn has_won(&self) -> bool {
        self.first_verdict == Some(Status::Accepted) || (self.was_accepted && self.approved)
    }

    fn is_uncleared(&self) -> bool {
        let is_cleared = self.approved && !matches!(self.verdict, Status::Queued | Status::Held);
        matches!(self.status(), Status::Revoked | Status::Rejected) || (self.was_held && !is_cleared)
    }

    fn reopen(&mut self) {
        self.verdict = Status::Queued;
        self.was_held = self.first_verdict == Some(Status::Held);
    }
}

#[derive(Default)]
pub struct PlainGate {
    pub entries: Vec<PlainEntry>,
    pub baseline: usize,
}

impl PlainGate {
    pub fn submit(&mut self, truth: Truth) {
        self.entries.push(PlainEntry {
            truth,
            verdict: Status::Queued,
            revoked_for: BTreeSet::new(),
            change: BTreeSet::new(),
            original: self.entries.len(),
            place: (0, Position::default()),
            judged_at: Position::default(),
            first_verdict: None,
            was_held: false,
            was_accepted: false,
            approved: false,
        });
    }

    pub fn begin_round(&mut self, from: usize) {
        self.submit(Truth { base: from, ..self.entries[from].truth.clone() });
        self.baseline = self.entries.len() - 1;
        self.entries[self.baseline].original = self.entries[from].original;
    }

    pub fn end(&mut self, id: usize, status: Status) {
        self.entries[id].verdict = status;
    }

    pub fn approve(&mut self, id: usize) {
        self.entries[id].approved = true;
    }

    pub fn reject(&mut self, id: usize, recorded: &[Entry]) {
        self.find_change(id, recorded);
        self.end(id, Status::Rejected);
    }

    /// The entries before `root`, but for its author's that ended with no score.
    fn predecessors(&self, root: usize, recorded: &[Entry]) -> Vec<usize> {
        let is_draft = |id: usize| {
            let has_failed = recorded[id].first_verdict.is_none() && !recorded[id].is_baseline;
            has_failed && self.entries[id].truth.author == self.entries[root].truth.author
        };
        (0..root).filter(|id| !is_draft(*id)).collect()
    }

    fn find_change(&mut self, root: usize, recorded: &[Entry]) {
        let mut change = self.entries[root].truth.ideas.clone();
        for id in self.predecessors(root, recorded) {
            change = &change - &self.entries[id].truth.ideas;
        }
        self.entries[root].change = change;
    }

    pub fn revoke(&mut self, root: usize, recorded: &[Entry]) {
        self.find_change(root, recorded);
        let change = self.entries[root].change.clone();
        let measured = |id: usize| recorded[id].programs().is_some();
        let programs = self.entries[root].truth.programs;
        let is_twin = |id: usize, entry: &PlainEntry| {
            measured(root) && measured(id) && entry.truth.programs == programs
        };
        let is_copy = self.predecessors(root, recorded).into_iter().any(|id| is_twin(id, &self.entries[id]));
        let mut lost = Vec::new();
        for (id, entry) in self.entries.iter_mut().enumerate().skip(root) {
            if !entry.truth.ideas.is_disjoint(&change) || (is_twin(id, entry) && !is_copy) {
                if entry.status() == Status::Accepted {
                    lost.push((entry.place.0, entry.judged_at));
                }
                entry.revoked_for.insert(root);
            }
        }
        if self.entries[self.baseline].status() != Status::Revoked {
            self.replay_from_first_of(lost);
        }
    }

    pub fn reinstate(&mut self, root: usize) {
        let mut returned = Vec::new();
        for entry in &mut self.entries {
            if entry.revoked_for.remove(&root) && entry.status().is_judged() {
                returned.push(entry.place);
            }
        }
        self.replay_from_first_of(returned);
    }

    fn replay_from_first_of(&mut self, places: Vec<(u64, Position)>) {
        let round = self.round();
        let Some((_, from)) = places.into_iter().filter(|place| place.0 == round).min() else { return };
        let later = |entry: &&mut PlainEntry| {
            entry.place.0 == round && entry.judged_at >= from && entry.status().is_judged()
        };
        for entry in self.entries.iter_mut().filter(later) {
            match entry.place.1 >= from {
                true => entry.reopen(),
                false => entry.verdict = Status::Held,
            }
        }
    }

    /// Judges all that waits, in the order that `recorded` gives.
    pub fn play(&mut self, recorded: &[Entry]) {
        let mut turns = Vec::new();
        for (id, (entry, recorded)) in self.entries.iter_mut().zip(recorded).enumerate() {
            let place = (recorded.submission.round, recorded.own_position);
            if entry.place.0 != 0 && entry.place != place {
                entry.reopen();
            }
            entry.place = place;
            let approval = recorded.approval.as_ref().map(|approval| approval.position);
            turns.push((place, id, approval == Some(place.1)));
            turns.extend(approval.filter(|at| *at > place.1).map(|at| ((place.0, at), id, true)));
        }
        turns.sort();
        for ((round, position), id, is_approved) in turns {
            let waits_as = if position.approval == 0 { Status::Queued } else { Status::Held };
            if round == self.round() && self.entries[id].status() == waits_as {
                let verdict = self.judge(id, is_approved, recorded);
                let entry = &mut self.entries[id];
                entry.verdict = verdict;
                entry.judged_at = position;
                entry.first_verdict.get_or_insert(verdict);
                entry.was_held |= verdict == Status::Held;
                entry.was_accepted |= verdict == Status::Accepted;
            }
        }
    }

    fn round(&self) -> u64 {
        self.entries[self.baseline].place.0
    }

    pub fn incumbent(&self) -> usize {
        let is_accepted = |id: &usize| {
            self.entries[*id].place.0 == self.round() && self.entries[*id].status() == Status::Accepted
        };
        (0..self.entries.len())
            .filter(is_accepted)
            .max_by_key(|id| self.entries[*id].judged_at)
            .unwrap_or(self.baseline)
    }

    /// The gain over the incumbent and the size of a step, in thousandths.
    pub fn gain_and_step(&self, id: usize) -> (i64, i64) {
        let score = |id: usize| self.entries[id].truth.score as i64;
        let incumbent = score(self.incumbent());
        (1000 * (incumbent - score(id)), (5 * incumbent).max(score(self.baseline)))
    }

    fn judge(&self, id: usize, is_approved: bool, recorded: &[Entry]) -> Status {
        if id == self.baseline {
            return Status::Accepted;
        }
        let entry = &self.entries[id];
        let (gain, step) = self.gain_and_step(id);
        let passes = if entry.has_won() { gain > 0 } else { 100 * gain >= 105 * step };
        let is_doubted = !entry.has_won()
            && (gain > 20 * step || self.has_doubted_twin(id, recorded) || self.keeps_doubted_idea(id));
        if !entry.truth.decodes {
            Status::Invalid
        } else if !passes {
            Status::NotImproved
        } else if !is_approved && (entry.truth.has_finding || entry.was_held || is_doubted) {
            Status::Held
        } else {
            Status::Accepted
        }
    }

    fn has_doubted_twin(&self, id: usize, recorded: &[Entry]) -> bool {
        let truth = &self.entries[id].truth;
        let is_twin = |other: &usize| {
            recorded[*other].programs().is_some() && self.entries[*other].truth.programs == truth.programs
        };
        let twins: Vec<&PlainEntry> = (0..id).filter(is_twin).map(|other| &self.entries[other]).collect();
        twins.iter().any(|twin| twin.is_uncleared() && twin.truth.author == twins[0].truth.author)
    }

    fn keeps_doubted_idea(&self, id: usize) -> bool {
        let ideas = |id: usize| &self.entries[id].truth.ideas;
        let is_banned = |other: &usize| {
            self.entries[*other].revoked_for.contains(other)
                || self.entries[*other].status() == Status::Rejected
        };
        let mut doubted: Vec<BTreeSet<usize>> = (0..self.entries.len())
            .filter(is_banned)
            .map(|other| self.entries[other].change.clone())
            .collect();

        let mut line = vec![self.entries[id].truth.base];
        while let Some(&last) = line.last()
            && self.entries[last].status() != Status::Accepted
        {
            line.push(self.entries[last].truth.base);
        }
        let trusted = ideas(line[line.len() - 1]);
        let is_held = |base: &&usize| {
            self.entries[**base].is_uncleared() && self.entries[**base].status() != Status::Revoked
        };
        doubted.extend(line.iter().filter(is_held).map(|base| ideas(*base) - trusted));
        doubted
            .iter()
            .any(|change| !change.is_disjoint(ideas(id)) && change.is_disjoint(ideas(self.incumbent())))
    }
}
