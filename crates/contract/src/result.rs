//! result.json and items.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{Limits, MetricName};
use crate::items::{CategoryFigures, ItemFigures, Items, categories};
use crate::speed::Floor;
use crate::text::shorten;
use crate::{Failure, FailureKind, Outcome};

pub const SCHEMA: u32 = 1;
/// These keep result.json under its 64 KiB. items.json has every category, with its whole name.
const MAX_CATEGORIES: usize = 64;
const MAX_CATEGORY_NAME_BYTES: usize = 100;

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
    /// Of a valid run on a folder: its largest categories.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<CategoryFigures>,
    /// Of a valid run on a folder. They go to items.json.
    #[serde(skip)]
    pub item_figures: Vec<ItemFigures>,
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
    /// Only where the metric counts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compressor_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compress_cpu_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compress_mb_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compress_peak_mib: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompress_cpu_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompress_mb_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decompress_peak_mib: Option<f64>,
}

impl Secondary {
    /// Whether each side that has a floor is known to have reached it.
    pub fn reaches_floors(&self, limits: &Limits) -> bool {
        let reaches = |mb_s: Option<f64>, floor: Floor| mb_s >= floor.mb_s();
        reaches(self.compress_mb_s, limits.min_compress_mb_s)
            && reaches(self.decompress_mb_s, limits.min_decompress_mb_s)
    }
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
        self.set_items(Vec::new());
        self.failures = 1;
        self.failure_kinds = BTreeMap::from([(failure.kind(), 1)]);
        self.detail = Some(failure.detail().into());
    }

    pub fn failure(&self) -> Option<Failure> {
        let kind = *self.failure_kinds.keys().next()?;
        Some(Failure::new(kind, self.detail.as_deref().unwrap_or_default()))
    }

    pub fn set_items(&mut self, items: Vec<ItemFigures>) {
        self.categories = categories(&items);
        self.categories.sort_by_key(|category| std::cmp::Reverse(category.bytes));
        self.categories.truncate(MAX_CATEGORIES);
        for category in &mut self.categories {
            category.name = shorten(&category.name, MAX_CATEGORY_NAME_BYTES);
        }
        self.item_figures = items;
    }

    /// Takes back what result.json leaves to items.json.
    pub fn read_items(&mut self, items_json: &[u8]) -> serde_json::Result<()> {
        self.item_figures = serde_json::from_slice::<Items>(items_json)?.items;
        Ok(())
    }

    /// items.json, which only a valid run has.
    pub fn items(&self) -> Option<Items> {
        let score = self.primary.value?;
        let items = self.item_figures.clone();
        let item_scores = match items.is_empty() {
            true => vec![score],
            false => items.iter().map(|item| item.score(self.primary.name)).collect(),
        };
        Some(Items { schema: SCHEMA, item_scores, categories: categories(&items), items })
    }
}
