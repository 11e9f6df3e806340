//! Requests and answers.

use std::collections::BTreeMap;

use arh_contract::config::MetricName;
use arh_contract::result::{Host, Secondary};
use arh_contract::{FailureKind, RunResult};
use arh_gate::{Entry, EntryId, Point, Sample, SettingsChange, Status, time_ratio};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::{Error, Result};
use crate::peer::BestPeer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// No token: reads what is public.
    Visitor,
    Agent,
    Owner,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    pub role: Role,
}

impl Caller {
    pub const VISITOR: Self = Self { name: String::new(), role: Role::Visitor };

    pub fn owns(&self, entry: &Entry) -> bool {
        self.role == Role::Owner || (self.role == Role::Agent && self.name == entry.submission.author)
    }

    pub fn must_be_owner(&self) -> Result<()> {
        (self.role == Role::Owner)
            .then_some(())
            .ok_or_else(|| Error::Forbidden("this needs the owner's token".into()))
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A unified diff against the base.
    Diff(Vec<u8>),
    /// A whole tree, by paths from `src/`.
    Files(BTreeMap<String, Vec<u8>>),
    /// A folder that could not be taken as a tree, and why.
    Unreadable(String),
}

#[derive(Clone, Debug)]
pub struct SubmitRequest {
    pub content: Content,
    pub note: String,
    /// The incumbent by default.
    pub base: Option<EntryId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewDecision {
    Approve,
    Reject,
}

/// An entry as a row of the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub id: EntryId,
    pub status: Status,
    /// Whether the gate has yet to decide it.
    pub pending: bool,
    /// The metric's value. If it is of held-out files, it and `gain` are null unless the entry is accepted.
    pub score: Option<u64>,
    /// The metric's value on the public files, where `score` is of the held-out ones. All other figures are public.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_score: Option<u64>,
    /// The archives and the decompressor, whatever the metric counts.
    pub total_bytes: Option<u64>,
    /// False if the decompressor was skipped because the size could not count; such an entry never ranks.
    pub verified: bool,
    /// How far under the incumbent of its moment; negative if over.
    pub gain: Option<i64>,
    /// Of both sides.
    pub cpu_s: Option<f64>,
    pub compress_mb_s: Option<f64>,
    pub decompress_mb_s: Option<f64>,
    /// On a frontier, its CPU time over the baseline's. It is shown where `score` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_ratio: Option<f64>,
    pub class: Option<String>,
    #[schema(value_type = Option<String>)]
    pub failure: Option<FailureKind>,
    pub author: String,
    pub note: String,
    pub base: Option<EntryId>,
    /// The entry whose follow-up this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<EntryId>,
    /// It gained on a base that had been beaten, and this entry has it merged with what beat that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<EntryId>,
    pub round: u64,
    pub submitted_at: Timestamp,
    pub decided_at: Option<Timestamp>,
    /// The changes of `[gate]` and `[audit]` between this entry and the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings_changes: Vec<SettingsChange>,
}

impl From<&Entry> for Summary {
    fn from(entry: &Entry) -> Self {
        let measured = entry.measurement.as_ref();
        let error = entry.error.as_ref().filter(|_| entry.status == Status::Error);
        let fault = measured.and_then(|measured| measured.fault.as_ref());
        Self {
            id: entry.id,
            status: entry.status,
            pending: entry.pending,
            score: entry.score().filter(|_| entry.shows_score()),
            public_score: measured
                .filter(|measured| measured.held_out.is_some())
                .and_then(|measured| measured.public_score()),
            total_bytes: measured.and_then(|measured| measured.total_bytes()),
            verified: entry.is_verified(),
            gain: entry.gain.filter(|_| entry.shows_score()),
            cpu_s: measured.and_then(|measured| measured.cpu_s()),
            compress_mb_s: measured.and_then(|measured| measured.figures.compress_mb_s),
            decompress_mb_s: measured.and_then(|measured| measured.figures.decompress_mb_s),
            time_ratio: entry.time_ppm().filter(|_| entry.shows_score()).map(time_ratio),
            class: measured.map(|measured| measured.host.class.clone()),
            failure: error.map(|error| error.kind.into()).or(fault.map(|fault| fault.kind.into())),
            author: entry.submission.author.clone(),
            note: entry.submission.note.clone(),
            base: entry.submission.base,
            follows: entry.submission.follows,
            follow_up: entry.follow_up,
            round: entry.submission.round,
            submitted_at: entry.submitted_at,
            decided_at: entry.decided_at,
            settings_changes: entry.settings_changes.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EntryView {
    #[serde(flatten)]
    pub summary: Summary,
    /// What the challenge's scores count.
    #[serde(default)]
    #[schema(value_type = String)]
    pub metric: MetricName,
    /// Why it has its status.
    pub detail: String,
    pub incumbent: bool,
    /// In the answer to a submission: the same was sent before, and this is that entry.
    pub repeat: bool,
    /// In the answer to a participant's submission: what they may still send.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<Quota>,
    /// On a frontier, the runs that its time is the median of, unless they were on held-out files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub time_samples: Vec<Sample>,
    /// Whether the caller may read its sources and files.
    pub readable: bool,
    pub tree_sha256: Option<String>,
    pub fingerprint: Option<String>,
    /// As `host` in result.json.
    #[schema(value_type = Option<Object>)]
    pub host: Option<Host>,
    /// As `secondary` in result.json.
    #[schema(value_type = Object)]
    pub figures: Secondary,
    /// The entry with the same executables whose run it shares.
    pub reused_from: Option<EntryId>,
    /// The owner's reason, if it was approved.
    pub approval: Option<String>,
    /// Whether the archive and the decompressor are kept.
    pub has_files: bool,
    /// Its ancestors, nearest first, up to 20.
    pub lineage: Vec<EntryId>,
    pub queue: Option<QueuePlace>,
    /// Its result.json.
    #[schema(value_type = Option<Object>)]
    pub result: Option<RunResult>,
    pub audit: Option<serde_json::Value>,
    /// No server sends it: `--show-private` adds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOutView>,
}

/// An entry's run on the held-out files, for the owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HeldOutView {
    pub score: Option<u64>,
    pub gain: Option<i64>,
    /// What lies behind `held_out_failed`.
    pub failure: Option<String>,
    /// Its result.json, unless the host failed.
    #[schema(value_type = Option<Object>)]
    pub result: Option<RunResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueuePlace {
    /// 1 is the next to be decided.
    pub place: u64,
    /// From recent jobs; `None` before the first.
    pub estimate_s: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overview {
    pub name: String,
    pub corpus: String,
    pub corpus_bytes: u64,
    /// If there are held-out files, every score here is of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out_bytes: Option<u64>,
    /// What every score here counts.
    #[serde(default)]
    #[schema(value_type = String)]
    pub metric: MetricName,
    pub round: u64,
    pub fingerprint: String,
    /// If so, nothing is taken until the owner starts a new round.
    pub rules_changed: bool,
    pub incumbent: Summary,
    pub baseline_bytes: Option<u64>,
    /// The largest score that would pass; `None` until the baseline is measured.
    pub to_beat: Option<u64>,
    /// A score below this is held for the owner.
    pub held_below: Option<u64>,
    /// `None` until both it and the incumbent are measured under the present rules.
    pub best_peer: Option<BestPeer>,
    /// What incumbents gained, in all rounds, without the owner's approval or sign-off.
    pub unreviewed_gain: u64,
    pub entries: u64,
    pub pending: u64,
    /// The first 20 of the pending, in order.
    pub queue: Vec<Summary>,
    /// Of those, and of the latest 20 that the gate stepped over.
    #[serde(default)]
    pub unfinished: Vec<UnfinishedJob>,
    pub held: Vec<EntryId>,
    /// Smallest first, if that is the gate's mode.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frontier: Vec<Point>,
    /// For a participant who asks with their token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<Quota>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opens_at: Option<Timestamp>,
    pub closes_at: Option<Timestamp>,
    /// The number of the latest event.
    pub seq: u64,
}

impl Overview {
    /// How the incumbent stands against the best peer, as a sentence.
    pub fn against_best_peer(&self) -> Option<String> {
        Some(self.best_peer.as_ref()?.sentence(self.incumbent.score))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// Text in the note or the author's name, in any case.
    pub grep: Option<String>,
    pub status: Option<Status>,
    pub author: Option<String>,
    /// Only entries with this `tree_sha256`.
    pub tree: Option<String>,
    /// Only entries older than this one, to page back.
    pub before: Option<EntryId>,
    /// 50 by default.
    pub limit: Option<u64>,
    /// Only the verified entries that nothing beats on both size and CPU time within a runner class, smallest first.
    pub frontier: bool,
    /// Not the newest first, but the best by this: of this round's entries that can be compared.
    #[param(inline)]
    pub sort: Option<Order>,
}

/// What entries can be sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    Score,
    Gain,
    Cpu,
}

#[derive(Clone, Debug)]
pub struct Sources {
    pub id: EntryId,
    pub tree: arh_contract::Tree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum KeptFile {
    Archive,
    Decompress,
    /// The items.json of a run on a folder.
    Items,
}

/// What a participant may still send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Quota {
    /// Of `max_daily`.
    pub daily_left: u64,
    /// When the oldest submission that counts will be 24 hours old.
    pub renews_at: Option<Timestamp>,
    /// Of `max_pending`.
    pub pending_left: u64,
    /// Of `max_stored_bytes`.
    pub stored_bytes_left: u64,
}

impl std::fmt::Display for Quota {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(to, "quota left: {} for the day, {} in the queue", self.daily_left, self.pending_left)?;
        match self.renews_at.filter(|_| self.daily_left == 0) {
            Some(at) => write!(to, "; the next is free at {at:.0}"),
            None => Ok(()),
        }
    }
}

/// An access token, without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    /// The start of the secret's hash.
    pub id: String,
    pub name: String,
    pub role: Role,
    pub created_at: Timestamp,
}

/// An event of the history, without its contents.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Notice {
    pub seq: u64,
    pub at: Timestamp,
    pub entry: EntryId,
    /// Such as `submitted`, `started`, `measured` or `decided`.
    pub event: &'static str,
    /// The verdict, for `decided`.
    pub status: Option<Status>,
}

/// An entry whose latest job did not finish, through no fault of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UnfinishedJob {
    pub id: EntryId,
    /// In a row.
    pub failures: u32,
    pub cause: String,
    /// False once the gate has stepped over it.
    pub retried: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeRequest {
    /// A dry run needs none.
    #[serde(default)]
    pub reason: String,
    /// Say what it would do, and do nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// What revoking or reinstating an entry did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Revocation {
    #[serde(flatten)]
    pub entry: EntryView,
    /// The entries that were taken out, as they were; or those that came back, as they are.
    pub affected: Vec<Summary>,
    /// Earlier entries that already had some of what it added to its base. That part is not revoked.
    pub earlier_sources: Vec<EntryId>,
    pub new_incumbent: EntryId,
    /// Earlier entries that may yet beat it, once they are measured in full.
    pub contenders: Vec<EntryId>,
    pub dry_run: bool,
}
