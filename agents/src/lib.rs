//! What coding agents use arh through. Both parts are thin layers over a [`Desk`], local or remote.

pub mod mcp;
pub mod unattended;

use std::path::PathBuf;

use arh_ledger::desk::Desk;
use arh_scoring::Challenge;

/// The challenge's `src/`, or within a turn of the loop, the turn's.
pub fn default_sources(challenge: &Challenge) -> PathBuf {
    std::env::var_os(unattended::SOURCES_VARIABLE).map_or_else(|| challenge.src(), PathBuf::from)
}

pub struct Workplace {
    pub challenge: Challenge,
    pub desk: Box<dyn Desk>,
    /// The text of PROGRAM.md.
    pub program: String,
}

impl Workplace {
    /// The tables of autoresearch.toml that bear on a submission.
    fn rules(&self) -> String {
        let mut rules = toml::Table::try_from(&self.challenge.config).unwrap_or_default();
        rules.retain(|table, _| ["project", "corpus", "limits", "gate", "submission"].contains(&table));
        rules.to_string()
    }
}
