//! What a search of the constants found, for people.

use arh_client::Folder;
use arh_contract::text::commas;
use arh_study::tune::Tuning;

use super::table::{row, table};

pub fn describe(tuning: &Tuning, folder: &Folder) -> String {
    let mut rows = vec![row!["constant", "range", "was", "now"]];
    for constant in &tuning.constants {
        let now = if constant.after == constant.before { "" } else { &constant.after };
        rows.push(row![constant.name, format!("{}..{}", constant.low, constant.high), constant.before, now]);
    }
    let verdict = match (tuning.has_change(), tuning.written) {
        (true, true) => format!("the new values are in {folder}"),
        (true, false) => format!("{folder} was left as it is"),
        (false, _) if tuning.too_slow_before => "no setting was fast enough".into(),
        (false, _) if tuning.runs == 0 => "no setting was measured; give it more time with --for".into(),
        (false, _) => "no setting was better".into(),
    };
    table("lrrr", &rows) + &effort(tuning) + &scores(tuning) + &verdict
}

fn effort(tuning: &Tuning) -> String {
    let mut text = format!(
        "{} settings in {} s, on {} bytes at first; {} were too slow, and {} failed\n",
        commas(tuning.runs),
        commas(tuning.seconds),
        commas(tuning.slice_bytes),
        commas(tuning.too_slow_runs),
        commas(tuning.failed_runs)
    );
    text.extend(tuning.first_failure.iter().map(|failure| format!("the first that failed, {failure}\n")));
    if tuning.too_slow_before {
        text += "the sources as they were missed a speed floor, so speed came before size\n";
    }
    text
}

fn scores(tuning: &Tuning) -> String {
    let Tuning { corpus, checked_bytes, corpus_bytes, change_percent, .. } = tuning;
    let (data, change) = if checked_bytes == corpus_bytes {
        (format!("all of {corpus}"), format!("{change_percent:+.2}%"))
    } else {
        let unseen = if tuning.on_unseen_files { " that the trainer did not read" } else { "" };
        let data = format!("{} bytes of {corpus}{unseen}", commas(checked_bytes));
        (data, format!("an estimated {change_percent:+.2}% on all of it"))
    };
    format!("score on {data}: {} to {}, {change}\n", commas(tuning.score_before), commas(tuning.score_after))
}
