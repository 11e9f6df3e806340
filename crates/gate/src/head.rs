use arh_contract::config::GateMode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::event::{Change, Event};
use crate::frontier::{Frontier, Point};
use crate::position::{EntryId, Position};
use crate::settings::Settings;
use crate::standing::Standing;
use crate::status::Status;

/// The part of the state that belongs to no one entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub seq: u64,
    pub entries: u64,
    pub round: u64,
    pub fingerprint: String,
    pub settings: Settings,
    pub mode: GateMode,
    pub baseline: EntryId,
    /// The baseline, until that is beaten.
    pub incumbent: EntryId,
    /// `None` until the baseline is measured and valid.
    pub standing: Option<Standing>,
    /// Empty unless that is the mode.
    pub frontier: Frontier,
    pub round_has_results: bool,
    /// The furthest that the gate has come. All that is queued from now on comes after it.
    pub reached: Position,
    /// A moving mean of recent jobs.
    pub typical_job_ms: Option<u64>,
}

impl Head {
    /// `entry` is the event's entry, after it.
    pub fn apply(&mut self, event: &Event, entry: &Entry) {
        self.seq = event.seq;
        match &event.change {
            Change::Submitted(_) => self.entries += 1,
            Change::RoundBegan { round, fingerprint, settings, mode } => {
                self.mode = *mode;
                self.frontier = Frontier::default();
                self.round = *round;
                self.fingerprint = fingerprint.clone();
                self.settings = settings.clone();
                self.baseline = entry.id;
                self.incumbent = entry.id;
                self.standing = None;
                self.round_has_results = false;
                self.reached = self.reached.max(entry.own_position);
            }
            Change::SettingsChanged { settings, .. } => self.settings = settings.clone(),
            Change::Requeued { keeps_measurement, .. } => self.round_has_results |= keeps_measurement,
            Change::Measured(measured) => {
                self.round_has_results = true;
                if measured.reused_from.is_none() && measured.score().is_some() {
                    let typical = self.typical_job_ms.unwrap_or(measured.duration_ms);
                    self.typical_job_ms = Some((3 * typical + measured.duration_ms) / 4);
                }
            }
            Change::Decided { status, .. } => {
                if status.is_judged() || matches!(status, Status::Invalid | Status::Error) {
                    self.reached = self.reached.max(entry.own_position);
                }
                if let (Status::Accepted, Some(score)) = (status, entry.score()) {
                    self.accept(entry, score);
                }
            }
            Change::Restored { score } => self.accept(entry, *score),
            _ => {}
        }
    }

    /// A frontier begins anew with its baseline, and its smallest point is the incumbent.
    pub(crate) fn accept(&mut self, entry: &Entry, score: u64) {
        let (GateMode::Frontier, Some(time_ppm)) = (self.mode, entry.time_ppm()) else {
            return self.set_incumbent(entry.id, score);
        };
        if entry.is_baseline {
            self.frontier = Frontier::default();
        }
        self.frontier.add(Point { id: entry.id, score, time_ppm });
        let smallest = self.frontier.points()[0];
        self.set_incumbent(smallest.id, smallest.score);
    }

    fn set_incumbent(&mut self, id: EntryId, score: u64) {
        let baseline = self.standing.map_or(score, |standing| standing.baseline);
        self.incumbent = id;
        self.standing = Some(Standing { incumbent: score, baseline });
    }

    /// The turn of an author's next entry, given the last in which one of theirs waits.
    pub fn next_turn(&self, authors_last: Option<u64>) -> u64 {
        1 + self.reached.turn.max(authors_last.unwrap_or(0))
    }

    /// The event that brings the recorded settings up to date, if they are not.
    pub fn settings_event(&self, settings: Settings, now: Timestamp) -> Option<Change> {
        let changes = self.settings.changes_to(&settings, now);
        (settings != self.settings).then_some(Change::SettingsChanged { settings, changes })
    }
}
