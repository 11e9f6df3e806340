//! The history in PostgreSQL, and its move there from `.arh/`.

use std::fs;
use std::path::PathBuf;

use arh_api::{Error, Result};
use arh_contract::OrHost;
use arh_contract::text::commas;
use arh_engine::Challenge;
use arh_store::{Store, database_name, moved_note, sqlite_path};

use crate::ledger::Ledger;
use crate::owner::local_owner;

impl Ledger {
    /// Opens the challenge's history in PostgreSQL. An empty database takes over the one in `.arh/`, or else starts
    /// one from `src/`; the text then tells the owner so.
    pub async fn open_shared(challenge: Challenge, database_url: &str) -> Result<(Self, Option<String>)> {
        let name = database_name(database_url)?;
        let local = sqlite_path(&challenge.root);
        let ledger = Self::connect(challenge, Some(database_url)).await?;
        let is_empty = ledger.head().await?.entries == 0;
        let note = moved_note(&local);
        let news = match fs::read_to_string(&note) {
            Ok(earlier) if is_empty => {
                return Err(Error::Usage(format!(
                    "{name} is empty, but this challenge's history moved to {}; check the URL, or restore that \
                     database. To go back to the history as it was before the move, remove {}",
                    earlier.trim(),
                    note.display()
                )));
            }
            Ok(_) => None,
            Err(_) if local.exists() => ledger.take_over(local, &name).await?,
            Err(_) => None,
        };
        if ledger.head().await?.entries > 0 {
            return Ok((ledger, news));
        }
        ledger.create(&local_owner()).await?;
        Ok((ledger, Some(format!("started a new history in {name}, with src/ as entry 0"))))
    }

    /// Opens a history that is in PostgreSQL already. It moves and starts none.
    pub async fn open_in(challenge: Challenge, database_url: &str) -> Result<Self> {
        let ledger = Self::connect(challenge, Some(database_url)).await?;
        if ledger.head().await?.entries == 0 {
            return Err(Error::Usage(format!(
                "{} has no history; check the URL",
                database_name(database_url)?
            )));
        }
        Ok(ledger)
    }

    /// `.arh/` takes no event from before the copy until the note shuts it. After a crash this can be done again.
    async fn take_over(&self, local: PathBuf, name: &str) -> Result<Option<String>> {
        let store = Store::sqlite(&local).await?;
        let mut old = store.write().await?;
        let mut new = self.store.write().await?;
        let entries = old.head.entries;
        let last = old.head.seq.saturating_sub(1);
        let mut news = None;
        if new.head.entries == 0 {
            new.copy_all_from(&mut old).await?;
            let kept = local.display();
            news = Some(format!(
                "moved the history, up to entry {}, and the tokens to {name}; {kept} stays as it was",
                commas(entries.saturating_sub(1))
            ));
        // A folder that `arh init` has only just made has nothing to lose.
        } else if entries > 1 && old.events_after(last, 1).await? != new.events_after(last, 1).await? {
            return Err(Error::Usage(format!(
                "{name} holds another history than {}; name an empty database, or put .arh/ aside to use that one",
                local.display()
            )));
        }
        new.commit().await?;
        let note = moved_note(&local);
        fs::write(&note, format!("{name}\n")).or_host(format_args!("write {}", note.display()))?;
        drop(old);
        store.close().await;
        Ok(news)
    }
}
