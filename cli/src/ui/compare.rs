//! An entry beside its peers, for people.

use std::collections::BTreeSet;

use arh_client::compare::Compared;
use arh_contract::Config;
use arh_contract::config::MetricName;
use arh_contract::speed::{Floor, figure};
use arh_contract::text::commas;
use arh_engine::peers::{Comparison, Row, Skip};
use arh_pack::Estimate;

use super::table::{row, table};

pub fn describe(compared: &Compared, rows: &[&Row], config: &Config) -> String {
    let metric = config.metric.name;
    let limits = &config.limits;
    let Compared { files, entry, .. } = compared;
    let set = if compared.is_held_out { "held-out" } else { "public" };
    let what = match files.items().len() {
        1 => format!("the {set} file"),
        count => format!("each of the {} {set} files", commas(count)),
    };
    let line = |peer: &&Row| {
        row![
            peer.name,
            format!("{}{}", if peer.verified { "" } else { "~" }, commas(peer.score)),
            format!("{:.2}", peer.score as f64 / entry.score.max(1) as f64),
            commas(peer.archive_bytes),
            if peer.extra_bytes == 0 { String::new() } else { commas(peer.extra_bytes) },
            speed(peer.compress_mb_s, limits.min_compress_mb_s),
            speed(peer.decompress_mb_s, limits.min_decompress_mb_s)
        ]
    };
    let mut lines =
        vec![row!["", metric, "to entry", "archives", "extra", "compress MB/s", "decompress MB/s"]];
    lines.extend(rows.iter().map(line));

    let mut text = format!("On {what} ({} bytes)\n{}", commas(files.size()), table("lrrrrrr", &lines));
    text += &format!("extra is the entry's decompressor, or zstd's dictionary. {}\n", counted(metric));
    if !compared.is_held_out && !metric.counts_decompressor() {
        text += "Dictionaries and models are trained on these very files, so they gain less on the scored ones.\n";
    }
    text += "Speeds are by CPU time, without launches.";
    if limits.has_floor() {
        text += " * is under the challenge's floor.";
    }
    if compared.is_from_history {
        text += " The entry's are from its run at the gate.";
    }
    text + "\n" + &packed(&compared.packed)
}

fn packed(packed: &Result<Estimate, &str>) -> String {
    let estimate = match packed {
        Ok(estimate) => estimate,
        Err(reason) => return format!("The packed size is not measured: {reason}."),
    };
    let embedding = match estimate.embedding_pays_from_bytes {
        Some(bytes) => {
            format!("Embedding the decompressor pays from an input of about {} bytes.", commas(bytes))
        }
        None => "DEFLATE does as well on these files, so embedding the decompressor never pays.".into(),
    };
    let (embedded, thin) = (commas(estimate.packed_bytes), commas(estimate.thin_bytes));
    format!("`arh pack` makes {embedded} bytes of them, or about {thin} with --thin. {embedding}")
}

fn counted(metric: MetricName) -> &'static str {
    match metric {
        MetricName::TotalBytes => "The score counts it, but no peer's own program.",
        MetricName::HutterBytes => {
            "The score counts both of the entry's programs and the dictionary twice, but no peer's own program."
        }
        MetricName::ArchiveBytes | MetricName::MeanRatioPpm => "The score does not count it.",
    }
}

fn speed(mb_s: Option<f64>, floor: Floor) -> String {
    let Some(mb_s) = mb_s else { return "-".into() };
    format!("{}{}", if Some(mb_s) < floor.mb_s() { "*" } else { "" }, figure(mb_s))
}

/// What is missing from the table, or cannot be trusted in it.
pub fn remarks(peers: &Comparison) -> Vec<String> {
    let mut remarks = Vec::new();
    for Row { name, .. } in peers.rows.iter().filter(|row| !row.verified) {
        remarks.push(format!("{name} is unverified (~): with -d, its command did not give the files back"));
    }
    let mut missing = BTreeSet::new();
    for (name, skip) in &peers.skipped {
        match skip {
            Skip::NotInstalled { program } => _ = missing.insert(program.as_str()),
            Skip::Failed(cause) => remarks.push(format!("{name} is left out: {cause}")),
        }
    }
    if !missing.is_empty() {
        remarks.push(format!("not installed: {}", Vec::from_iter(missing).join(", ")));
    }
    remarks
}
