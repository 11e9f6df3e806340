//! Submissions, the gate and the history, on SQLite or PostgreSQL.
//!
//! The command line, the server and the runners all work through [`Ledger`].

mod audit;
pub mod board;
mod decide;
mod intake;
mod job;
pub mod local;
mod measure;
mod owner;
mod secrecy;
mod shared;
mod store;
mod tokens;
mod views;

use std::sync::Arc;

use arh_api::{Error, Result};
use arh_engine::Challenge;

use store::Store;

pub use job::Performed;
pub use store::{FORMAT_VERSION, POSTGRES_SESSION, STATE_FOLDER, database_name};

#[derive(Clone)]
pub struct Ledger {
    store: Store,
    challenge: Arc<Challenge>,
}

impl Ledger {
    /// Opens the ledger in the challenge's `.arh/`, which [`Ledger::create`] made.
    pub async fn open(challenge: Challenge) -> Result<Self> {
        if !Self::exists(&challenge) {
            return Err(Error::Usage(format!(
                "this challenge has no history yet; `arh init {}` starts one, with src/ as it stands as entry 0",
                challenge.root.display()
            )));
        }
        let ledger = Self::connect(challenge, None).await?;
        if ledger.store.read().await?.head.entries == 0 {
            return Err(Error::Usage("`arh init` was interrupted; run it again".into()));
        }
        Ok(ledger)
    }

    pub fn exists(challenge: &Challenge) -> bool {
        store::sqlite_path(challenge).exists()
    }

    /// Opens `database_url`, or else `.arh/`, and brings its schema up to date. It may have no entries yet.
    pub async fn connect(challenge: Challenge, database_url: Option<&str>) -> Result<Self> {
        let store = match database_url {
            Some(url) => Store::postgres(url).await?,
            None => Store::sqlite(&store::sqlite_path(&challenge)).await?,
        };
        Ok(Self { store, challenge: challenge.into() })
    }

    pub fn challenge(&self) -> &Challenge {
        &self.challenge
    }

    /// Changes when this process commits an event. Other processes' events show only in [`Ledger::head`].
    pub fn commits(&self) -> tokio::sync::watch::Receiver<u64> {
        self.store.committed.clone()
    }

    /// Lets SQLite fold its log into the database.
    pub async fn close(&self) {
        self.store.close().await;
    }
}
