//! What a job is told before each of its steps, and what is recorded of it.
//!
//! An entry may be given to a job twice, or late. Only the first measurement that the entry wants is kept.

use std::fs::File;

use arh_api::{EntryId, Error, Result, Status};
use arh_contract::config::GateMode;
use arh_contract::digest::sha256;
use arh_contract::{HostError, RunResult, Tree};
use arh_gate::{Change, Entry, Head, Measurement, Standing};
use arh_store::{Pace, Upload};

use crate::ledger::Ledger;
use crate::origins::audit_partner;

/// A measurement, and the files that it names by their hashes and that are not stored yet.
pub struct Product {
    pub measurement: Measurement,
    pub documents: Vec<Vec<u8>>,
    pub files: Vec<(String, File)>,
}

impl From<Measurement> for Product {
    fn from(measurement: Measurement) -> Self {
        Self { measurement, documents: Vec::new(), files: Vec::new() }
    }
}

/// What a new score has to be set against.
pub struct Rivals {
    pub standing: Standing,
    /// The ranked entries that no other beats on both score and the compressor's time.
    pub frontier: Vec<Pace>,
}

impl Ledger {
    /// What the gate has yet to decide, in its order.
    pub async fn queue(&self) -> Result<Vec<Entry>> {
        self.store.read().await?.queue(u64::MAX).await
    }

    /// The entries that wait for a job or have one running, in the gate's order.
    pub async fn wanting_work(&self) -> Result<Vec<Entry>> {
        let mut queue = self.queue().await?;
        queue.retain(Entry::wants_work);
        Ok(queue)
    }

    pub async fn running(&self) -> Result<Vec<Entry>> {
        self.store.read().await?.entries_with_status(Status::Running).await
    }

    /// The entry as its job starts, or `None` if it wants none. The other methods take that as `started`.
    pub async fn start_job(&self, id: EntryId, host: String) -> Result<Option<Entry>> {
        let mut tx = self.store.write().await?;
        let entry = tx.entry(id).await?;
        if !entry.wants_work() {
            return Ok(None);
        }
        if tx.head.fingerprint != self.challenge.fingerprint() {
            return Err(Error::Usage(
                "the rules here are not those of the current round; see `arh status`".into(),
            ));
        }
        // A job is given out again only when its last runner is gone. That is counted, and waits for its pause.
        if entry.status == Status::Running {
            tx.append(id, Change::Abandoned).await?;
            tx.commit().await?;
            return Ok(None);
        }
        let started = tx.append(id, Change::Started { host }).await?;
        tx.commit().await?;
        Ok(Some(started))
    }

    pub async fn is_job_wanted(&self, started: &Entry) -> Result<bool> {
        Ok(is_same_job(started, &self.store.read().await?.entry(started.id).await?))
    }

    pub async fn tree_of(&self, entry: &Entry) -> Result<Tree> {
        self.store.despite_outages(|| async { self.store.read().await?.tree_of(entry).await }).await
    }

    /// The sources of a round's baseline.
    pub async fn baseline_tree(&self, head: &Head) -> Result<Tree> {
        let baseline = || async { self.store.read().await?.entry(head.baseline).await };
        self.tree_of(&self.store.despite_outages(baseline).await?).await
    }

    /// A run of the same executables under the same rules, which would end the same way again.
    pub async fn known_run(&self, started: &Entry, programs: &str) -> Result<Option<Measurement>> {
        self.store.despite_outages(|| self.find_known_run(started, programs)).await
    }

    async fn find_known_run(&self, started: &Entry, programs: &str) -> Result<Option<Measurement>> {
        let mut tx = self.store.read().await?;
        let twins = tx.entries_with_programs(programs).await?;
        let fingerprint = self.challenge.fingerprint();
        let is_complete = |run: &Measurement| run.verified || run.fault.is_some();
        let is_usable = |run: &Measurement| {
            run.fingerprint == fingerprint
                && run.would_repeat()
                && (is_complete(run) || !started.full_run_wanted)
        };
        let runs = twins.into_iter().filter_map(|twin| Some((twin.id, twin.measurement.filter(is_usable)?)));
        let Some((id, run)) = runs.min_by_key(|(_, run)| !is_complete(run)) else { return Ok(None) };
        // They may have been pruned.
        if !tx.not_whole(&files_of(&run)).await?.is_empty() {
            return Ok(None);
        }
        let first = run.reused_from.unwrap_or(id);
        Ok(Some(Measurement { reused_from: (first != started.id).then_some(first), ..run.without_audit() }))
    }

    /// `None` until the round's baseline is measured, and on a frontier, where any entry may count.
    pub async fn rivals(&self) -> Result<Option<Rivals>> {
        self.store.despite_outages(|| self.find_rivals()).await
    }

