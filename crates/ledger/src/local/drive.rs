//! Runs jobs in this process, alongside any other commands that are doing the same.

use std::collections::HashMap;
use std::time::Duration;

use arh_api::{EntryId, Error, Result, Status};
use arh_contract::{HostError, OrHost};
use arh_gate::Entry;
use tokio::task::JoinSet;

use super::{LocalClient, POLL};
use crate::Performed;

/// How often one command tries an entry that the host fails, before it leaves it to the next.
const TRIES: u32 = 3;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(200);

impl LocalClient {
    /// Works on all that comes up to `goal` until that is decided; with no goal, until nothing wants work.
    pub(super) async fn drive(&self, goal: Option<EntryId>) -> Result<()> {
        self.ledger.adopt_rules().await?;
        let mut jobs = JoinSet::new();
        let mut failures: HashMap<EntryId, (u32, HostError)> = HashMap::new();
        loop {
            self.ledger.decide().await?;
            let wanted = self.wanted_for(goal).await?;
            if wanted.is_empty() && jobs.is_empty() {
                self.ledger.decide().await?;
                if self.wanted_for(goal).await?.is_empty() {
                    return self.check_baseline(goal).await;
                }
            }
            let spent = |entry: &Entry| failures.get(&entry.id).filter(|(tries, _)| *tries >= TRIES);
            if let Some((stuck, (_, failure))) =
                wanted.first().and_then(|first| Some((first.id, spent(first)?)))
                && jobs.is_empty()
            {
                return match goal {
                    Some(id) if id != stuck && !failures.contains_key(&id) => Err(Error::Host(format!(
                        "entry {id} stays queued behind entry {stuck}, which the host failed: {failure}\n\
                         Mend that, then run `arh wait {id}`."
                    ))),
                    _ => Ok(()),
                };
            }
            for entry in wanted.iter().filter(|entry| spent(entry).is_none()) {
                let Some(slot) = self.claims.slot()? else { break };
                let Some(claim) = self.claims.entry(entry.id)? else { continue };
                let (ledger, watch, id) = (self.ledger.clone(), self.watch.clone(), entry.id);
                jobs.spawn(async move {
                    let _held = (slot, claim);
                    let performed = ledger.perform(id, watch).await?;
                    if matches!(performed, Performed::Errored(_)) {
                        tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                    }
                    Ok::<_, Error>((id, performed))
                });
            }
            let ended = match tokio::time::timeout(4 * POLL, jobs.join_next()).await {
                Ok(Some(ended)) => ended.or_host("finish a job")??,
                Ok(None) => {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
                Err(_) => continue,
            };
            if let (id, Performed::Errored(failure)) = ended {
                let tries = failures.get(&id).map_or(0, |(tries, _)| *tries);
                failures.insert(id, (tries + 1, failure));
            }
        }
    }

    /// The last entry that a revocation sent back to the gate.
    pub(super) async fn last_reopened(&self) -> Result<Option<EntryId>> {
        let queue = self.ledger.store.read().await?.queue(u64::MAX).await?;
        Ok(queue.iter().rfind(|entry| entry.decided_at.is_some() || entry.is_baseline).map(|entry| entry.id))
    }

    async fn wanted_for(&self, goal: Option<EntryId>) -> Result<Vec<Entry>> {
        let mut queue = self.ledger.store.read().await?.queue(u64::MAX).await?;
        if let Some(id) = goal {
            queue.truncate(queue.iter().position(|entry| entry.id == id).map_or(0, |place| place + 1));
        }
        queue.retain(Entry::wants_work);
        Ok(queue)
    }

    pub(super) async fn check_baseline(&self, goal: Option<EntryId>) -> Result<()> {
        let mut tx = self.ledger.store.read().await?;
        let baseline = tx.entry(tx.head.baseline).await?;
        if baseline.status != Status::Invalid || goal == Some(baseline.id) {
            return Ok(());
        }
        Err(Error::Host(format!(
            "nothing can be judged, because the baseline, entry {}, is invalid: {}\nMend the limits and run `arh round`, \
             or name other sources with `arh round --src DIR`. Waiting entries are kept.",
            baseline.id, baseline.reason
        )))
    }
}
