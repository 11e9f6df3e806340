//! What all requests share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arh_api::Result;
use arh_contract::{Config, OrHost};
use arh_grader::Corpus;
use arh_ledger::Ledger;
use axum::body::Bytes;
use maud::Markup;
use tokio::sync::{OnceCell, Semaphore, watch};

use crate::access::Site;
use crate::memo::Memo;
use crate::metrics::Metrics;
use crate::pages::FrontCache;

/// How soon another process's events are noticed.
const POLL: Duration = Duration::from_millis(200);
const MAX_DOWNLOADS: usize = 32;

pub type Shared = Arc<App>;

pub struct App {
    pub ledger: Ledger,
    pub site: Site,
    /// The number of the latest event. It closes when the server stops, which ends all waiting.
    pub pulse: watch::Receiver<u64>,
    /// Answers that are the same for every reader.
    pub answers: Memo<Bytes>,
    pub lists: Memo<Markup>,
    pub front: FrontCache,
    pub metrics: Metrics,
    pub corpus: OnceCell<Corpus>,
    /// By author, so that the memory taken by bodies is bounded, and nobody waits for another's slow line.
    pub uploads: Mutex<HashMap<String, Arc<Semaphore>>>,
    /// A kept file is in memory while it is sent.
    pub downloads: Arc<Semaphore>,
}

impl App {
    pub fn start(ledger: Ledger, site: Site, shutdown: impl Future<Output = ()> + Send + 'static) -> Shared {
        let (announce, pulse) = watch::channel(0);
        let following = follow(ledger.clone(), announce);
        tokio::spawn(async {
            tokio::select! { () = following => {}, () = shutdown => {} }
        });
        Arc::new(Self {
            ledger,
            site,
            pulse,
            answers: Memo::default(),
            lists: Memo::default(),
            front: FrontCache::default(),
            metrics: Metrics::default(),
            corpus: OnceCell::new(),
            uploads: Mutex::default(),
            downloads: Semaphore::new(MAX_DOWNLOADS).into(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.ledger.challenge().config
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
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await.or_host("finish a request")?)
}
