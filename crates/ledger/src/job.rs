//! The one handler for a job, whoever runs it: the command line, the server or a runner.
//!
//! It may be given an entry twice, or late. Only the first measurement that the entry wants is kept.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arh_api::{Caller, EntryId, Error, Result, Status};
use arh_contract::{HostError, Stage, Watch};
use arh_gate::{Change, Entry, Measurement};

use crate::Ledger;
use crate::measure::{Found, Job};

const CANCEL_CHECK: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub enum Performed {
    /// Measured, or no longer wanted.
    Done,
    /// The host's fault. It is recorded, and the entry still wants work.
    Errored(HostError),
}

/// The caller's watch, and a flag of the job's own.
struct JobWatch {
    outer: Arc<dyn Watch + Send>,
    unwanted: AtomicBool,
}

impl Watch for JobWatch {
    fn progress(&self, stage: Stage, share: Option<f64>) {
        self.outer.progress(stage, share);
    }

    fn cancelled(&self) -> bool {
        self.unwanted.cancelled() || self.outer.cancelled()
    }
}

/// Stops the job's programs if its future is dropped.
struct StopOnDrop(Arc<JobWatch>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.unwanted.store(true, Ordering::Relaxed);
    }
}

impl Ledger {
    /// The entries that wait for a job or have one running, in the gate's order.
    pub async fn wanting_work(&self) -> Result<Vec<Entry>> {
        let mut queue = self.store.read().await?.queue(u64::MAX).await?;
        queue.retain(Entry::wants_work);
        Ok(queue)
    }

    /// Measures the entry, and records what it found. It decides nothing.
    pub async fn perform(&self, id: EntryId, watch: Arc<dyn Watch + Send>) -> Result<Performed> {
        let Some(entry) = self.start(id).await? else { return Ok(Performed::Done) };
        let stop = StopOnDrop(Arc::new(JobWatch { outer: watch, unwanted: false.into() }));
        // A database that is away for a while is no reason to lose a long run.
        let patient = Self { store: self.store.patient(), ..self.clone() };
        let job = Job {
            ledger: patient.clone(),
            entry: entry.clone(),
            watch: stop.0.clone(),
            runtime: tokio::runtime::Handle::current(),
        };
        let mut running = tokio::task::spawn_blocking(move || job.measure());
        let found = loop {
            match tokio::time::timeout(CANCEL_CHECK, &mut running).await {
                Ok(ended) => break ended.unwrap_or_else(|panic| Err(HostError::new(panic))),
                Err(_) if self.is_unwanted(&entry).await.unwrap_or(false) => {
                    stop.0.unwanted.store(true, Ordering::Relaxed)
                }
                Err(_) => {}
            }
        };
        match found {
            Ok(found) => patient.keep(&entry, &found).await.map(|()| Performed::Done),
            Err(_) if stop.0.cancelled() => self.release(&entry).await.map(|()| Performed::Done),
            Err(failure) => patient.note_error(&entry, failure).await,
        }
    }

    /// Marks a running entry as queued again, when whoever ran it is gone, unless another has started it since.
    pub async fn release(&self, running: &Entry) -> Result<()> {
        let mut tx = self.store.write().await?;
        if is_latest_start(running, &tx.entry(running.id).await?) {
            tx.append(running.id, Change::Released).await?;
        }
        tx.commit().await
    }

    /// Sends an entry that the gate stepped over, after too many of the host's faults, to the back of the queue.
    pub async fn retry(&self, caller: &Caller, id: EntryId) -> Result<()> {
        let mut tx = self.store.write().await?;
        let entry = tx.entry(id).await?;
        if !caller.owns(&entry) {
            return Err(Error::Forbidden(format!("only its author or the owner can retry entry {id}")));
        }
        if entry.status == Status::Error && !entry.pending {
            self.check_rules(&mut tx).await?;
            self.check_quota(&mut tx, caller).await?;
            tx.append(id, Change::Requeued { round: tx.head.round }).await?;
        }
        tx.commit().await
    }

    /// Records a measurement of `entry`, as it was when its job started, if that is still wanted.
    pub async fn record_measurement(&self, entry: &Entry, measurement: Measurement) -> Result<()> {
        self.keep(entry, &Found { measurement, result: None, audit: None, files: None }).await
    }

    async fn start(&self, id: EntryId) -> Result<Option<Entry>> {
        let mut tx = self.store.write().await?;
        if !tx.entry(id).await?.wants_work() {
            return Ok(None);
        }
        if tx.head.fingerprint != self.challenge.fingerprint() {
            return Err(Error::Usage(
                "the rules here are not those of the current round; see `arh status`".into(),
            ));
        }
        let host = arh_grader::this_host(&self.challenge.config.runner.class).name;
        let entry = tx.append(id, Change::Started { host }).await?;
        tx.commit().await?;
        Ok(Some(entry))
    }

    async fn is_unwanted(&self, started: &Entry) -> Result<bool> {
        Ok(!is_same_job(started, &self.store.read().await?.entry(started.id).await?))
    }

    async fn keep(&self, started: &Entry, found: &Found) -> Result<()> {
        let mut tx = self.store.write().await?;
        let now = tx.entry(started.id).await?;
        if !is_same_job(started, &now) {
            return Ok(());
        }
        if found.measurement.fingerprint != tx.head.fingerprint {
            tx.append(now.id, Change::Released).await?;
            return tx.commit().await;
        }
        let mut measurement = found.measurement.clone();
        if let Some(result) = &found.result {
            measurement.result = Some(tx.put_bytes(&serde_json::to_vec(result)?).await?);
        }
        if let Some(audit) = &found.audit {
            measurement.audit = Some(tx.put_bytes(&serde_json::to_vec(audit)?).await?);
        }
        if let Some(files) = &found.files {
            measurement.archive = Some(tx.put_blob(&files.archive).await?);
            measurement.decompressor = Some(tx.put_blob(&files.decompressor).await?);
        }
        tx.append(now.id, Change::Measured(measurement.into())).await?;
        tx.commit().await
    }

    async fn note_error(&self, started: &Entry, failure: HostError) -> Result<Performed> {
        let mut tx = self.store.write().await?;
        // The fault of a runner that has lost the job says nothing about the one that has it now.
        if !is_latest_start(started, &tx.entry(started.id).await?) {
            return Ok(Performed::Done);
        }
        tx.append(started.id, Change::Errored { failure: failure.clone() }).await?;
        tx.commit().await?;
        Ok(Performed::Errored(failure))
    }
}

fn is_same_job(started: &Entry, now: &Entry) -> bool {
    now.wants_work() && now.turn == started.turn && now.measurement == started.measurement
}

fn is_latest_start(started: &Entry, now: &Entry) -> bool {
    now.status == Status::Running && now.started_at == started.started_at
}
