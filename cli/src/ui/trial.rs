//! A trial's report, for people.

use std::collections::HashSet;

use arh_contract::speed::{SAFE_MARGIN_PERCENT, both_figures, figure};
use arh_contract::text::{commas, signed};
use arh_engine::trial::{Crash, Look, TrialReport};

use super::result::speed_clause;
use super::table::{row, table};

pub fn describe(report: &TrialReport) -> String {
    let beside = report.incumbent.map_or_else(String::new, |id| format!(", beside entry {id}"));
    let parts = if report.corpus_files.is_some() { "samples" } else { "prefixes" };
    let mut text = format!("unofficial, on {parts} of {}{beside}\n", report.corpus);
    if report.looks.iter().any(|look| look.checked) {
        text += "built with the checks for undefined behaviour, which make the programs larger and slower\n";
    }
    text += &warnings(&report.looks);
    match &report.looks[..] {
        [look] => {
            text += &(prefixes(look) + &outlook(look, report) + &margins(look, report) + &remarks(look))
        }
        looks => {
            text += &sweep(looks);
            text.extend(looks.iter().map(|look| margins(look, report) + &remarks(look)));
        }
    }
    text
}

/// Most settings of a sweep have the same, which are shown once.
fn warnings(looks: &[Look]) -> String {
    let mut shown = HashSet::new();
    let mut text = String::new();
    for look in looks {
        if !look.warnings.is_empty() && shown.insert(&look.warnings) {
            text += &format!("{}the build has warnings:\n{}", with_setting(look), quote(&look.warnings));
        }
    }
    text
}

fn with_setting(look: &Look) -> String {
    if look.defines.is_empty() { String::new() } else { format!("with {}: ", look.defines.join(" ")) }
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}\n")).collect()
}

fn percent(change: Option<f64>) -> String {
    change.map(|change| format!("{change:+.2}%")).unwrap_or_default()
}

fn prefixes(look: &Look) -> String {
    if look.prefixes.is_empty() {
        return String::new();
    }
    let usage = |usage: arh_contract::Usage, mb_s| {
        format!("{:.2} s{}, {} MiB", usage.cpu_s, speed_clause(mb_s), commas(usage.peak_mib.ceil() as u64))
    };
    let part = if look.prefixes[0].files.is_some() { "sample" } else { "prefix" };
    let mut rows = vec![row![part, "archive", "change", "", "compress", "decompress"]];
    for run in &look.prefixes {
        let change = run.archive_delta.map(signed).unwrap_or_default();
        let decompress = run.decompress.map_or("not run".into(), |used| usage(used, run.decompress_mb_s));
        let files = run.files.map(|count| format!("{} files, ", commas(count))).unwrap_or_default();
        rows.push(row![
            files + &commas(run.bytes),
            commas(run.archive_bytes),
            change,
            percent(run.archive_delta_percent),
            usage(run.compress, run.compress_mb_s),
            decompress
        ]);
    }
    if let Some(bytes) = look.decompressor_bytes {
        rows.push(row![
            "decompressor",
            commas(bytes),
            look.decompressor_delta.map(signed).unwrap_or_default()
        ]);
    }
    table("rrrrrr", &rows)
}

fn outlook(look: &Look, report: &TrialReport) -> String {
    let Some(projected) = &look.projected else { return String::new() };
    let mut text = String::new();
    if let [.., shorter, longest] = &look.prefixes[..]
        && let Some((before, now)) = shorter.archive_delta_percent.zip(longest.archive_delta_percent)
    {
        let trend = if (now - before).abs() < 0.01 {
            "steady"
        } else if now < before {
            "better"
        } else {
            "worse"
        };
        let part = if report.corpus_files.is_some() { "sample" } else { "prefix" };
        text += &format!("trend: {trend} as the {part} grows\n");
    }
    let cpu_s = projected.compress_cpu_s.max(projected.decompress_cpu_s.unwrap_or(0.0));
    let share = cpu_s / report.cpu_cap_s as f64;
    let warning = if share > 1.0 {
        ": over the cap"
    } else if share > 0.5 {
        ": stay under half"
    } else {
        ""
    };
    let total = projected
        .total_delta_percent
        .map(|change| format!("total {}, ", percent(Some(change))))
        .unwrap_or_default();
    text + &format!(
        "estimate for all {} bytes: {total}{cpu_s:.1} CPU s a side, {:.0}% of the cap{warning}\n",
        commas(report.corpus_bytes),
        share * 100.0
    )
}

