//! result.json and items.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::MetricName;
use crate::{Failure, FailureKind, Outcome};

pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub schema: u32,
    pub primary: Primary,
    pub secondary: Secondary,
    pub public: (),
    pub n_items: u32,
    pub failures: u32,
    pub failure_kinds: BTreeMap<FailureKind, u32>,
    pub timings: BTreeMap<String, u64>,
    pub grader_version: String,
    pub outcome: Outcome,
    pub detail: Option<String>,
    pub corpus_name: String,
    pub corpus_bytes: Option<u64>,
    pub corpus_sha256: Option<String>,
    /// False when the data scored is not the challenge's own.
    pub corpus_pinned: bool,
    pub archive_sha256: Option<String>,
    pub decompressor_sha256: Option<String>,
    /// Of the rules; results under different fingerprints are never compared. Null if no corpus was read.
    pub fingerprint: Option<String>,
    pub host: Host,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Primary {
    pub name: MetricName,
    /// Null unless the run is valid.
    pub value: Option<u64>,
}

/// A figure is left out when the run did not get that far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Secondary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompressor_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compress_cpu_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compress_peak_mib: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompress_cpu_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompress_peak_mib: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
    pub kernel: String,
    pub cpu: String,
    pub class: String,
}

impl RunResult {
    pub fn fail(&mut self, failure: &Failure) {
        self.outcome = failure.outcome();
        self.primary.value = None;
        self.failures = 1;
        self.failure_kinds = BTreeMap::from([(failure.kind(), 1)]);
        self.detail = Some(failure.detail().into());
    }

    pub fn failure(&self) -> Option<Failure> {
        let kind = *self.failure_kinds.keys().next()?;
        Some(Failure::new(kind, self.detail.as_deref().unwrap_or_default()))
    }

    /// items.json, which only a valid run has.
    pub fn items(&self) -> Option<serde_json::Value> {
        self.primary.value.map(|total| serde_json::json!({"schema": SCHEMA, "item_scores": [total]}))
    }
}
