use arh_contract::HostError;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, EntryId, Event, Measurement, Submission};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// Waiting for a runner, or for earlier entries to be decided.
    Queued,
    Running,
    /// The diff or the tree itself; nothing was built.
    Refused,
    Invalid,
    NotImproved,
    Accepted,
    /// Waiting for the owner.
    Held,
    Cancelled,
    /// By the owner.
    Rejected,
    Revoked,
    /// The host's fault, and no verdict.
    Error,
}

/// A point in the gate's order. An approval comes after the entry whose turn it shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub turn: u64,
    /// The approval's event, or 0 for an entry's own turn.
    pub approval: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub by: String,
    pub reason: String,
    pub position: Position,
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
    /// The event that gave it its place in the queue.
    pub turn: u64,
    /// Where it waits, or where it was last decided.
    pub position: Position,
    pub started_at: Option<Timestamp>,
    pub decided_at: Option<Timestamp>,
    pub measurement: Option<Measurement>,
    pub full_run_wanted: bool,
    /// The host's faults since it was last queued, and the latest.
    pub errors: u32,
    pub error: Option<HostError>,
    /// Over the incumbent of the moment when it was decided.
    pub gain: Option<i64>,
    pub was_held: bool,
    pub approval: Option<Review>,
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
        Self {
            id: event.entry,
            submission: submission.clone(),
            submitted_at: event.at,
            is_baseline: false,
            status: Status::Queued,
            reason: String::new(),
            pending: true,
            turn: event.seq,
            position: Position { turn: event.seq, approval: 0 },
            started_at: None,
            decided_at: None,
            measurement: None,
            full_run_wanted: false,
            errors: 0,
            error: None,
            gain: None,
            was_held: false,
            approval: None,
        }
    }

    fn apply(&mut self, event: &Event) {
        match &event.change {
            Change::Submitted(_) | Change::Restored { .. } => {}
            Change::RoundBegan { round, .. } => {
                (self.submission.round, self.is_baseline, self.full_run_wanted) = (*round, true, true);
            }
            Change::Started { .. } => (self.status, self.started_at) = (Status::Running, Some(event.at)),
            Change::Released => self.status = Status::Queued,
            Change::Measured(measurement) => {
                (self.status, self.errors, self.error) = (Status::Queued, 0, None);
                self.measurement = Some((**measurement).clone());
            }
            Change::Errored { failure } => {
                (self.status, self.errors, self.error) =
                    (Status::Error, self.errors + 1, Some(failure.clone()));
            }
            Change::FullRunWanted => {
                self.full_run_wanted = true;
                self.measurement.iter_mut().for_each(|measured| measured.new_findings = None);
            }
            Change::Decided { status, reason, gain } => {
                (self.status, self.reason, self.gain) = (*status, reason.clone(), *gain);
                (self.pending, self.decided_at) = (false, Some(event.at));
                self.was_held |= *status == Status::Held;
                // When the gate is played again, an approval keeps its own moment.
                if let Some(approval) =
                    self.approval.as_ref().filter(|approval| approval.position > self.position)
                    && *status == Status::Held
                {
                    (self.pending, self.position) = (true, approval.position);
                }
            }
            Change::Approved { by, reason, after } => {
                (self.pending, self.position) = (true, Position { turn: *after, approval: event.seq });
                self.approval =
                    Some(Review { by: by.clone(), reason: reason.clone(), position: self.position });
            }
            Change::Requeued { round } => {
                let submission = Submission { round: *round, ..self.submission.clone() };
                *self = Self {
                    submitted_at: self.submitted_at,
                    was_held: self.was_held,
                    ..Self::new(event, &submission)
                };
            }
            Change::Reopened { position } => {
                self.status = if position.approval == 0 { Status::Queued } else { Status::Held };
                (self.pending, self.position, self.gain) = (true, *position, None);
            }
        }
    }

    pub fn total_bytes(&self) -> Option<u64> {
        self.measurement.as_ref()?.total_bytes()
    }

    pub fn programs(&self) -> Option<&str> {
        self.measurement.as_ref()?.programs.as_deref()
    }

    pub fn wants_work(&self) -> bool {
        self.pending
            && self.measurement.as_ref().is_none_or(|measured| self.full_run_wanted && !measured.is_full())
    }

    /// Whether the owner has yet to clear it, or has thrown it out.
    pub fn is_uncleared(&self) -> bool {
        let approved = self.approval.is_some() && !self.pending;
        matches!(self.status, Status::Revoked | Status::Rejected) || (self.was_held && !approved)
    }

    pub fn ranks(&self) -> bool {
        // Falling short of the gate is no way for pasted code to get onto the frontier.
        let findings = self.measurement.as_ref().and_then(|measured| measured.new_findings.as_ref());
        (self.status == Status::Accepted
            || (self.status == Status::NotImproved && findings.is_none_or(Vec::is_empty)))
            && !self.is_uncleared()
            && self.measurement.as_ref().is_some_and(|measured| measured.verified)
    }
}
