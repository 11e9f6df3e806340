//! The one handler for a job, whoever runs it. Each way in which it can end is recorded.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arh_api::{EntryId, Result};
use arh_contract::{HostError, Stage, Watch};
use arh_gate::Entry;
use arh_ledger::Ledger;

use crate::measure::Measuring;

const CANCEL_CHECK: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub enum Performed {
    /// Measured, or no longer wanted.
    Done,
    /// It is recorded, and the entry still wants work.
    Failed(HostError),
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

/// Measures the entry, and records what it found. It decides nothing.
pub async fn perform(ledger: &Ledger, id: EntryId, outer: Arc<dyn Watch + Send>) -> Result<Performed> {
    let host = arh_grader::this_host(&ledger.challenge().config.runner.class);
    let Some(entry) = ledger.start_job(id, host.name.clone()).await? else { return Ok(Performed::Done) };
    let watch = Arc::new(JobWatch { outer, unwanted: false.into() });
    let _stop = StopOnDrop(watch.clone());
    let patient = ledger.patient();
    let measuring = Measuring { ledger: &patient, entry: &entry, host, watch: watch.clone() };
    let measured = tokio::select! {
        measured = measuring.run() => measured,
        never = stop_when_unwanted(ledger, &entry, &watch) => match never {},
    };
    let Err(error) = measured else { return Ok(Performed::Done) };
    if watch.cancelled() {
        patient.release_job(&entry).await?;
        return Ok(Performed::Done);
    }
    let is_counted = patient.record_error(&entry, error.clone()).await?;
    Ok(if is_counted { Performed::Failed(error) } else { Performed::Done })
}

async fn stop_when_unwanted(ledger: &Ledger, entry: &Entry, watch: &JobWatch) -> Infallible {
    loop {
        tokio::time::sleep(CANCEL_CHECK).await;
        // A database that does not answer is no reason to stop.
        if let Ok(false) = ledger.is_job_wanted(entry).await {
            watch.unwanted.store(true, Ordering::Relaxed);
        }
    }
}