    async fn find_rivals(&self) -> Result<Option<Rivals>> {
        let mut tx = self.store.read().await?;
        let Some(standing) = tx.head.standing.filter(|_| tx.head.mode == GateMode::Incumbent) else {
            return Ok(None);
        };
        let frontier = tx.compression_frontier(&self.challenge.config.runner.class).await?;
        Ok(Some(Rivals { standing, frontier }))
    }

    /// The entry that its audit compares it with.
    pub async fn audit_partner(&self, entry: &Entry, run: &Measurement) -> Result<Entry> {
        self.store
            .despite_outages(|| async { audit_partner(&mut self.store.read().await?, entry, run).await })
            .await
    }

    /// The runs on the present corpus of the entry's base, and of that one's, for as long as they have its sources.
    pub async fn runs_of_same_tree(&self, entry: &Entry) -> Result<Vec<Measurement>> {
        let read = || async {
            let mut tx = self.store.read().await?;
            let mut runs = Vec::new();
            let mut base = entry.submission.base;
            while let Some(id) = base {
                let earlier = tx.entry(id).await?;
                if earlier.submission.tree != entry.submission.tree {
                    break;
                }
                base = earlier.submission.base;
                let Some(run) = earlier.measurement else { continue };
                let result: Option<RunResult> = tx.document(run.result.as_deref()).await?;
                let corpus = result.and_then(|result| result.corpus_sha256);
                if corpus.as_ref() == Some(&self.challenge.config.corpus.sha256) {
                    runs.push(run);
                }
            }
            Ok(runs)
        };
        self.store.despite_outages(read).await
    }

    /// Keeps a round trip that held, so that a failure in the audit does not lose it.
    pub async fn record_verified_run(&self, started: &Entry, run: Product) -> Result<()> {
        self.record(started, run, Change::Verified).await
    }

    pub async fn record_measurement(&self, started: &Entry, product: Product) -> Result<()> {
        self.record(started, product, Change::Measured).await
    }

    async fn record(
        &self,
        started: &Entry,
        product: Product,
        event: fn(Box<Measurement>) -> Change,
    ) -> Result<()> {
        let mut upload = Upload::default();
        for document in &product.documents {
            upload.add_bytes(&sha256(document), document);
        }
        for (hash, file) in &product.files {
            upload.add_file(hash, file)?;
        }
        let store_files = || async {
            if self.is_job_wanted(started).await? {
                self.store.upload(&upload, None).await?;
            }
            Ok(())
        };
        self.store.despite_outages(store_files).await?;
        let run = &product.measurement;
        self.store.despite_outages(|| self.append_run(started, run, event(run.clone().into()))).await
    }

    async fn append_run(&self, started: &Entry, run: &Measurement, event: Change) -> Result<()> {
        let mut tx = self.store.write().await?;
        let now = tx.entry(started.id).await?;
        let is_recorded = matches!(event, Change::Verified(_)) && now.verified_run.as_ref() == Some(run);
        if is_recorded || !is_same_job(started, &now) {
            return Ok(());
        }
        if run.fingerprint != tx.head.fingerprint {
            tx.append(started.id, Change::Released).await?;
            return tx.commit().await;
        }
        tx.keep_files(&files_of(run)).await?;
        tx.append(started.id, event).await?;
        tx.commit().await
    }

    /// The job was stopped on purpose, which is nobody's failure.
    pub async fn release_job(&self, started: &Entry) -> Result<()> {
        self.end_job(started, Change::Released).await.map(drop)
    }

    /// Whoever ran the job is gone.
    pub async fn record_abandoned(&self, started: &Entry) -> Result<()> {
        self.end_job(started, Change::Abandoned).await.map(drop)
    }

    /// False if the job was no longer the entry's.
    pub async fn record_error(&self, started: &Entry, failure: HostError) -> Result<bool> {
        self.end_job(started, Change::Errored { failure }).await
    }

    /// What became of a runner that has lost the job says nothing about the one that has it now.
    async fn end_job(&self, started: &Entry, ending: Change) -> Result<bool> {
        self.store.despite_outages(|| self.append_ending(started, ending.clone())).await
    }

    async fn append_ending(&self, started: &Entry, ending: Change) -> Result<bool> {
        let mut tx = self.store.write().await?;
        let now = tx.entry(started.id).await?;
        if now.status != Status::Running || now.started_at != started.started_at {
            return Ok(false);
        }
        tx.append(started.id, ending).await?;
        tx.commit().await?;
        Ok(true)
    }
}

/// The hashes of all the stored files that it names.
pub(crate) fn files_of(run: &Measurement) -> Vec<&str> {
    [&run.result, &run.audit, &run.archive, &run.decompressor, &run.items]
        .into_iter()
        .chain(run.held_out.as_ref().map(|held_out| &held_out.result))
        .filter_map(Option::as_deref)
        .collect()
}

fn is_same_job(started: &Entry, now: &Entry) -> bool {
    now.wants_work() && now.own_position == started.own_position && now.measurement == started.measurement
}
