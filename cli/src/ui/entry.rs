//! Entries and the challenge's standing, for people.

use arh_api::{EntryView, HeldOutView, Overview, SettingsChange, Summary, UnfinishedJob};
use arh_contract::result::Primary;
use arh_contract::speed::both_figures;
use arh_contract::text::{commas, shorten, signed};

use super::result::{self, figures};
use super::table::{row, table};

const NOTE_COLUMN_BYTES: usize = 72;
const CAUSE_BYTES: usize = 200;

pub fn describe(entry: &EntryView) -> String {
    let summary = &entry.summary;
    let remark = match (entry.repeat, entry.incumbent) {
        (true, _) => " (the same sources were submitted before)",
        (_, true) => " (the incumbent)",
        _ => "",
    };
    let mut text = format!("entry {}: {}{remark}\n{}\n", summary.id, summary.status, entry.detail);
    if let Some(queue) = &entry.queue {
        let estimate = queue
            .estimate_s
            .map_or_else(String::new, |seconds| format!(", about {} s to go", commas(seconds)));
        text += &format!(
            "place {} in the queue{estimate}; `arh wait {}` waits for it\n",
            queue.place, summary.id
        );
    }
    if let Some(value) = summary.public_score.or(summary.score) {
        let caveat = if summary.public_score.is_some() {
            "on the public files"
        } else if summary.verified {
            ""
        } else {
            "unverified: the decompressor was not run, as this size cannot count"
        };
        let score = Primary { name: entry.metric, value: Some(value) };
        text +=
            &figures(&entry.figures, entry.result.as_ref().map_or(&score, |result| &result.primary), caveat);
    }
    text += &held_out(entry);
    let base = summary.base.map_or_else(String::new, |base| format!(", on entry {base}"));
    text += &format!("by {} at {:.0}{base}\n", summary.author, summary.submitted_at);
    text.extend(summary.follows.map(|id| {
        format!("it follows entry {id}, whose base had been beaten: the two gains are merged. `arh rebase` updates a folder\n")
    }));
    text.extend(
        summary.follow_up.map(|id| format!("its base had been beaten, so entry {id} follows it up\n")),
    );
    text.extend(
        entry.reused_from.map(|id| format!("its executables are those of entry {id}, whose run it shares\n")),
    );
    text.extend(entry.approval.as_ref().map(|approval| format!("approved by {approval}\n")));
    text.extend(summary.note.lines().map(|line| format!("  | {line}\n")));
    text
}

fn held_out(entry: &EntryView) -> String {
    match (&entry.held_out, entry.summary.public_score.and(entry.summary.score)) {
        (Some(HeldOutView { result: Some(result), .. }), _) => result::describe(result),
        (Some(HeldOutView { failure: Some(failure), .. }), _) => format!("error on held-out\n{failure}\n"),
        (_, Some(score)) => format!("its score is {}, on the held-out files\n", commas(score)),
        _ => String::new(),
    }
}

pub fn log(entries: &[Summary]) -> String {
    if entries.is_empty() {
        return "no entries".into();
    }
    let mut text = entry_table(entries);
    for entry in entries {
        for SettingsChange { at, key, from, to } in entry.settings_changes.iter().rev() {
            text += &format!("after entry {}, at {at:.0}: {key} changed from {from} to {to}\n", entry.id);
        }
    }
    text
}

