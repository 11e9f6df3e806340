//! A run's result, for people.

use arh_contract::RunResult;
use arh_contract::result::Secondary;
use arh_contract::text::commas;

use super::table::{row, table};

pub fn describe(result: &RunResult) -> String {
    let corpus = result.corpus_bytes.map_or_else(String::new, |bytes| {
        let caveat = if result.corpus_pinned { "" } else { "; not the challenge's pinned corpus" };
        format!(" on {} ({} bytes{caveat})", result.corpus_name, commas(bytes))
    });
    match result.failure() {
        Some(failure) => format!("{}{corpus}\n{failure}\n", result.outcome),
        None => {
            let density = result.primary.value.zip(result.corpus_bytes.filter(|bytes| *bytes > 0));
            let density = density
                .map(|(total, corpus)| format!("{:.3} bits a byte", total as f64 * 8.0 / corpus as f64));
            format!(
                "{}{corpus}\n{}",
                result.outcome,
                figures(&result.secondary, result.primary.value, &density.unwrap_or_default())
            )
        }
    }
}

pub fn figures(figures: &Secondary, total: Option<u64>, remark: &str) -> String {
    let bytes = |count: Option<u64>| count.map(commas).unwrap_or_default();
    let used = |cpu_s: Option<f64>, peak_mib: Option<f64>| {
        cpu_s
            .zip(peak_mib)
            .map(|(cpu_s, peak_mib)| format!("{cpu_s:.2} CPU s, {} MiB", commas(peak_mib.ceil() as u64)))
    };
    let compress =
        used(figures.compress_cpu_s, figures.compress_peak_mib).map(|used| format!("compress: {used}"));
    let decompress =
        used(figures.decompress_cpu_s, figures.decompress_peak_mib).map(|used| format!("decompress: {used}"));
    let rows = [
        row!["  archive", bytes(figures.archive_bytes), compress.unwrap_or_default()],
        row!["  decompressor", bytes(figures.decompressor_bytes), decompress.unwrap_or_default()],
        row!["  total_bytes", bytes(total), remark],
    ];
    table("lrl", &rows)
}
