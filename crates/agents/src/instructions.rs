//! What an agent is told of its challenge.

use arh_engine::Challenge;

/// The text of PROGRAM.md.
pub fn program(challenge: &Challenge, default: &str) -> String {
    match std::fs::read(challenge.root.join("PROGRAM.md")) {
        Ok(text) => String::from_utf8_lossy(&text).into_owned(),
        Err(_) => default.into(),
    }
}

/// The tables of autoresearch.toml that bear on a submission.
pub fn rules(challenge: &Challenge) -> String {
    let mut rules = toml::Table::try_from(&challenge.config).unwrap_or_default();
    rules.retain(|table, _| ["project", "metric", "corpus", "limits", "gate", "submission"].contains(&table));
    rules.to_string()
}
