use arh_contract::result::{Host, Secondary};
use arh_contract::{Failure, Fault, FaultKind};
use serde::{Deserialize, Serialize};

use crate::timing::Timing;

/// What a job found out. Unless `verified`, the decompressor failed or was never run.
///
/// All but `held_out` is of the public files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub fingerprint: String,
    pub host: Host,
    /// The metric's value. Read it through [`Measurement::score`].
    pub score: Option<u64>,
    pub figures: Secondary,
    pub verified: bool,
    #[serde(rename = "failure")]
    pub fault: Option<Fault>,
    /// The hash of both executables.
    pub programs: Option<String>,
    /// The entry whose run this is, if the executables were the same.
    pub reused_from: Option<u64>,
    /// `None` until it is audited; then the findings that the entry beside it did not have.
    pub new_findings: Option<Vec<String>>,
    /// The gate asks for the audit's runs, but only the sources were read, because the score could not pass.
    #[serde(default)]
    pub audit_skipped_runs: bool,
    /// The entry that the audit compared it with.
    pub audited_beside: Option<u64>,
    /// Only on a frontier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    pub duration_ms: u64,
    // Hashes of stored files.
    pub result: Option<String>,
    pub audit: Option<String>,
    pub archive: Option<String>,
    pub decompressor: Option<String>,
    /// The items.json of a run on a folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
    /// There is one where the challenge has held-out files, and the public ones passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOutRun>,
}

/// For the owner's eyes alone, but for the score of an accepted entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOutRun {
    pub score: Option<u64>,
    /// What lies behind `held_out_failed`.
    pub failure: Option<Failure>,
    /// The hash of its stored result.json.
    pub result: Option<String>,
}

impl Measurement {
    pub fn unverified(fingerprint: String, host: Host, figures: Secondary) -> Self {
        Self {
            fingerprint,
            host,
            score: None,
            figures,
            verified: false,
            fault: None,
            programs: None,
            reused_from: None,
            new_findings: None,
            audit_skipped_runs: false,
            audited_beside: None,
            timing: None,
            duration_ms: 0,
            result: None,
            audit: None,
            archive: None,
            decompressor: None,
            items: None,
            held_out: None,
        }
    }

    /// A failure there, of whatever kind, makes it invalid in the one way.
    pub fn with_held_out(self, run: HeldOutRun) -> Self {
        if run.failure.is_none() {
            return Self { held_out: Some(run), ..self };
        }
        let fault = Some(Fault::new(FaultKind::HeldOutFailed, ""));
        Self { held_out: Some(run), fault, verified: false, archive: None, decompressor: None, ..self }
    }

    /// What the gate judges. It may be of the held-out files: show it only if [`Entry::shows_score`](crate::Entry::shows_score).
    pub fn score(&self) -> Option<u64> {
        self.held_out.as_ref().map_or_else(|| self.public_score(), |run| run.score)
    }

    /// Format 1 stored no score, and knew one metric.
    pub fn public_score(&self) -> Option<u64> {
        self.score.or_else(|| self.total_bytes())
    }

    pub fn total_bytes(&self) -> Option<u64> {
        let total = self.figures.archive_bytes? + self.figures.decompressor_bytes?;
        self.fault.is_none().then_some(total)
    }

    /// Of both sides, in whole microseconds: a longer number would not always read back from JSON the same.
    pub fn cpu_s(&self) -> Option<f64> {
        let both = self.figures.compress_cpu_s? + self.figures.decompress_cpu_s?;
        Some((both * 1e6).round() / 1e6)
    }

    /// Nothing was skipped that an incumbent needs.
    pub fn is_full(&self) -> bool {
        self.fault.is_some() || (self.verified && self.new_findings.is_some() && !self.audit_skipped_runs)
    }

    /// Whether another run under the same rules would end the same way. A cap on time may be met only once.
    pub fn would_repeat(&self) -> bool {
        self.fault.as_ref().is_none_or(|fault| !fault.kind.depends_on_time())
    }

    /// The run alone. An audit reads the sources too, so it is never shared.
    pub fn without_audit(self) -> Self {
        Self { new_findings: None, audit_skipped_runs: false, audited_beside: None, audit: None, ..self }
    }
}