/// How each side that has a floor stands to it, on the longest prefix.
fn margins(look: &Look, report: &TrialReport) -> String {
    let Some((run, projected)) = look.longest_prefix().zip(look.projected.as_ref()) else {
        return String::new();
    };
    let sides = [
        ("compress", run.compress_mb_s, projected.compress_margin_percent, report.min_compress_mb_s),
        ("decompress", run.decompress_mb_s, projected.decompress_margin_percent, report.min_decompress_mb_s),
    ];
    let mut text = String::new();
    for (side, mb_s, margin, floor) in sides {
        let Some((mb_s, margin)) = mb_s.zip(margin) else { continue };
        let (place, advice) = match margin {
            ..0.0 => ("under", ": too slow"),
            ..SAFE_MARGIN_PERCENT => ("over", ": too close to be safe"),
            _ => ("over", ""),
        };
        text += &format!(
            "{}{side}: {} MB/s, {:.0}% {place} its floor of {floor}{advice}\n",
            with_setting(look),
            figure(mb_s),
            margin.abs()
        );
    }
    text
}

fn sweep(looks: &[Look]) -> String {
    let sizes =
        looks.iter().map(|look| &look.prefixes).max_by_key(|prefixes| prefixes.len()).into_iter().flatten();
    let header = row!["setting", "decompressor"]
        .into_iter()
        .chain(sizes.flat_map(|run| row![format!("on {}", commas(run.bytes)), ""]));
    let total = |look: &&Look| look.prefixes.last().map(|run| run.score);
    let best = looks.iter().filter(|look| look.failure.is_none()).min_by_key(total);
    let line = |look: &Look| {
        let runs = look
            .prefixes
            .iter()
            .flat_map(|run| row![commas(run.archive_bytes), percent(run.archive_delta_percent)]);
        let cpu = look.longest_prefix().into_iter().flat_map(|run| {
            row![format!("{:.2}", run.compress.cpu_s), both_figures(run.compress_mb_s, run.decompress_mb_s)]
        });
        let mark = best.filter(|best| best.defines == look.defines).map(|_| "best".to_owned());
        let setting = if look.defines.is_empty() { "as it is".into() } else { look.defines.join(" ") };
        row![setting, look.decompressor_bytes.map(commas).unwrap_or_default()]
            .into_iter()
            .chain(runs)
            .chain(cpu)
            .chain(mark)
            .collect()
    };
    let rows: Vec<Vec<String>> =
        [header.chain(row!["CPU s", "MB/s"]).collect()].into_iter().chain(looks.iter().map(line)).collect();
    let unchanged = looks
        .iter()
        .all(|look| look.compressor_sha256.is_some() && look.compressor_sha256 == looks[0].compressor_sha256);
    let warning = if unchanged {
        "Every setting gave the same compressor. Do the sources use the macro, and guard it with #ifndef?\n"
    } else {
        ""
    };
    table(&format!("l{}", "r".repeat(rows[0].len())), &rows) + warning
}

/// A look's failure, and what its programs said.
fn remarks(look: &Look) -> String {
    let setting = with_setting(look);
    let mut text = String::new();
    if let Some((kind, detail)) = look.failure.zip(look.detail.as_ref()) {
        let place =
            look.failed_at_bytes.map_or_else(String::new, |bytes| format!(" on {} bytes", commas(bytes)));
        text += &format!("{setting}{kind}{place}: {detail}\n");
    }
    text.extend(look.crash.as_ref().map(place_of));
    for (side, said) in [("compress", &look.compress_stderr), ("decompress", &look.decompress_stderr)] {
        if !said.is_empty() {
            text += &format!("{setting}{side} wrote to stderr:\n{}", quote(said));
        }
    }
    text
}

fn place_of(crash: &Crash) -> String {
    let mut text = String::new();
    text.extend(crash.undefined_behaviour.as_ref().map(|what| format!("  undefined behaviour: {what}\n")));
    text.extend(crash.in_library.as_ref().map(|function| format!("  in {function}\n")));
    for (depth, frame) in crash.frames.iter().enumerate() {
        let relation = if depth == 0 && crash.in_library.is_none() { "at" } else { "called from" };
        let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
        text += &format!("  {relation} {}{line}, in {}\n", frame.file, frame.function);
    }
    text
}
