//! The owner's review of a held entry, and sign-off of an accepted one.

use arh_api::{Caller, EntryId, EntryView, Error, Result, ReviewDecision, Status};
use arh_gate::{Additions, Change, Entry};
use arh_store::Tx;

use crate::ledger::Ledger;
use crate::origins::first_additions;
use crate::owner::clean_reason;
use crate::waiting::requeue;

impl Ledger {
    pub async fn review(
        &self,
        caller: &Caller,
        id: EntryId,
        decision: ReviewDecision,
        reason: &str,
    ) -> Result<EntryView> {
        caller.must_be_owner()?;
        let reason = clean_reason(reason)?;
        let by = caller.name.clone();
        let rejected_change = match decision {
            ReviewDecision::Reject => self.change_of(id).await?,
            ReviewDecision::Approve => Additions::default(),
        };
        let mut tx = self.write_decided().await?;
        let entry = tx.entry(id).await?;
        match (entry.status, decision) {
            _ if entry.pending => {
                return Err(Error::Conflict(format!(
                    "entry {id} is not decided yet; `arh wait {id}` waits for that"
                )));
            }
            (Status::Held, ReviewDecision::Approve) => self.approve(&mut tx, &entry, by, reason).await?,
            (Status::Held, ReviewDecision::Reject) => {
                tx.put_first_additions(id, &rejected_change).await?;
                tx.append(id, Change::ended(Status::Rejected, format!("rejected by {by}: {reason}"))).await?;
            }
            (Status::Accepted, ReviewDecision::Approve) => sign_off(&mut tx, entry, by, reason).await?,
            (Status::Accepted, ReviewDecision::Reject) => {
                return Err(Error::Conflict(format!(
                    "entry {id} is accepted; `arh revoke {id}` takes it out"
                )));
            }
            (status, _) => {
                return Err(Error::Conflict(format!(
                    "entry {id} is {status}, and only a held or accepted entry can be reviewed"
                )));
            }
        }
        self.conclude(tx, caller, id).await
    }

    /// Reading every earlier tree takes long, so no writer must wait for it.
    async fn change_of(&self, id: EntryId) -> Result<Additions> {
        let mut tx = self.store.read().await?;
        let entry = tx.entry(id).await?;
        if entry.submission.tree.is_none() {
            return Ok(Additions::default());
        }
        let entries = tx.entries_from(0).await?;
        Ok(first_additions(&mut tx, &entry, &entries).await?.0)
    }

    async fn approve(&self, tx: &mut Tx, entry: &Entry, by: String, reason: String) -> Result<()> {
        self.follow_rules(tx).await?;
        let reached = tx.head.reached;
        let approval = Change::Approved { by, reason, after: reached.turn, after_arrival: reached.arrival };
        let approved = tx.append(entry.id, approval).await?;
        // Format 1 left held entries behind in their rounds, and reinstating does too.
        if entry.submission.round != tx.head.round {
            requeue(tx, &approved).await?;
        }
        Ok(())
    }
}

/// A round's baseline has no gain of its own, so the entry that it was carried from is signed off too.
async fn sign_off(tx: &mut Tx, entry: Entry, by: String, reason: String) -> Result<()> {
    if entry.approval.is_some() {
        return Err(Error::Conflict(format!("entry {} is approved already", entry.id)));
    }
    let signature = Change::SignedOff { by, reason };
    tx.append(entry.id, signature.clone()).await?;
    if entry.is_baseline {
        let entries = tx.entries_from(0).await?;
        let original = arh_gate::original(&entries, entry.id);
        if original.approval.is_none() && original.status == Status::Accepted {
            tx.append(original.id, signature).await?;
        }
    }
    Ok(())
}
