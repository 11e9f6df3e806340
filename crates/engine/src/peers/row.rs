//! An entry's or a peer's figures, counted alike.

use std::os::unix::ffi::OsStrExt;

use arh_contract::config::MetricName;
use arh_contract::items::{self, ItemFigures};
use arh_contract::result::Secondary;
use arh_contract::text::label;
use arh_grader::{Dataset, Item};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    /// The score, or the archives where the score is a ratio.
    pub bytes: u64,
    /// `None` where it could not be measured.
    pub compress_mb_s: Option<f64>,
    pub decompress_mb_s: Option<f64>,
    /// The metric's value.
    pub score: u64,
    pub archive_bytes: u64,
    /// What decoding needs beside the archives: an entry's decompressor, or a peer's dictionary.
    pub extra_bytes: u64,
    /// Whether every file came back as it was.
    pub verified: bool,
}

impl Row {
    /// For a run whose round trip held.
    pub fn of_entry(name: String, metric: MetricName, score: u64, figures: &Secondary) -> Self {
        let archive_bytes = figures.archive_bytes.unwrap_or_default();
        Self {
            name,
            bytes: bytes(metric, score, archive_bytes),
            compress_mb_s: figures.compress_mb_s,
            decompress_mb_s: figures.decompress_mb_s,
            score,
            archive_bytes,
            extra_bytes: figures.decompressor_bytes.unwrap_or_default(),
            verified: true,
        }
    }

    /// A dictionary counts once for each of an entry's programs that would. The peer's own program never does.
    pub(super) fn of_peer(
        name: &str,
        metric: MetricName,
        files: &Dataset,
        archives: &[u64],
        dictionary_bytes: u64,
    ) -> Self {
        let archive_bytes = archives.iter().sum();
        let figures = |(item, archive_bytes): (&Item, &u64)| ItemFigures {
            category: label(item.category().as_bytes()),
            bytes: item.size(),
            archive_bytes: *archive_bytes,
            ..ItemFigures::default()
        };
        let items: Vec<_> = files.items().iter().zip(archives).map(figures).collect();
        let score = items::score(metric, &items, dictionary_bytes, dictionary_bytes);
        Self {
            name: name.into(),
            bytes: bytes(metric, score, archive_bytes),
            compress_mb_s: None,
            decompress_mb_s: None,
            score,
            archive_bytes,
            extra_bytes: dictionary_bytes,
            verified: false,
        }
    }
}

fn bytes(metric: MetricName, score: u64, archive_bytes: u64) -> u64 {
    if metric == MetricName::MeanRatioPpm { archive_bytes } else { score }
}
