//! What coding agents use arh through. Both parts are thin layers over a [`Client`], local or remote.

pub mod mcp;
pub mod unattended;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arh_api::{Client, Result};
use arh_contract::Config;
use arh_contract::config::FILE_NAME;
use arh_engine::Challenge;

/// The challenge's `src/`, or within a turn of the loop, the turn's.
pub fn default_sources(challenge: &Challenge) -> PathBuf {
    std::env::var_os(unattended::SOURCES_VARIABLE).map_or_else(|| challenge.src(), PathBuf::from)
}

pub struct Workplace {
    pub challenge: Challenge,
    pub client: Box<dyn Client>,
    /// The text of PROGRAM.md.
    pub program: String,
}

/// Gives the workplace under the rules as they are now, however long ago arh started.
pub struct Office {
    open: Box<dyn Fn() -> Result<Workplace> + Send + Sync>,
    /// With its autoresearch.toml as it was read.
    latest: Mutex<(Arc<Workplace>, Option<Config>)>,
}

impl Office {
    pub fn new(open: impl Fn() -> Result<Workplace> + Send + Sync + 'static) -> Result<Self> {
        Ok(Self { latest: Mutex::new((open()?.into(), None)), open: Box::new(open) })
    }

    pub fn workplace(&self) -> Result<Arc<Workplace>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let rules = Config::load(&latest.0.challenge.root.join(FILE_NAME)).ok();
        if rules.is_none() || rules != latest.1 {
            *latest = ((self.open)()?.into(), rules);
        }
        Ok(latest.0.clone())
    }
}

impl Workplace {
    /// The tables of autoresearch.toml that bear on a submission.
    fn rules(&self) -> String {
        let mut rules = toml::Table::try_from(&self.challenge.config).unwrap_or_default();
        rules.retain(|table, _| ["project", "corpus", "limits", "gate", "submission"].contains(&table));
        rules.to_string()
    }
}
