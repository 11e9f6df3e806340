use std::sync::Arc;

use arh_api::{Error, Result};
use arh_contract::HostError;
use arh_engine::Challenge;
use arh_gate::Head;
use arh_store::{Store, check_local_disk, moved_note, sqlite_path};

#[derive(Clone)]
pub struct Ledger {
    pub(crate) store: Store,
    pub(crate) challenge: Arc<Challenge>,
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
        if ledger.head().await?.entries == 0 {
            return Err(Error::Usage(
                "the history has no entries. If `arh init` was interrupted, run it again; otherwise restore a backup"
                    .into(),
            ));
        }
        Ok(ledger)
    }

    pub fn exists(challenge: &Challenge) -> bool {
        sqlite_path(&challenge.root).exists()
    }

    /// Whether `.arh/` is a safe place for the history, unless that has left it.
    pub fn check_disk(challenge: &Challenge) -> Result<(), HostError> {
        let path = sqlite_path(&challenge.root);
        if moved_note(&path).exists() { Ok(()) } else { check_local_disk(&path) }
    }

    /// Opens `database_url`, or else `.arh/`, and brings its schema up to date. It may have no entries yet.
    pub async fn connect(challenge: Challenge, database_url: Option<&str>) -> Result<Self> {
        let store = match database_url {
            Some(url) => Store::postgres(url).await?,
            None => {
                Self::check_disk(&challenge)?;
                Store::sqlite(&sqlite_path(&challenge.root)).await?
            }
        };
        Ok(Self { store, challenge: challenge.into() })
    }

    /// The same ledger, but waiting out an outage of its database, which is no reason to lose a long run.
    pub fn patient(&self) -> Self {
        Self { store: self.store.patient(), ..self.clone() }
    }

    pub fn challenge(&self) -> &Challenge {
        &self.challenge
    }

    pub async fn head(&self) -> Result<Head> {
        self.store.despite_outages(|| async { Ok(self.store.read().await?.head) }).await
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
