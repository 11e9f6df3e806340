//! The decompressor of every entry that was ever the incumbent. Thin archives name them by their hashes.

use std::collections::BTreeSet;
use std::io::Write;

use arh_api::{Caller, Error, Result};
use arh_contract::config::Share;
use arh_store::Tx;

use crate::ledger::Ledger;
use crate::visibility::hidden_source;

impl Ledger {
    /// Their hashes, as far as the caller may read them.
    pub async fn decompressors(&self, caller: &Caller) -> Result<BTreeSet<String>> {
        readable_decompressors(&mut self.store.read().await?, caller, self.share()).await
    }

    /// Writes one of [`Ledger::decompressors`].
    pub async fn copy_decompressor(
        &self,
        caller: &Caller,
        sha256: &str,
        to: &mut (impl Write + ?Sized),
    ) -> Result<()> {
        let mut tx = self.store.read().await?;
        if !readable_decompressors(&mut tx, caller, self.share()).await?.contains(sha256) {
            return Err(Error::NotFound("no incumbent had that decompressor".into()));
        }
        tx.copy_file(sha256, to).await
    }
}

async fn readable_decompressors(tx: &mut Tx, caller: &Caller, share: Share) -> Result<BTreeSet<String>> {
    let mut hashes = BTreeSet::new();
    for entry in tx.ever_accepted().await? {
        if hidden_source(tx, &entry, caller, share).await?.is_none() {
            hashes.extend(entry.accepted_decompressors);
        }
    }
    Ok(hashes)
}
