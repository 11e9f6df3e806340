//! Runs jobs in this process, alongside any other commands that are doing the same.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use arh_api::{EntryId, Error, Result};
use arh_contract::{HostError, OrHost, Watch};
use arh_gate::{Entry, MAX_ERRORS};
use arh_ledger::Ledger;
use jiff::Timestamp;
use tokio::task::JoinSet;

use super::background::{self, Turn};
use super::claims::{Claims, default_jobs};
use crate::job::{Performed, perform};
use crate::policy;

const POLL: Duration = Duration::from_millis(25);
/// A command that someone waits for leaves an entry to the background after this many failures in a row.
const FOREGROUND_ERRORS: u32 = 3;

pub struct LocalWorker {
    ledger: Ledger,
    claims: Claims,
    watch: Arc<dyn Watch + Send>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Someone has just asked, perhaps after mending the host, so an entry's first try here waits for no pause.
    Foreground,
    Background,
}

/// One stretch of work.
struct Shift {
    place: Place,
    goal: Option<EntryId>,
    jobs: JoinSet<Result<(EntryId, Performed)>>,
    /// The latest failure of each entry that has failed in this shift.
    failures: HashMap<EntryId, HostError>,
}

impl LocalWorker {
    pub fn new(ledger: Ledger, watch: Arc<dyn Watch + Send>) -> Result<Self> {
        let jobs = default_jobs(ledger.challenge())?;
        arh_engine::set_slots(jobs);
        Ok(Self { claims: Claims::new(ledger.challenge(), jobs), ledger, watch })
    }

    /// Records what a killed command left, and decides what can be decided.
    pub async fn tidy(&self) -> Result<()> {
        self.claims.record_abandoned(&self.ledger).await?;
        self.ledger.decide().await
    }

    /// Works on all that comes up to `goal` until that is decided; with no goal, until nothing wants work.
    /// What the host keeps failing goes on in the background.
    pub async fn work_until(&self, goal: Option<EntryId>) -> Result<()> {
        let Some((stuck, failure)) = self.work(Place::Foreground, goal).await? else { return Ok(()) };
        background::drain_in_background(self.ledger.challenge())?;
        match goal {
            Some(id) if id != stuck && !self.has_failed(id).await? => Err(Error::Host(format!(
                "entry {id} stays queued behind entry {stuck}, which the host failed: {failure}\n\
                 Mend that, then run `arh wait {id}`."
            ))),
            _ => Ok(()),
        }
    }

    /// Has a background process do the work, and watches until the entry is decided or `timeout` passes.
    pub async fn watch_for(&self, id: EntryId, timeout: Duration) -> Result<()> {
        let mut process = background::start(self.ledger.challenge())?;
        let started = std::time::Instant::now();
        while started.elapsed() < timeout && self.ledger.is_pending(id).await? {
            if process.has_ended() && !Turn::is_taken(&self.claims)? {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        process.detach();
        Ok(())
    }

    /// The background process's work.
    pub async fn drain(&self) -> Result<()> {
        let Some(_turn) = Turn::take(&self.claims, POLL).await? else { return Ok(()) };
        self.work(Place::Background, None).await.map(drop)
    }

    /// Gives the entry that it gave up on, if any.
    async fn work(&self, place: Place, goal: Option<EntryId>) -> Result<Option<(EntryId, HostError)>> {
        self.ledger.adopt_rules().await?;
        let mut shift = Shift { place, goal, jobs: JoinSet::new(), failures: HashMap::new() };
        loop {
            self.tidy().await?;
            let wanted = self.wanted_for(shift.goal).await?;
            if shift.jobs.is_empty() {
                match wanted.first() {
                    // Another command may have stored the last measurement just now.
                    None => {
                        self.ledger.decide().await?;
                        if self.wanted_for(shift.goal).await?.is_empty() {
                            return Ok(None);
                        }
                    }
                    Some(first) if shift.has_given_up(first) => {
                        return Ok(shift.failures.remove_entry(&first.id));
                    }
                    Some(_) => {}
                }
            }
            self.start_jobs(&mut shift, &wanted)?;
            shift.await_a_job().await?;
        }
    }

    fn start_jobs(&self, shift: &mut Shift, wanted: &[Entry]) -> Result<()> {
        for entry in wanted {
            if !shift.may_start(entry) {
                continue;
            }
            let Some(slot) = self.claims.slot()? else { break };
            let Some(claim) = self.claims.entry(entry.id)? else { continue };
            let ledger = self.ledger.clone();
            let watch = self.watch.clone();
            let id = entry.id;
            shift.jobs.spawn(async move {
                let _held = (slot, claim);
                Ok((id, perform(&ledger, id, watch).await?))
            });
        }
        Ok(())
    }

    async fn wanted_for(&self, goal: Option<EntryId>) -> Result<Vec<Entry>> {
        let mut queue = self.ledger.queue().await?;
        if let Some(id) = goal {
            queue.truncate(queue.iter().position(|entry| entry.id == id).map_or(0, |place| place + 1));
        }
        // One that the gate will step over wants nothing more.
        queue.retain(|entry| entry.wants_work() && (entry.errors < MAX_ERRORS || entry.is_baseline));
        Ok(queue)
    }

    async fn has_failed(&self, id: EntryId) -> Result<bool> {
        Ok(self.ledger.queue().await?.iter().any(|entry| entry.id == id && entry.errors > 0))
    }
}

impl Shift {
    fn has_given_up(&self, entry: &Entry) -> bool {
        let most_errors = if self.place == Place::Foreground { FOREGROUND_ERRORS } else { MAX_ERRORS };
        self.failures.contains_key(&entry.id) && entry.errors >= most_errors
    }

    fn may_start(&self, entry: &Entry) -> bool {
        if self.place == Place::Foreground && !self.failures.contains_key(&entry.id) {
            return policy::may_be_tried(entry);
        }
        policy::is_due(entry, Timestamp::now()) && !self.has_given_up(entry)
    }

    /// Returns soon whether or not one ends, since other commands change what there is to do.
    async fn await_a_job(&mut self) -> Result<()> {
        match tokio::time::timeout(4 * POLL, self.jobs.join_next()).await {
            Ok(Some(ended)) => {
                if let (id, Performed::Failed(failure)) = ended.or_host("finish a job")?? {
                    self.failures.insert(id, failure);
                }
            }
            Ok(None) => tokio::time::sleep(POLL).await,
            Err(_) => {}
        }
        Ok(())
    }
}
