//! What an agent is told of its challenge.

use arh_contract::Config;
use arh_engine::Challenge;

/// Writes the page for a challenge that has no PROGRAM.md.
pub type DefaultProgram = fn(&Config) -> String;

/// The text of PROGRAM.md.
pub fn program(challenge: &Challenge, default: DefaultProgram) -> String {
    match std::fs::read(challenge.root.join("PROGRAM.md")) {
        Ok(text) => String::from_utf8_lossy(&text).into_owned(),
        Err(_) => default(&challenge.config),
    }
}

/// The tables of autoresearch.toml that bear on a submission.
pub fn rules(challenge: &Challenge) -> String {
    let mut rules = toml::Table::try_from(&challenge.config).unwrap_or_default();
    rules.retain(|table, _| ["project", "metric", "corpus", "limits", "gate", "submission"].contains(&table));
    rules.to_string()
}
