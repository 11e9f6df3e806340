//! What `tune` found.

use arh_contract::tree::FOLDER;
use serde::Serialize;

use super::marks::Constant;

/// The values before and after, and what they score.
#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    pub corpus: String,
    pub corpus_bytes: u64,
    /// Whether the model was trained without the files that were measured.
    pub on_unseen_files: bool,
    /// What most settings were measured on.
    pub slice_bytes: u64,
    /// What the two scores are on. The values have made a round trip on it.
    pub checked_bytes: u64,
    pub score_before: u64,
    pub score_after: u64,
    /// Of the score on the whole corpus; negative is smaller. It is an estimate unless all of that was checked.
    pub change_percent: f64,
    /// Whether the sources as they were missed a speed floor.
    pub too_slow_before: bool,
    /// Settings that were measured, and of those, the ones that were too slow and that failed.
    pub runs: usize,
    pub too_slow_runs: usize,
    pub failed_runs: usize,
    pub first_failure: Option<String>,
    pub seconds: u64,
    pub constants: Vec<TunedConstant>,
    /// Whether the sources now have the new values.
    pub written: bool,
}

/// Values are as C spells them.
#[derive(Clone, Debug, Serialize)]
pub struct TunedConstant {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub low: String,
    pub high: String,
    pub before: String,
    pub after: String,
}

impl Tuning {
    /// Whether it found better values.
    pub fn has_change(&self) -> bool {
        self.constants.iter().any(|constant| constant.before != constant.after)
    }
}

impl TunedConstant {
    pub(super) fn new(constant: &Constant, after: i64) -> Self {
        Self {
            name: constant.name.clone(),
            file: format!("{FOLDER}/{}", constant.places[0].path),
            line: constant.places[0].line,
            low: constant.spell(*constant.range.start()),
            high: constant.spell(*constant.range.end()),
            before: constant.spell(constant.value),
            after: constant.spell(after),
        }
    }
}

/// The values that differ from the sources', as `A=1 B=2`.
pub(super) fn changes(constants: &[Constant], values: &[i64]) -> String {
    let changed = constants.iter().zip(values).filter(|(constant, value)| constant.value != **value);
    changed
        .map(|(constant, value)| format!("{}={}", constant.name, constant.spell(*value)))
        .collect::<Vec<_>>()
        .join(" ")
}
