//! The figures of a folder's items and categories, and the scores that follow from them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::MetricName;

/// Ratios are added up in whole units of 10^-18, so that every host gets the same score.
const UNITS_PER_PPM: u128 = 1_000_000_000_000;
const UNITS_PER_ONE: u128 = 1_000_000 * UNITS_PER_PPM;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemFigures {
    /// As [`label`](crate::text::label) spells it, and so is the category.
    pub name: String,
    pub category: String,
    pub bytes: u64,
    pub archive_bytes: u64,
    pub compress_cpu_s: Option<f64>,
    pub decompress_cpu_s: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CategoryFigures {
    /// Empty for the files at the top of the folder.
    pub name: String,
    pub n_items: usize,
    pub bytes: u64,
    pub archive_bytes: u64,
    /// Null if all its files are empty.
    pub mean_ratio_ppm: Option<u64>,
    pub compress_cpu_s: Option<f64>,
    pub decompress_cpu_s: Option<f64>,
}

/// items.json. For one file it has only the run's score.
#[derive(Debug, Serialize, Deserialize)]
pub struct Items {
    pub schema: u32,
    pub item_scores: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<ItemFigures>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<CategoryFigures>,
}

impl ItemFigures {
    /// Its part in the metric. An empty file has no ratio, and gets 0.
    pub fn score(&self, metric: MetricName) -> u64 {
        match metric {
            MetricName::MeanRatioPpm => self.ratio().map_or(0, in_ppm),
            _ => self.archive_bytes,
        }
    }

    fn ratio(&self) -> Option<u128> {
        (u128::from(self.archive_bytes) * UNITS_PER_ONE).checked_div(self.bytes.into())
    }
}

/// The metric's value. A program counts only where the metric says so.
pub fn score(
    metric: MetricName,
    items: &[ItemFigures],
    decompressor_bytes: u64,
    compressor_bytes: u64,
) -> u64 {
    let archive_bytes: u64 = items.iter().map(|item| item.archive_bytes).sum();
    match metric {
        MetricName::TotalBytes => archive_bytes + decompressor_bytes,
        MetricName::HutterBytes => archive_bytes + decompressor_bytes + compressor_bytes,
        MetricName::ArchiveBytes => archive_bytes,
        MetricName::MeanRatioPpm => {
            mean(by_category(items).values().filter_map(|items| mean_ratio(items))).map_or(0, in_ppm)
        }
    }
}

/// In the order of their names.
pub fn categories(items: &[ItemFigures]) -> Vec<CategoryFigures> {
    let figures = |(name, items): (&str, Vec<&ItemFigures>)| {
        let cpu_s = |side: fn(&&ItemFigures) -> Option<f64>| {
            items.iter().map(side).sum::<Option<f64>>().map(whole_microseconds)
        };
        CategoryFigures {
            name: name.into(),
            n_items: items.len(),
            bytes: items.iter().map(|item| item.bytes).sum(),
            archive_bytes: items.iter().map(|item| item.archive_bytes).sum(),
            mean_ratio_ppm: mean_ratio(&items).map(in_ppm),
            compress_cpu_s: cpu_s(|item| item.compress_cpu_s),
            decompress_cpu_s: cpu_s(|item| item.decompress_cpu_s),
        }
    };
    by_category(items).into_iter().map(figures).collect()
}

/// A longer number would not always read back from JSON the same.
pub fn whole_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

fn by_category(items: &[ItemFigures]) -> BTreeMap<&str, Vec<&ItemFigures>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(item.category.as_str()).or_default().push(item);
    }
    groups
}

fn mean_ratio(items: &[&ItemFigures]) -> Option<u128> {
    mean(items.iter().filter_map(|item| item.ratio()))
}

fn mean(values: impl Iterator<Item = u128>) -> Option<u128> {
    let values: Vec<u128> = values.collect();
    values.iter().sum::<u128>().checked_div(values.len() as u128)
}

/// To the nearest.
fn in_ppm(ratio: u128) -> u64 {
    ((ratio + UNITS_PER_PPM / 2) / UNITS_PER_PPM) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_ratio_weighs_categories_alike_and_skips_empty_files() {
        let items = [("a", 3, 1), ("a", 3_000_000, 2_000_000), ("a", 0, 9), ("b", 3, 2), ("c", 0, 5)].map(
            |(category, bytes, archive_bytes)| ItemFigures {
                category: category.into(),
                bytes,
                archive_bytes,
                ..ItemFigures::default()
            },
        );
        // (1/2 + 2/3) / 2
        assert_eq!(score(MetricName::MeanRatioPpm, &items, 100, 1000), 583_333);
        let means: Vec<_> = categories(&items).iter().map(|category| category.mean_ratio_ppm).collect();
        assert_eq!(means, [Some(500_000), Some(666_667), None]);
    }
}
