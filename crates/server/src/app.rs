//! What all requests share.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arh_api::{Caller, Result, Standings};
use arh_contract::{Config, OrHost};
use arh_grader::Corpus;
use arh_ledger::Ledger;
use axum::body::Bytes;
use maud::Markup;
use tokio::sync::watch;

use crate::memo::Memo;
use crate::metrics::RequestMetrics;
use crate::mutex::lock;
use crate::shares::{Cost, Shares};
use crate::site::Site;

/// How soon another process's events are noticed.
const POLL: Duration = Duration::from_millis(200);

pub type Shared = Arc<App>;

pub struct App {
    pub ledger: Ledger,
    pub site: Site,
    /// The number of the latest event. It closes when the server stops, which ends all waiting.
    pub latest_event: watch::Receiver<u64>,
    /// Answers that are the same for every reader.
    pub answers: Memo<Bytes>,
    pub lists: Memo<Markup>,
    standings: Memo<Arc<Standings>>,
    pub metrics: Arc<RequestMetrics>,
    pub corpus: Mutex<Option<Arc<Corpus>>>,
    pub shares: Shares,
    /// The hashes of tokens that were good when they were last used.
    known_tokens: Mutex<HashSet<String>>,
}

impl App {
    pub fn start(ledger: Ledger, site: Site, shutdown: impl Future<Output = ()> + Send + 'static) -> Shared {
        let (announce, latest_event) = watch::channel(0);
        let following = follow(ledger.clone(), announce);
        tokio::spawn(async {
            tokio::select! { () = following => {}, () = shutdown => {} }
        });
        Arc::new(Self {
            ledger,
            site,
            latest_event,
            answers: Memo::default(),
            lists: Memo::default(),
            standings: Memo::default(),
            metrics: Arc::default(),
            corpus: Mutex::default(),
            shares: Shares::default(),
            known_tokens: Mutex::default(),
        })
    }

    /// Names the standing in a memo. The best peer is part of it, and changes without an event.
    pub fn status_question(&self) -> String {
        format!("status {:?}", arh_engine::peers::best_peer(self.ledger.challenge()))
    }

    pub fn config(&self) -> &Config {
        &self.ledger.challenge().config
    }

    /// Worked out once for each event, and again at the close.
    pub async fn standings(&self) -> Result<Arc<Standings>> {
        let is_closed = self.config().service.closed_at(jiff::Timestamp::now()).is_some();
        let answer = async { self.ledger.standings().await.map(Arc::new) };
        self.standings.get(&self.ledger, if is_closed { "closed" } else { "open" }, answer).await
    }

    /// Always asks the database. Anyone can make tokens up, so those that are not known take turns.
    pub async fn token_holder(&self, hash: &str) -> Result<Option<Caller>> {
        if let Some(guest) = &self.site.guest {
            return Ok((guest.token_hash == hash).then(|| guest.caller.clone()));
        }
        let is_known = lock(&self.known_tokens).contains(hash);
        let ledger = self.ledger.clone();
        let wanted = hash.to_owned();
        let lookup = async move { ledger.token_holder(&wanted).await };
        let holder = match is_known {
            true => lookup.await?,
            false => self.shares.in_turn(&Caller::VISITOR, Cost::Lookup, lookup).await??,
        };
        match holder {
            Some(_) => lock(&self.known_tokens).insert(hash.into()),
            None => lock(&self.known_tokens).remove(hash),
        };
        Ok(holder)
    }
}

async fn follow(ledger: Ledger, announce: watch::Sender<u64>) {
    let mut commits = ledger.commits();
    loop {
        // Requests report a database that is away.
        if let Ok(head) = ledger.head().await {
            announce.send_if_modified(|seq| std::mem::replace(seq, head.seq) != head.seq);
        }
        let _ = tokio::time::timeout(POLL, commits.changed()).await;
    }
}

/// For work that would hold up other requests.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await.or_host("finish a request")?)
}
