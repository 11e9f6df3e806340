//! The ledger with no daemon: whichever command needs the work done does it.

mod background;
mod claims;
mod drive;

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{
    Caller, Client, EntryId, EntryView, Error, KeptFile, LogQuery, Overview, Result, ReviewDecision, Role,
    Sources, Status, SubmitRequest, Summary,
};
use arh_contract::text::{printable, shorten};
use arh_contract::{OrHost, Tree, Watch};
use arh_engine::Challenge;
use tokio::runtime::Runtime;

use crate::Ledger;

pub use background::DRAIN_VERB;
pub use claims::{Claim, Claims, default_jobs};

const POLL: Duration = Duration::from_millis(25);

/// Whoever has a shell in the challenge's folder is its owner.
pub fn local_owner() -> Caller {
    let name = ["ARH_AUTHOR", "USER"]
        .iter()
        .find_map(|variable| std::env::var(variable).ok().filter(|name| !name.trim().is_empty()));
    let name = name.map_or("owner".into(), |name| shorten(&printable(&name).replace(['\n', '\t'], " "), 64));
    Caller { name, role: Role::Owner }
}

pub struct LocalClient {
    ledger: Ledger,
    caller: Caller,
    claims: Claims,
    watch: Arc<dyn Watch + Send>,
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
        Ok(Self { claims: Claims::new(ledger.challenge())?, ledger, caller: local_owner(), watch, runtime })
    }

    pub fn new_round(&self, sources: Option<Tree>, reason: &str) -> Result<EntryView> {
        self.block_on(self.ledger.new_round(&self.caller, sources, reason))
    }

    fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Answers a question once what a killed command left is put right. On a full disk it is answered as it stands.
    fn ask<T>(&self, question: impl Future<Output = Result<T>>) -> Result<T> {
        self.block_on(async {
            let _ = self.claims.release_abandoned(&self.ledger).await;
            let _ = self.ledger.decide().await;
            question.await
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
        self.block_on(self.drive(Some(overview.incumbent.id)))?;
        self.ask(self.ledger.overview())
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        self.ask(self.ledger.log(query))
    }

    fn show(&self, id: EntryId) -> Result<EntryView> {
        self.ask(self.ledger.show(&self.caller, id))
    }

    fn diff(&self, id: EntryId) -> Result<Vec<u8>> {
        self.block_on(self.ledger.diff(&self.caller, id))
    }

    fn sources(&self, id: Option<EntryId>) -> Result<Sources> {
        self.ask(self.ledger.sources(&self.caller, id))
    }

    fn copy_kept_file(&self, id: EntryId, file: KeptFile, to: &mut dyn Write) -> Result<()> {
        let blob = self.block_on(self.ledger.kept_file(&self.caller, id, file))?;
        let mut content = blob.open().or_host("read a kept file")?;
        std::io::copy(&mut content, to).or_host("copy a kept file")?;
        Ok(())
    }

    fn incumbents(&self) -> Result<Vec<Summary>> {
        self.ask(self.ledger.incumbents())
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

    fn review(&self, id: EntryId, verdict: ReviewDecision, reason: &str) -> Result<EntryView> {
        self.block_on(self.ledger.review(&self.caller, id, verdict, reason))
    }

    /// Playing the gate again may need runs that were skipped; they are done before this returns.
    fn revoke(&self, id: EntryId, reason: &str) -> Result<EntryView> {
        let revoked = self.block_on(self.ledger.revoke(&self.caller, id, reason))?;
        if let Some(last) = self.block_on(self.last_reopened())? {
            self.block_on(self.drive(Some(last)))?;
        }
        Ok(revoked)
    }

    fn wait(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView> {
        let entry = self.show(id)?.summary;
        if entry.status == Status::Error {
            self.block_on(self.ledger.retry(&self.caller, id))?;
        } else if !entry.pending {
            return self.show(id);
        }
        self.block_on(self.ledger.adopt_rules())?;
        match timeout.map(|timeout| Instant::now().checked_add(timeout)) {
            Some(Some(deadline)) => self.watch_until(id, deadline)?,
            Some(None) => return Err(Error::Usage("that timeout is too long".into())),
            None => self.block_on(self.drive(Some(id)))?,
        }
        self.show(id)
    }
}
