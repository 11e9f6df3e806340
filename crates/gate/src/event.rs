use arh_contract::config::Gate;
use arh_contract::result::{Host, Secondary};
use arh_contract::{Fault, HostError};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{EntryId, Position, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Counts from 1, without gaps.
    pub seq: u64,
    pub at: Timestamp,
    pub entry: EntryId,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "event", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    Submitted(Submission),
    /// The entry is the baseline of a round under these rules. Said again if they change before any measurement.
    RoundBegan {
        round: u64,
        fingerprint: String,
    },
    Started {
        host: String,
    },
    /// Whoever started it is gone.
    Released,
    Measured(Box<Measurement>),
    /// The host's fault.
    Errored {
        failure: HostError,
    },
    /// Its size passes after all, so the steps that were skipped are needed; or its audit is out of date.
    FullRunWanted,
    Decided {
        status: Status,
        reason: String,
        gain: Option<i64>,
    },
    /// To be judged once all entries up to turn `after` have been.
    Approved {
        by: String,
        reason: String,
        after: u64,
    },
    /// Sent to the back of the current round's queue, to be measured again.
    Requeued {
        round: u64,
    },
    /// A revocation plays the gate again from a point on; this entry comes up again at `position`.
    Reopened {
        position: Position,
    },
    /// A revocation makes this entry the incumbent again.
    Restored {
        total_bytes: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub author: String,
    pub note: String,
    pub round: u64,
    /// `None` for entry 0.
    pub base: Option<EntryId>,
    /// The hash of the tree's listing; `None` if it was refused.
    pub tree: Option<String>,
    /// The hash of the diff, if it came as one.
    pub diff: Option<String>,
    /// The gate's settings when it came, so that playing it again gives the same answer.
    pub gate: Gate,
}

/// What a job found out. Unless `verified`, the decompressor failed or was never run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub fingerprint: String,
    pub host: Host,
    pub figures: Secondary,
    pub verified: bool,
    /// The submission's fault, never the host's.
    pub failure: Option<Fault>,
    /// The hash of both executables.
    pub programs: Option<String>,
    /// The entry whose run this is, if the executables were the same.
    pub reused_from: Option<EntryId>,
    /// `None` until it is audited; then the findings that its base did not have.
    pub new_findings: Option<Vec<String>>,
    /// The entry that the audit compared it with.
    pub audited_beside: Option<EntryId>,
    pub duration_ms: u64,
    // Hashes of stored files.
    pub result: Option<String>,
    pub audit: Option<String>,
    pub archive: Option<String>,
    pub decompressor: Option<String>,
}

impl Measurement {
    pub fn unverified(fingerprint: String, host: Host, figures: Secondary) -> Self {
        Self {
            fingerprint,
            host,
            figures,
            verified: false,
            failure: None,
            programs: None,
            reused_from: None,
            new_findings: None,
            audited_beside: None,
            duration_ms: 0,
            result: None,
            audit: None,
            archive: None,
            decompressor: None,
        }
    }

    pub fn total_bytes(&self) -> Option<u64> {
        self.failure.is_none().then_some(self.figures.archive_bytes? + self.figures.decompressor_bytes?)
    }

    /// Of both sides, in whole microseconds: a longer number would not always read back from JSON the same.
    pub fn cpu_s(&self) -> Option<f64> {
        Some(((self.figures.compress_cpu_s? + self.figures.decompress_cpu_s?) * 1e6).round() / 1e6)
    }

    /// Nothing was skipped that an incumbent needs.
    pub fn is_full(&self) -> bool {
        self.failure.is_some() || (self.verified && self.new_findings.is_some())
    }
}
