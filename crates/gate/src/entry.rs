use std::collections::BTreeSet;

use arh_contract::HostError;
use arh_contract::config::GateMode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::{Change, Event, Submission};
use crate::frontier::Point;
use crate::measurement::Measurement;
use crate::position::{EntryId, Position};
use crate::settings::SettingsChange;
use crate::status::Status;
use crate::timing::BASELINE_TIME;

/// The owner's approval of a held entry, or sign-off of an accepted one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub by: String,
    pub reason: String,
    /// Where in the gate's order it counts.
    pub position: Position,
}

/// A gain or a near miss in one round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoundResult {
    pub round: u64,
    pub position: Position,
    /// Its time is 0 where time does not count.
    pub point: Point,
    /// If `point` is of held-out files: the score and the CPU seconds on the public ones.
    pub public: Option<(u64, f64)>,
    pub is_accepted: bool,
    /// Whether it may stand as its author's best.
    pub is_shown: bool,
}

/// What a revocation replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Verdict {
    status: Status,
    reason: String,
    gain: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    pub submission: Submission,
    pub submitted_at: Timestamp,
    pub is_baseline: bool,
    pub status: Status,
    /// Why it has that status.
    pub reason: String,
    /// The gate has yet to come to `position`.
    pub pending: bool,
    /// The place that it was given in the queue.
    pub own_position: Position,
    /// Where it waits, or where it was last decided: its own place, or that of its approval.
    pub position: Position,
    pub started_at: Option<Timestamp>,
    pub decided_at: Option<Timestamp>,
    pub measurement: Option<Measurement>,
    /// The round trip of a job that has not finished its audit.
    pub verified_run: Option<Measurement>,
    pub full_run_wanted: bool,
    /// How many of its jobs in a row did not finish, and the latest's cause and time.
    pub errors: u32,
    pub error: Option<HostError>,
    pub errored_at: Option<Timestamp>,
    /// Over the incumbent of the moment when it was decided.
    pub gain: Option<i64>,
    /// The first time that its score was judged. Playing the gate again does not change this.
    pub first_verdict: Option<Status>,
    pub was_held: bool,
    pub was_accepted: bool,
    /// The hash of each decompressor with which it was accepted. Archives that name one may be anywhere.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted_decompressors: BTreeSet<String>,
    pub approval: Option<Review>,
    /// A verdict has opened its sources to all, unless they hold another entry's that are private.
    pub published: bool,
    pub private_sources: Vec<EntryId>,
    /// The entries for whose changes it is revoked.
    pub revoked_for: Vec<EntryId>,
    before_revocation: Option<Verdict>,
    /// The entry that holds its change merged with the incumbent that it was judged against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<EntryId>,
    /// In the rounds that it was carried out of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier_results: Vec<RoundResult>,
    /// Those that came after it, and before the next entry.
    pub settings_changes: Vec<SettingsChange>,
}

impl Entry {
    /// The entry after `event`. `None` only if the history does not begin an entry with its submission.
    pub fn fold(before: Option<Self>, event: &Event) -> Option<Self> {
        let mut entry = match &event.change {
            Change::Submitted(submission) => Self::new(event, submission),
            _ => before?,
        };
        entry.apply(event);
        Some(entry)
    }

    fn new(event: &Event, submission: &Submission) -> Self {
        let position = queued_at(event, submission.turn);
        Self {
            id: event.entry,
            submission: submission.clone(),
            submitted_at: event.at,
            is_baseline: false,
            status: Status::Queued,
            reason: String::new(),
            pending: true,
            own_position: position,
            position,
            started_at: None,
            decided_at: None,
            measurement: None,
            verified_run: None,
            full_run_wanted: false,
            errors: 0,
            error: None,
            errored_at: None,
            gain: None,
            first_verdict: None,
            was_held: false,
            was_accepted: false,
            accepted_decompressors: BTreeSet::new(),
            approval: None,
            published: false,
            private_sources: Vec::new(),
            revoked_for: Vec::new(),
            before_revocation: None,
            follow_up: None,
            earlier_results: Vec::new(),
            settings_changes: Vec::new(),
        }
    }

