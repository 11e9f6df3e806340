//! A run's result, for people.

use arh_contract::RunResult;
use arh_contract::config::MetricName;
use arh_contract::items::CategoryFigures;
use arh_contract::result::{Primary, Secondary};
use arh_contract::speed::figure;
use arh_contract::text::{commas, printable};

use super::table::{row, table};

pub fn describe(result: &RunResult) -> String {
    let corpus = result.corpus_bytes.map_or_else(String::new, |bytes| {
        let files =
            if result.n_items > 1 { format!("{} files, ", commas(result.n_items)) } else { String::new() };
        let caveat = if result.corpus_pinned { "" } else { "; not the challenge's pinned corpus" };
        format!(" on {} ({files}{} bytes{caveat})", result.corpus_name, commas(bytes))
    });
    let body = match result.failure() {
        Some(failure) => format!("{failure}\n"),
        None => {
            let density = density(result).map(|bits| format!("{bits:.3} bits a byte")).unwrap_or_default();
            figures(&result.secondary, &result.primary, &density) + &categories(&result.categories)
        }
    };
    format!("{}{corpus}\n{body}", result.outcome)
}

fn density(result: &RunResult) -> Option<f64> {
    let whole = match result.primary.name {
        MetricName::MeanRatioPpm => 1_000_000,
        _ => result.corpus_bytes.filter(|bytes| *bytes > 0)?,
    };
    Some(result.primary.value? as f64 * 8.0 / whole as f64)
}

fn categories(categories: &[CategoryFigures]) -> String {
    if categories.len() < 2 {
        return String::new();
    }
    let mut rows = vec![row!["  category", "files", "bytes", "archives", "mean ratio, ppm"]];
    for category in categories {
        let name = if category.name.is_empty() { "." } else { &category.name };
        rows.push(row![
            format!("  {}", printable(name)),
            commas(category.n_items),
            commas(category.bytes),
            commas(category.archive_bytes),
            category.mean_ratio_ppm.map(commas).unwrap_or_default()
        ]);
    }
    table("lrrrr", &rows)
}

/// To follow a CPU time. Entries from before speeds were measured have none.
pub fn speed_clause(mb_s: Option<f64>) -> String {
    mb_s.map(|mb_s| format!(", {} MB/s", figure(mb_s))).unwrap_or_default()
}

pub fn figures(figures: &Secondary, score: &Primary, remark: &str) -> String {
    let bytes = |count: Option<u64>| count.map(commas).unwrap_or_default();
    let used = |side: &str, cpu_s: Option<f64>, mb_s, peak_mib: Option<f64>| {
        let peak_mib = commas(peak_mib?.ceil() as u64);
        Some(format!("{side}: {:.2} CPU s{}, {peak_mib} MiB", cpu_s?, speed_clause(mb_s)))
    };
    let compress = used("compress", figures.compress_cpu_s, figures.compress_mb_s, figures.compress_peak_mib);
    let decompress =
        used("decompress", figures.decompress_cpu_s, figures.decompress_mb_s, figures.decompress_peak_mib);
    let mut rows = vec![
        row!["  archive", bytes(figures.archive_bytes), compress.unwrap_or_default()],
        row!["  decompressor", bytes(figures.decompressor_bytes), decompress.unwrap_or_default()],
    ];
    // The format gzip has none.
    rows.truncate(if figures.decompressor_bytes == Some(0) { 1 } else { 2 });
    rows.extend(figures.compressor_bytes.map(|size| row!["  compressor", commas(size)]));
    rows.push(row![format!("  {}", score.name), bytes(score.value), remark]);
    table("lrl", &rows)
}
