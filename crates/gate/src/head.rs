use serde::{Deserialize, Serialize};

use super::standing::Standing;
use super::{Change, Entry, EntryId, Event, Status};

/// The part of the state that belongs to no one entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub seq: u64,
    pub entries: u64,
    pub round: u64,
    pub fingerprint: String,
    pub baseline: EntryId,
    /// The baseline, until that is beaten.
    pub incumbent: EntryId,
    /// `None` until the baseline is measured and valid.
    pub standing: Option<Standing>,
    pub round_has_results: bool,
    /// The latest turn that the gate has ever judged.
    pub judged_turn: u64,
    /// A moving mean of recent jobs.
    pub typical_job_ms: Option<u64>,
}

impl Head {
    /// `entry` is the event's entry, after it.
    pub fn apply(&mut self, event: &Event, entry: &Entry) {
        self.seq = event.seq;
        match &event.change {
            Change::Submitted(_) => self.entries += 1,
            Change::RoundBegan { round, fingerprint } => {
                (self.round, self.fingerprint) = (*round, fingerprint.clone());
                (self.baseline, self.incumbent) = (entry.id, entry.id);
                (self.standing, self.round_has_results) = (None, false);
            }
            Change::Measured(measured) => {
                self.round_has_results = true;
                if measured.reused_from.is_none() && measured.total_bytes().is_some() {
                    let typical = self.typical_job_ms.unwrap_or(measured.duration_ms);
                    self.typical_job_ms = Some((3 * typical + measured.duration_ms) / 4);
                }
            }
            Change::Decided {
                status: status @ (Status::Accepted | Status::Held | Status::NotImproved),
                ..
            } => {
                self.judged_turn = self.judged_turn.max(entry.turn);
                if let (Status::Accepted, Some(total_bytes)) = (status, entry.total_bytes()) {
                    self.crown(entry.id, total_bytes);
                }
            }
            Change::Restored { total_bytes } => self.crown(entry.id, *total_bytes),
            _ => {}
        }
    }

    fn crown(&mut self, id: EntryId, total_bytes: u64) {
        let baseline_bytes = self.standing.map_or(total_bytes, |standing| standing.baseline_bytes);
        (self.incumbent, self.standing) =
            (id, Some(Standing { incumbent_bytes: total_bytes, baseline_bytes }));
    }
}
