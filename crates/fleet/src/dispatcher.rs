//! The server's part: keeps the queue in step with the ledger, judges leases, and decides.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use arh_api::{EntryId, Result, Status};
use arh_ledger::Ledger;
use jiff::Timestamp;
use tokio::sync::watch;

use crate::handler::Handler;
use crate::lane::Lane;
use crate::local::{Claims, default_jobs};
use crate::notice::Notice;
use crate::queue::Queue;
use crate::{policy, slot};

/// How often it looks for other processes' events.
const POLL: Duration = Duration::from_millis(100);
/// Leases and pauses run out without an event.
const LONGEST_BETWEEN_PASSES: Duration = Duration::from_millis(500);

pub const DEFAULT_LEASE_S: u64 = 30;
/// A few heartbeats.
pub const SHORTEST_LEASE_S: u64 = 3;

/// The server's.
#[derive(Clone)]
pub struct Settings {
    /// The PostgreSQL database that the ledger is in, if it is not in `.arh/`.
    pub database_url: Option<String>,
    /// How many jobs the server runs itself. By default, as many as the machine holds, or none with PostgreSQL.
    pub jobs: Option<usize>,
    /// How long a runner may be silent before its jobs go to others.
    pub lease: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { database_url: None, jobs: None, lease: Duration::from_secs(DEFAULT_LEASE_S) }
    }
}

/// Works until `shutdown`, and then until the jobs that this process has in hand are done. `passed` is told of
/// each pass over the queue that went well.
pub async fn dispatch(
    ledger: Ledger,
    settings: Settings,
    passed: watch::Sender<Instant>,
    shutdown: impl Future<Output = ()>,
) -> Result<()> {
    let is_local = settings.database_url.is_none();
    let jobs = match settings.jobs {
        Some(jobs) => jobs,
        None if is_local => default_jobs(ledger.challenge())?,
        None => 0,
    };
    let claims = is_local.then(|| Claims::new(ledger.challenge(), jobs));
    let queue = Queue::open(settings.database_url.as_deref()).await?;
    // The history can still be read, so this does not stop the server.
    if let Err(error) = ledger.adopt_rules().await {
        tracing::warn!("{error}");
    }

    let (drain, draining) = watch::channel(false);
    let handler = Handler { ledger: ledger.clone(), claims: claims.clone(), draining };
    let stopping = async {
        shutdown.await;
        drain.send_replace(true);
    };
    let working = async { tokio::join!(stopping, slot::work(&queue, handler, jobs)) };
    let dispatcher = Dispatcher {
        ledger: &ledger,
        queue: &queue,
        claims,
        passed,
        lease: settings.lease,
        in_touch: Instant::now()..Instant::now(),
    };
    tokio::select! {
        _ = working => {}
        never = dispatcher.run() => match never {},
    }
    ledger.decide().await
}

struct Dispatcher<'a> {
    ledger: &'a Ledger,
    queue: &'a Queue,
    claims: Option<Claims>,
    passed: watch::Sender<Instant>,
    lease: Duration,
    /// The latest stretch of time in which the database answered.
    in_touch: std::ops::Range<Instant>,
}

impl Dispatcher<'_> {
    async fn run(mut self) -> Infallible {
        let mut commits = self.ledger.commits();
        let mut trouble = Notice::default();
        let mut last_pass: Option<(u64, Instant)> = None;
        loop {
            let step = async {
                let head = self.ledger.head().await?;
                if last_pass.is_none_or(|(seq, at)| seq != head.seq || at.elapsed() >= LONGEST_BETWEEN_PASSES)
                {
                    last_pass = Some((head.seq, Instant::now()));
                    let lane = Lane::new(self.ledger.challenge(), &head.fingerprint);
                    self.pass(&lane).await?;
                    self.passed.send_replace(Instant::now());
                    trouble.set(None::<&str>);
                }
                Result::<()>::Ok(())
            };
            if let Err(error) = step.await {
                trouble.set(Some(error));
            }
            let _ = tokio::time::timeout(POLL, commits.changed()).await;
        }
    }

    async fn pass(&mut self, lane: &Lane) -> Result<()> {
        self.ledger.decide().await?;
        self.queue.sweep(lane).await?;
        self.expire_leases(lane).await?;
        if let Some(claims) = &self.claims {
            claims.record_abandoned(self.ledger).await?;
        }

        // In this order: a job that ends between the two readings still has its task, and is not sent again.
        let wanted = self.ledger.wanting_work().await?;
        let waiting: HashMap<EntryId, bool> =
            self.queue.tasks().await?.iter().map(|task| (task.entry, task.waiting)).collect();
        let now = Timestamp::now();
        let mut missing = Vec::new();
        for entry in &wanted {
            match (entry.status, waiting.get(&entry.id)) {
                (Status::Running, None | Some(true)) if self.claims.is_none() => {
                    self.ledger.record_abandoned(entry).await?
                }
                // apalis could delay a task, but it orders tasks by that same time, and the gate's order must hold.
                (_, None) if policy::is_due(entry, now) => missing.push(entry),
                _ => {}
            }
        }
        self.queue.push(lane, &missing).await
    }

    /// While the database was away nobody could renew a lease, so all get a whole one once it is back.
    async fn expire_leases(&mut self, lane: &Lane) -> Result<()> {
        let now = Instant::now();
        if now - self.in_touch.end > self.lease / 2 {
            self.in_touch.start = now;
        }
        self.in_touch.end = now;
        if now - self.in_touch.start >= self.lease && self.queue.expire(lane, self.lease).await? > 0 {
            tracing::warn!("a runner has been silent for {} s; its jobs go to others", self.lease.as_secs());
        }
        Ok(())
    }
}
