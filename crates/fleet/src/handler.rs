//! What a task does, on either database, in the server or on a runner.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{EntryId, Result};
use arh_contract::Unwatched;
use arh_ledger::Ledger;
use tokio::sync::watch;

use crate::job::{self, Performed};
use crate::local::{Claim, Claims};

const CLAIM_POLL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Handler {
    pub ledger: Ledger,
    /// With the ledger in `.arh/`, commands in the challenge's folder work on the same entries and cores.
    pub claims: Option<Claims>,
    pub draining: watch::Receiver<bool>,
}

impl Handler {
    /// False if this host failed. Either way the task is over, and the dispatcher sees what the entry still wants.
    pub async fn handle(&self, id: EntryId) -> bool {
        let failure = match self.perform(id).await {
            Ok(Performed::Done) => return true,
            Ok(Performed::Failed(failure)) => failure.to_string(),
            Err(error) => error.to_string(),
        };
        tracing::warn!("entry {id}: {failure}");
        false
    }

    async fn perform(&self, id: EntryId) -> Result<Performed> {
        let _claimed = match &self.claims {
            Some(claims) => match self.claim(claims, id).await? {
                None => return Ok(Performed::Done),
                claimed => claimed,
            },
            None => None,
        };
        let started = Instant::now();
        tracing::info!("entry {id}: taken");
        let performed = job::perform(&self.ledger, id, Arc::new(Unwatched)).await?;
        if matches!(performed, Performed::Done) {
            tracing::info!("entry {id}: done in {:.1} s", started.elapsed().as_secs_f64());
        }
        Ok(performed)
    }

    /// Waits for a place on this machine. `None` if another command has the entry, or on a drain.
    async fn claim(&self, claims: &Claims, id: EntryId) -> Result<Option<[Claim; 2]>> {
        while !*self.draining.borrow() {
            if let Some(slot) = claims.slot()? {
                return Ok(claims.entry(id)?.map(|entry| [slot, entry]));
            }
            tokio::time::sleep(CLAIM_POLL).await;
        }
        Ok(None)
    }
}
