//! The tables `[gate]` and `[audit]`, which the owner may change within a round.

use std::collections::BTreeMap;
use std::path::PathBuf;

use arh_contract::Config;
use arh_contract::audit::Audit;
use arh_contract::config::Gate;
use arh_contract::digest::sha256_of_parts;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Each key's value, in words that anyone may read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings(BTreeMap<String, String>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SettingsChange {
    /// When arh first saw it.
    pub at: Timestamp,
    /// Such as `gate.mmi`.
    pub key: String,
    pub from: String,
    pub to: String,
}

impl Settings {
    pub fn of(config: &Config) -> Self {
        // Each key is named, so that a new one cannot be left out unnoticed.
        let Gate { mmi, epsilon, k, mode, time_step } = config.gate;
        let Audit {
            gate,
            unrelated,
            private,
            rest,
            allow_harm,
            max_harm_percent,
            references,
            max_pasted_tokens,
            max_table_bytes,
        } = &config.audit;
        let values = [
            ("gate.mmi", mmi.normalize().to_string()),
            ("gate.epsilon", epsilon.normalize().to_string()),
            ("gate.k", k.to_string()),
            ("gate.mode", mode.to_string()),
            ("gate.time_step", time_step.normalize().to_string()),
            ("audit.gate", gate.to_string()),
            ("audit.unrelated", describe_sets(unrelated)),
            ("audit.private", describe_sets(private)),
            ("audit.rest", describe_paths(rest.as_slice())),
            ("audit.allow_harm", allow_harm.to_string()),
            ("audit.references", describe_paths(references)),
            ("audit.max_harm_percent", max_harm_percent.to_string()),
            ("audit.max_pasted_tokens", max_pasted_tokens.to_string()),
            ("audit.max_table_bytes", max_table_bytes.to_string()),
        ];
        Self(values.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// A key that either side lacks is no change: it is new to arh, or to the history.
    pub(crate) fn changes_to(&self, new: &Self, at: Timestamp) -> Vec<SettingsChange> {
        let change = |(key, to): (&String, &String)| {
            let from = self.0.get(key)?;
            (from != to).then(|| SettingsChange { at, key: key.clone(), from: from.clone(), to: to.clone() })
        };
        new.0.iter().filter_map(change).collect()
    }
}

fn describe_sets(sets: &BTreeMap<String, PathBuf>) -> String {
    let paths: Vec<PathBuf> = sets.iter().flat_map(|(name, path)| [name.into(), path.clone()]).collect();
    describe(sets.len(), &paths)
}

fn describe_paths(paths: &[PathBuf]) -> String {
    describe(paths.len(), paths)
}

/// The owner's paths are not for participants, so a short hash tells one list from another.
fn describe(count: usize, paths: &[PathBuf]) -> String {
    if count == 0 {
        return "none".into();
    }
    let hash = sha256_of_parts(paths.iter().map(|path| path.as_os_str().as_encoded_bytes()));
    format!("{count} named (#{hash:.4})")
}