    fn apply(&mut self, event: &Event) {
        match &event.change {
            Change::Submitted(_) | Change::Restored { .. } => {}
            Change::RoundBegan { round, mode, .. } => {
                self.submission.gate.mode = *mode;
                self.submission.round = *round;
                self.is_baseline = true;
                self.full_run_wanted = true;
                self.published = true;
            }
            Change::SettingsChanged { changes, .. } => self.settings_changes.extend_from_slice(changes),
            Change::Started { .. } => {
                self.status = Status::Running;
                self.started_at = Some(event.at);
            }
            Change::Released => self.status = Status::Queued,
            Change::Abandoned => {
                self.status = Status::Queued;
                self.count_error(HostError::new("the process that ran its job died, or was cut off"), event);
            }
            Change::Errored { failure } => {
                self.status = Status::Error;
                self.count_error(failure.clone(), event);
            }
            Change::Verified(run) => self.verified_run = Some((**run).clone()),
            Change::Measured(measurement) => {
                self.status = Status::Queued;
                self.measurement = Some((**measurement).clone());
                self.verified_run = None;
                self.forget_errors();
            }
            Change::FullRunWanted => {
                self.full_run_wanted = true;
                self.measurement = self.measurement.take().map(Measurement::without_audit);
            }
            Change::Decided { status: Status::Revoked, reason, cause, .. } => {
                self.revoke(cause.unwrap_or(self.id), reason, event);
            }
            Change::Decided { status, reason, gain, private_sources, .. } => {
                self.decide(Verdict { status: *status, reason: reason.clone(), gain: *gain }, event);
                self.private_sources.extend(private_sources);
                self.remember_verdict();
            }
            Change::FollowedUp { by } => self.follow_up = Some(*by),
            Change::Approved { by, reason, after, after_arrival } => {
                self.pending = true;
                self.position = Position { turn: *after, arrival: *after_arrival, approval: event.seq };
                self.review(by, reason);
            }
            Change::SignedOff { by, reason } => self.review(by, reason),
            Change::Requeued { round, turn, keeps_measurement } => {
                self.earlier_results.extend(self.result().filter(|result| result.round != *round));
                self.submission.round = *round;
                self.requeue(queued_at(event, *turn), *keeps_measurement);
            }
            Change::Reopened { position } => self.reopen(*position),
            Change::Reinstated { cause, .. } => self.reinstate(*cause),
        }
    }

    fn count_error(&mut self, error: HostError, event: &Event) {
        self.errors += 1;
        self.error = Some(error);
        self.errored_at = Some(event.at);
    }

    fn forget_errors(&mut self) {
        self.errors = 0;
        self.error = None;
        self.errored_at = None;
    }

    fn decide(&mut self, verdict: Verdict, event: &Event) {
        self.set_verdict(verdict);
        self.pending = false;
        self.decided_at = Some(event.at);
    }

    fn set_verdict(&mut self, verdict: Verdict) {
        self.status = verdict.status;
        self.reason = verdict.reason;
        self.gain = verdict.gain;
    }

    fn remember_verdict(&mut self) {
        if self.status.is_judged() {
            self.first_verdict.get_or_insert(self.status);
        }
        match self.status {
            Status::Accepted => {
                self.was_accepted = true;
                self.accepted_decompressors
                    .extend(self.measurement.iter().flat_map(|run| run.decompressor.clone()));
                self.published = true;
            }
            Status::NotImproved | Status::Invalid => self.published |= !self.is_uncleared(),
            Status::Held => {
                self.was_held = true;
                // When the gate is played again, an approval keeps its own moment.
                if let Some(approval) = &self.approval
                    && approval.position > self.position
                {
                    self.pending = true;
                    self.position = approval.position;
                }
            }
            _ => {}
        }
    }

    fn review(&mut self, by: &str, reason: &str) {
        self.approval = Some(Review { by: by.into(), reason: reason.into(), position: self.position });
    }

    fn reopen(&mut self, position: Position) {
        self.pending = true;
        self.position = position;
        self.gain = None;
        if position.approval == 0 {
            self.status = Status::Queued;
            self.was_held = self.first_verdict == Some(Status::Held);
        } else {
            self.status = Status::Held;
        }
    }

    fn requeue(&mut self, position: Position, keeps_measurement: bool) {
        self.own_position = position;
        self.reopen(position);
        self.reason.clear();
        self.started_at = None;
        self.forget_errors();
        if let Some(approval) = &mut self.approval {
            approval.position = position;
        }
        if self.first_verdict.is_none() {
            self.decided_at = None;
        }
        if !keeps_measurement {
            self.measurement = None;
            self.full_run_wanted = false;
        }
    }

