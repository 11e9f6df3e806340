//! The submission verbs, on the history in the challenge's own folder.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use arh_api::{
    Caller, Client, EntryId, EntryView, Error, HeldOutView, KeptFile, LogQuery, Overview, Result,
    ReviewDecision, Revocation, RevokeRequest, Sources, Standings, Status, SubmitRequest, Summary,
};
use arh_contract::{OrHost, Tree, Watch};
use arh_engine::Challenge;
use arh_fleet::local::LocalWorker;
use arh_ledger::{Ledger, local_owner};
use tokio::runtime::Runtime;

pub struct LocalClient {
    ledger: Ledger,
    caller: Caller,
    worker: LocalWorker,
    runtime: Runtime,
}

impl LocalClient {
    pub fn open(challenge: Challenge, watch: Arc<dyn Watch + Send>) -> Result<Self> {
        Self::with(Ledger::open(challenge), watch)
    }

    /// Starts the history if there is none.
    pub fn create(challenge: Challenge, watch: Arc<dyn Watch + Send>) -> Result<Self> {
        let client = Self::with(Ledger::connect(challenge, None), watch)?;
        client.block_on(client.ledger.create(&client.caller))?;
        Ok(client)
    }

    fn with(opening: impl Future<Output = Result<Ledger>>, watch: Arc<dyn Watch + Send>) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().or_host("start a runtime")?;
        let ledger = runtime.block_on(opening)?;
        let worker = LocalWorker::new(ledger.clone(), watch)?;
        Ok(Self { ledger, caller: local_owner(), worker, runtime })
    }

    /// The background process's work.
    pub fn drain(&self) -> Result<()> {
        self.block_on(self.worker.drain())
    }

    fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Answers a question once the history is up to date. On a full disk it is answered as it stands.
    fn ask<T>(&self, question: impl Future<Output = Result<T>>) -> Result<T> {
        self.block_on(async {
            let _ = self.ledger.note_settings().await;
            let _ = self.worker.tidy().await;
            question.await
        })
    }

    /// Does the runs that playing the gate again needs.
    fn finish_replay(&self, revocation: Revocation) -> Result<Revocation> {
        if revocation.dry_run {
            return Ok(revocation);
        }
        self.block_on(async {
            let queue = self.ledger.queue().await?;
            if let Some(last) = queue.iter().rfind(|entry| entry.decided_at.is_some() || entry.is_baseline) {
                self.worker.work_until(Some(last.id)).await?;
            }
            let entry = self.ledger.show(&self.caller, revocation.entry.summary.id).await?;
            let new_incumbent = self.ledger.head().await?.incumbent;
            Ok(Revocation { entry, new_incumbent, contenders: Vec::new(), ..revocation })
        })
    }
}

impl Drop for LocalClient {
    fn drop(&mut self) {
        self.block_on(self.ledger.close());
    }
}

impl Client for LocalClient {
    /// The first question is when the baseline is first needed.
    fn status(&self) -> Result<Overview> {
        let overview = self.ask(self.ledger.overview())?;
        if !overview.incumbent.pending || overview.rules_changed {
            return Ok(overview);
        }
        self.block_on(self.worker.work_until(Some(overview.incumbent.id)))?;
        self.ask(self.ledger.overview())
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        self.ask(self.ledger.log(query))
    }

    fn show(&self, id: EntryId) -> Result<EntryView> {
        self.ask(self.ledger.show(&self.caller, id))
    }

    fn held_out(&self, id: EntryId) -> Result<Option<HeldOutView>> {
        self.block_on(self.ledger.held_out(&self.caller, id))
    }

    fn diff(&self, id: EntryId) -> Result<Vec<u8>> {
        self.block_on(self.ledger.diff(&self.caller, id))
    }

    fn sources(&self, id: Option<EntryId>) -> Result<Sources> {
        self.ask(self.ledger.sources(&self.caller, id))
    }

    fn copy_kept_file(&self, id: EntryId, file: KeptFile, to: &mut dyn Write) -> Result<()> {
        self.block_on(self.ledger.copy_kept_file(&self.caller, id, file, to))
    }

    fn incumbents(&self) -> Result<Vec<Summary>> {
        self.ask(self.ledger.incumbents())
    }

    fn decompressors(&self) -> Result<BTreeSet<String>> {
        self.block_on(self.ledger.decompressors(&self.caller))
    }

    fn copy_decompressor(&self, sha256: &str, to: &mut dyn Write) -> Result<()> {
        self.block_on(self.ledger.copy_decompressor(&self.caller, sha256, to))
    }

    fn standings(&self) -> Result<Standings> {
        self.ask(self.ledger.standings())
    }

    fn has_tree(&self, tree_sha256: &str) -> Result<bool> {
        self.block_on(self.ledger.has_tree(tree_sha256))
    }

    fn submit(&self, request: SubmitRequest) -> Result<EntryView> {
        self.ask(self.ledger.submit(&self.caller, request))
    }

    fn cancel(&self, id: EntryId) -> Result<EntryView> {
        self.ask(self.ledger.cancel(&self.caller, id))
    }

    fn review(&self, id: EntryId, decision: ReviewDecision, reason: &str) -> Result<EntryView> {
        self.ask(self.ledger.review(&self.caller, id, decision, reason))
    }

    fn revoke(&self, id: EntryId, request: &RevokeRequest) -> Result<Revocation> {
        self.finish_replay(self.ask(self.ledger.revoke(&self.caller, id, request))?)
    }

    fn reinstate(&self, id: EntryId, reason: &str) -> Result<Revocation> {
        self.finish_replay(self.ask(self.ledger.reinstate(&self.caller, id, reason))?)
    }

    /// No server will measure the entries that the round carries over, so this does.
    fn new_round(&self, sources: Option<Tree>, note: &str) -> Result<EntryView> {
        let baseline = self.ask(self.ledger.new_round(&self.caller, sources, note))?;
        self.block_on(self.worker.work_until(None))?;
        self.show(baseline.summary.id)
    }

    fn wait(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView> {
        let entry = self.show(id)?;
        if entry.summary.status == Status::Error {
            self.block_on(self.ledger.retry(&self.caller, id))?;
        } else if !entry.summary.pending {
            return Ok(entry);
        }
        self.block_on(self.ledger.adopt_rules())?;
        match timeout {
            Some(timeout) => self.block_on(self.worker.watch_for(id, timeout))?,
            None => self.block_on(self.worker.work_until(Some(id)))?,
        }
        let entry = self.show(id)?;
        if entry.summary.pending
            && entry.summary.status != Status::Error
            && let Some(reason) = self.block_on(self.ledger.blocked_reason())?
        {
            return Err(Error::Host(reason));
        }
        Ok(entry)
    }
}
