//! Putting entries in the queue, and taking them out.

use arh_api::{Caller, EntryId, EntryView, Error, Result, Status};
use arh_gate::{Change, Entry};
use arh_store::Tx;

use crate::ledger::Ledger;

impl Ledger {
    pub async fn cancel(&self, caller: &Caller, id: EntryId) -> Result<EntryView> {
        let mut tx = self.store.write().await?;
        let entry = tx.entry(id).await?;
        if !caller.owns(&entry) {
            return Err(Error::Forbidden(format!("only its author or the owner can cancel entry {id}")));
        }
        if entry.is_baseline {
            return Err(Error::Conflict(format!("entry {id} is the baseline, and cannot be cancelled")));
        }
        // Otherwise an author could withdraw a verdict while the gate is played again.
        if !entry.pending || entry.decided_at.is_some() {
            let status = entry.status;
            return Err(Error::Conflict(format!(
                "entry {id} is already decided ({status}), and cannot be cancelled"
            )));
        }
        tx.append(id, Change::ended(Status::Cancelled, format!("cancelled by {}", caller.name))).await?;
        self.conclude(tx, caller, id).await
    }

    /// Queues an entry again that the gate stepped over after too many failures of the host.
    pub async fn retry(&self, caller: &Caller, id: EntryId) -> Result<()> {
        let mut tx = self.store.write().await?;
        let entry = tx.entry(id).await?;
        if !caller.owns(&entry) {
            return Err(Error::Forbidden(format!("only its author or the owner can retry entry {id}")));
        }
        self.retry_if_given_up(&mut tx, caller, &entry).await?;
        tx.commit().await
    }

    pub(crate) async fn retry_if_given_up(&self, tx: &mut Tx, caller: &Caller, entry: &Entry) -> Result<()> {
        if entry.status == Status::Error && !entry.pending {
            self.follow_rules(tx).await?;
            self.check_quota(tx, caller).await?;
            requeue(tx, entry).await?;
        }
        Ok(())
    }
}

/// The turn that comes after all of the author's waiting entries, and no later than any other author's next.
pub async fn next_turn(tx: &mut Tx, author: &str) -> Result<u64> {
    let authors_last = tx.last_waiting_turn(author).await?;
    Ok(tx.head.next_turn(authors_last))
}

/// Queues an entry in the current round, in its author's next turn.
pub async fn requeue(tx: &mut Tx, entry: &Entry) -> Result<Entry> {
    let turn = next_turn(tx, &entry.submission.author).await?;
    requeue_in_turn(tx, entry, turn).await
}

pub async fn requeue_in_turn(tx: &mut Tx, entry: &Entry, turn: u64) -> Result<Entry> {
    let still_holds = |measured: &arh_gate::Measurement| {
        measured.fingerprint == tx.head.fingerprint && measured.would_repeat()
    };
    let keeps_measurement = entry.measurement.as_ref().is_some_and(still_holds);
    tx.append(entry.id, Change::Requeued { round: tx.head.round, turn: Some(turn), keeps_measurement }).await
}
