use arh_contract::HostError;
use arh_contract::config::{Gate, GateMode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::measurement::Measurement;
use crate::position::EntryId;
use crate::position::Position;
use crate::settings::{Settings, SettingsChange};
use crate::status::Status;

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
        #[serde(default)]
        settings: Settings,
        #[serde(default)]
        mode: GateMode,
    },
    /// `[gate]` or `[audit]` changed while this was the latest entry.
    SettingsChanged {
        settings: Settings,
        changes: Vec<SettingsChange>,
    },
    Started {
        host: String,
    },
    /// Whoever started it gave it back.
    Released,
    /// Whoever started it is gone. That counts as a failure of the host.
    Abandoned,
    /// The round trip held, and the audit comes next. A later job need not run it again.
    Verified(Box<Measurement>),
    Measured(Box<Measurement>),
    Errored {
        failure: HostError,
    },
    /// Its score passes after all, so the steps that were skipped are needed; or its audit is out of date.
    FullRunWanted,
    Decided {
        status: Status,
        reason: String,
        gain: Option<i64>,
        /// For `revoked`: the entry whose change was revoked. In format 1, each stands for itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cause: Option<EntryId>,
        /// Entries that are not public, and whose code this one holds.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        private_sources: Vec<EntryId>,
    },
    /// Its change, merged with the incumbent that it was judged against, is queued as entry `by`.
    FollowedUp {
        by: EntryId,
    },
    /// To be judged once all entries up to turn `after` and its arrival `after_arrival` have been.
    Approved {
        by: String,
        reason: String,
        after: u64,
        #[serde(default)]
        after_arrival: u64,
    },
    /// The owner has read an entry that is accepted already.
    SignedOff {
        by: String,
        reason: String,
    },
    /// Queued again, in the current round.
    Requeued {
        round: u64,
        /// `None` in format 1.
        turn: Option<u64>,
        /// Its measurement still holds under the round's rules.
        #[serde(default)]
        keeps_measurement: bool,
    },
    /// The gate is played again from a point on; this entry comes up again at `position`.
    Reopened {
        position: Position,
    },
    /// The gate is played again from a point at which this entry was the incumbent, or on the frontier.
    Restored {
        #[serde(alias = "total_bytes")]
        score: u64,
    },
    /// The revocation of `cause` no longer holds this entry; with no cause, none does.
    Reinstated {
        cause: Option<EntryId>,
        by: String,
        reason: String,
    },
}

impl Change {
    /// A status that no score gave.
    pub fn ended(status: Status, reason: impl Into<String>) -> Self {
        Self::Decided { status, reason: reason.into(), gain: None, cause: None, private_sources: Vec::new() }
    }

    pub fn revoked(cause: EntryId, reason: String) -> Self {
        Self::Decided {
            status: Status::Revoked,
            reason,
            gain: None,
            cause: Some(cause),
            private_sources: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub author: String,
    pub note: String,
    pub round: u64,
    /// `None` in format 1, where entries were decided in the order in which they came.
    pub turn: Option<u64>,
    /// `None` for entry 0.
    pub base: Option<EntryId>,
    /// The hash of the tree's listing; `None` if it was refused.
    pub tree: Option<String>,
    /// The hash of the diff, if it came as one.
    pub diff: Option<String>,
    /// The gate's settings when it came, so that playing it again gives the same answer.
    pub gate: Gate,
    /// The entry whose follow-up this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<EntryId>,
}