    fn revoke(&mut self, cause: EntryId, reason: &str, event: &Event) {
        self.revoked_for.push(cause);
        if self.status == Status::Revoked {
            return;
        }
        let before = Verdict { status: self.status, reason: self.reason.clone(), gain: self.gain };
        self.before_revocation = (!self.pending).then_some(before);
        self.decide(Verdict { status: Status::Revoked, reason: reason.into(), gain: None }, event);
    }

    fn reinstate(&mut self, cause: Option<EntryId>) {
        self.revoked_for.retain(|other| cause.is_some_and(|cause| cause != *other));
        if self.revoked_for.is_empty() {
            let unfinished =
                Verdict { status: Status::Cancelled, reason: "revoked as it waited".into(), gain: None };
            let verdict = self.before_revocation.take().unwrap_or(unfinished);
            self.set_verdict(verdict);
        }
    }

    pub fn score(&self) -> Option<u64> {
        self.measurement.as_ref()?.score()
    }

    /// On a frontier, its CPU time in millionths of the baseline's.
    pub fn time_ppm(&self) -> Option<u64> {
        if self.is_baseline {
            return (self.submission.gate.mode == GateMode::Frontier).then_some(BASELINE_TIME);
        }
        self.measurement.as_ref()?.timing.as_ref()?.time()
    }

    pub(crate) fn result(&self) -> Option<RoundResult> {
        let is_accepted = self.status == Status::Accepted;
        let is_miss = self.status == Status::NotImproved && !self.is_uncleared();
        let measured = self.measurement.as_ref().filter(|_| is_accepted || is_miss)?;
        let public = measured.public_score().zip(measured.cpu_s());
        Some(RoundResult {
            round: self.submission.round,
            position: self.position,
            point: Point { id: self.id, score: self.score()?, time_ppm: self.time_ppm().unwrap_or(0) },
            public: public.filter(|_| measured.held_out.is_some()),
            is_accepted,
            is_shown: self.ranks() && self.shows_score(),
        })
    }

    /// Whether anyone may know its score and its gain. A gate that showed every held-out score would be trained on.
    pub fn shows_score(&self) -> bool {
        self.status == Status::Accepted
            || self.measurement.as_ref().is_none_or(|measured| measured.held_out.is_none())
    }

    pub fn programs(&self) -> Option<&str> {
        self.measurement.as_ref()?.programs.as_deref()
    }

    pub fn is_verified(&self) -> bool {
        self.measurement.as_ref().is_some_and(|measured| measured.verified)
    }

    pub fn wants_work(&self) -> bool {
        let lacks_steps = |measured: &Measurement| self.full_run_wanted && !measured.is_full();
        self.pending && self.measurement.as_ref().is_none_or(lacks_steps)
    }

    /// Whether a revocation found it still waiting for a verdict.
    pub fn was_revoked_waiting(&self) -> bool {
        self.status == Status::Revoked && self.before_revocation.is_none()
    }

    /// Whether it has passed the gate in its own right, and not only while another entry was revoked.
    pub(crate) fn has_won(&self) -> bool {
        self.first_verdict == Some(Status::Accepted) || (self.was_accepted && self.approval.is_some())
    }

    /// Whether the owner has yet to clear it, or has thrown it out.
    pub fn is_uncleared(&self) -> bool {
        let approved = self.approval.is_some() && !self.pending;
        matches!(self.status, Status::Revoked | Status::Rejected) || (self.was_held && !approved)
    }

    /// Whether the owner threw out its own change, and not only another's that it kept.
    pub fn is_banned(&self) -> bool {
        self.status == Status::Rejected || self.revoked_for.contains(&self.id)
    }

    /// Whether it is a try at `later` by the same author that ended with no score, such as for a typo.
    pub fn is_draft_of(&self, later: &Self) -> bool {
        let has_failed = !self.pending && self.first_verdict.is_none() && !self.is_baseline;
        has_failed && self.submission.author == later.submission.author
    }

    /// Whether it may be compared with others. Falling short of the gate is no way for pasted code to do that.
    pub fn ranks(&self) -> bool {
        let findings = self.measurement.as_ref().and_then(|measured| measured.new_findings.as_ref());
        let is_clean_miss = self.status == Status::NotImproved && findings.is_none_or(Vec::is_empty);
        (self.status == Status::Accepted || is_clean_miss) && self.is_verified() && !self.is_uncleared()
    }
}

/// Format 1 recorded no turn: the event's number was one.
fn queued_at(event: &Event, turn: Option<u64>) -> Position {
    match turn {
        Some(turn) => Position { turn, arrival: event.seq, approval: 0 },
        None => Position { turn: event.seq, arrival: 0, approval: 0 },
    }
}
