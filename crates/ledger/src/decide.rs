//! Moves the gate along the queue, in order, as far as the measurements allow.

use arh_api::{Caller, EntryId, EntryView, Result};
use arh_gate::Entry;
use arh_store::Tx;

use crate::follow_up::awaits_new_verdict;
use crate::ledger::Ledger;
use crate::origins::origins;

impl Ledger {
    /// Decides all that can be decided now. Runners never call this.
    pub async fn decide(&self) -> Result<()> {
        // Most calls find nothing to do, and should not queue with the writers to learn it.
        if next_to_decide(&mut self.store.read().await?).await?.is_none() {
            return Ok(());
        }
        self.write_decided().await?.commit().await
    }

    /// Starts a write that comes after the verdicts on all that is already measured.
    pub(crate) async fn write_decided(&self) -> Result<Tx> {
        let mut tx = self.store.write().await?;
        self.advance(&mut tx).await?;
        Ok(tx)
    }

    pub(crate) async fn advance(&self, tx: &mut Tx) -> Result<()> {
        let unit = self.challenge.config.metric.name.unit();
        while let Some(entry) = next_to_decide(tx).await? {
            let origins = origins(tx, &entry).await?;
            let change = arh_gate::decide(&tx.head, &entry, &origins, unit);
            let rival = tx.head.incumbent;
            let decided = tx.append(entry.id, change).await?;
            if awaits_new_verdict(&entry) && !decided.pending {
                self.follow_up(tx, &decided, rival).await?;
            }
        }
        Ok(())
    }

    /// Ends a write that may have let the gate move, and gives the entry as it then is.
    pub(crate) async fn conclude(&self, mut tx: Tx, caller: &Caller, id: EntryId) -> Result<EntryView> {
        self.advance(&mut tx).await?;
        tx.commit().await?;
        self.show(caller, id).await
    }
}

async fn next_to_decide(tx: &mut Tx) -> Result<Option<Entry>> {
    let front = tx.queue(1).await?.pop();
    Ok(front.filter(|entry| arh_gate::is_decidable(&tx.head, entry)))
}