pub fn entry_table(entries: &[Summary]) -> String {
    let line = |entry: &Summary| {
        let status = entry
            .failure
            .map_or_else(|| entry.status.to_string(), |kind| format!("{} ({kind})", entry.status));
        let score = entry.score.map_or_else(String::new, |score| {
            format!("{}{}", if entry.verified { "" } else { "~" }, commas(score))
        });
        let cpu = entry.cpu_s.map_or_else(String::new, |seconds| format!("{seconds:.2}"));
        let speeds = both_figures(entry.compress_mb_s, entry.decompress_mb_s);
        let note = shorten(entry.note.lines().next().unwrap_or_default(), NOTE_COLUMN_BYTES);
        row![
            entry.id,
            status,
            score,
            entry.gain.map(signed).unwrap_or_default(),
            cpu,
            speeds,
            entry.author,
            note
        ]
    };
    let mut rows: Vec<_> = [row!["id", "status", "score", "gain", "CPU s", "MB/s", "author", "note"]]
        .into_iter()
        .chain(entries.iter().map(line))
        .collect();
    let mut layout = String::from("rlrrrrll");
    if entries.iter().any(|entry| entry.public_score.is_some()) {
        let scores = entries.iter().map(|entry| entry.public_score.map(commas).unwrap_or_default());
        for (row, cell) in rows.iter_mut().zip(["public".into()].into_iter().chain(scores)) {
            row.insert(2, cell);
        }
        layout.insert(2, 'r');
    }
    let unverified = entries.iter().any(|entry| entry.score.is_some() && !entry.verified);
    table(&layout, &rows) + if unverified { "~ unverified: the decompressor was not run\n" } else { "" }
}

pub fn overview(overview: &Overview) -> String {
    let (incumbent, bytes) =
        (&overview.incumbent, |count: Option<u64>| count.map_or("none yet".into(), commas));
    let list = |ids: &mut dyn Iterator<Item = String>| ids.collect::<Vec<_>>().join(", ");
    let held_below = overview
        .held_below
        .filter(|total| *total > 0)
        .map(|total| format!("; under {} is held for the owner", commas(total)));
    let who = match incumbent.score {
        Some(_) => format!("entry {}, by {}", incumbent.id, incumbent.author),
        None => format!("entry {0} is {1}; see `arh show {0}`", incumbent.id, incumbent.status),
    };
    let rows = [
        row!["  incumbent", bytes(incumbent.score), who],
        row![
            "  to beat",
            bytes(overview.to_beat),
            format!("the largest {} that passes{}", overview.metric, held_below.unwrap_or_default())
        ],
        row!["  baseline", bytes(overview.baseline_bytes)],
        row![
            "  unreviewed",
            commas(overview.unreviewed_gain),
            format!("{} gained without the owner's approval", overview.metric.unit())
        ],
        row!["  entries", commas(overview.entries)],
        row![
            "  queue",
            commas(overview.pending),
            list(&mut overview.queue.iter().map(|entry| format!("{} {}", entry.id, entry.status)))
        ],
        row!["  held", overview.held.len(), list(&mut overview.held.iter().map(|id| format!("entry {id}")))],
    ];
    let mut text = format!(
        "{}, round {}, on {} ({} bytes)\n{}",
        overview.name,
        overview.round,
        overview.corpus,
        commas(overview.corpus_bytes),
        table("lrl", &rows)
    );
    text.extend(
        overview
            .held_out_bytes
            .map(|bytes| format!("These scores are of {} more bytes, which are held out.\n", commas(bytes))),
    );
    text.extend(overview.against_best_peer().map(|standing| standing + "\n"));
    text += &super::standings::frontier(&overview.frontier);
    for UnfinishedJob { id, failures, cause, retried } in &overview.unfinished {
        let next = if *retried { "it is retried".into() } else { format!("`arh wait {id}` queues it again") };
        let cause = shorten(cause.lines().next().unwrap_or_default(), CAUSE_BYTES);
        text +=
            &format!("Entry {id}: {failures} of its jobs did not finish, and {next}. The latest: {cause}\n");
    }
    text.extend(overview.quota.as_ref().map(|quota| format!("Your {quota}\n")));
    text.extend(overview.opens_at.map(|opens_at| format!("Opening time: {opens_at:.0}\n")));
    text.extend(overview.closes_at.map(|closes_at| format!("Closing time: {closes_at:.0}\n")));
    if overview.rules_changed {
        text += "The rules have changed since this round began; `arh round` starts a new one.\n";
    }
    text
}
