//! Where an archive's bytes go, for people.

use arh_contract::text::{commas, signed};
use arh_study::explain::{By, Explanation, Table};

use super::table::{row, table};

pub fn describe(explanation: &Explanation) -> String {
    let beside = explanation.incumbent.map_or_else(String::new, |id| format!(", beside entry {id}"));
    let mut text = format!("unofficial, on {}{beside}\n", explanation.corpus);
    if explanation.trained {
        text += "the model was trained on these files, so new ones will cost more\n";
    }
    if explanation.tables.is_empty() {
        text += "the data cannot be divided in that way; any file has lines and tokens\n";
    }
    for one in &explanation.tables {
        text += &format!("\n{}", ranking(one, explanation.corpus_bytes));
    }
    text
}

fn ranking(ranked: &Table, corpus_bytes: u64) -> String {
    let (heading, counted) = match ranked.by {
        By::Category => ("category", "files"),
        By::File => ("file", "files"),
        By::Column => ("column", "values"),
        By::Key => ("JSON key", "values"),
        By::Line => ("kind of line", "lines"),
        By::Token => ("kind of token", "tokens"),
    };
    let share = |bytes: i64| format!("{:.1}%", 100.0 * bytes as f64 / ranked.archive_bytes.max(1) as f64);
    let change = |delta: Option<i64>| delta.map(signed).unwrap_or_default();
    let changes = if ranked.archive_delta.is_some() { "change" } else { "" };
    let is_of_files = matches!(ranked.by, By::Category | By::File);
    let bits = if is_of_files { "bits a byte" } else { "bits each" };
    let mut rows = vec![row![heading, counted, "bytes", "archive", "share", bits, changes]];
    let mut failures = String::new();
    for part in &ranked.rows {
        let mut cells = row![part.name, commas(part.count), commas(part.bytes)];
        match part.archive_bytes {
            Some(cost) => {
                let units = if is_of_files { part.bytes } else { part.count as u64 };
                let bits_each = commas(format!("{:.2}", 8.0 * cost as f64 / units.max(1) as f64));
                cells.extend(row![commas(cost), share(cost), bits_each, change(part.archive_delta)]);
            }
            None => cells.push("failed".into()),
        }
        failures.extend(part.failure.iter().map(|failure| format!("without {}: {failure}\n", part.name)));
        rows.push(cells);
    }
    if ranked.rest_bytes != 0 {
        rows.push(row!["(the rest)", "", "", commas(ranked.rest_bytes), share(ranked.rest_bytes)]);
    }
    let extent = if ranked.bytes == corpus_bytes { "all" } else { "all of the slice" };
    let archive = commas(ranked.archive_bytes);
    rows.push(row![extent, "", commas(ranked.bytes), archive, "", "", change(ranked.archive_delta)]);
    table("lrrrrrr", &rows) + &failures
}
