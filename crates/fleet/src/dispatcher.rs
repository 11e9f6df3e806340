//! The server's part: keeps the queue in step with the ledger, judges leases, and decides.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use arh_api::{EntryId, Result, Status};
use arh_gate::Entry;
use arh_ledger::Ledger;
use arh_ledger::local::{Claims, default_jobs};
use tokio::sync::watch;

use crate::handler::Handler;
use crate::lane::Lane;
use crate::queue::Queue;
use crate::{Notice, Settings, say, slot};

/// How often it looks for other processes' events.
const POLL: Duration = Duration::from_millis(100);
/// Leases and pauses run out without an event.
const LONGEST_BETWEEN_PASSES: Duration = Duration::from_millis(500);
/// After each of the host's faults an entry waits twice as long.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Works until `shutdown`, and then until the jobs that this process has in hand are done.
pub async fn dispatch(ledger: Ledger, settings: Settings, shutdown: impl Future<Output = ()>) -> Result<()> {
    let is_local = settings.database_url.is_none();
    let jobs = match settings.jobs {
        Some(jobs) => jobs,
        None if is_local => default_jobs(ledger.challenge())?,
        None => 0,
    };
    let claims = is_local.then(|| Claims::with_slots(ledger.challenge(), jobs));
    let queue = Queue::open(settings.database_url.as_deref()).await?;
    // The history can still be read, so this does not stop the server.
    if let Err(error) = ledger.adopt_rules().await {
        say(error);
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
        lease: settings.lease,
        in_touch: Instant::now()..Instant::now(),
        faults_seen: HashMap::new(),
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
    lease: Duration,
    /// The latest stretch of time in which the database answered.
    in_touch: std::ops::Range<Instant>,
    /// When each entry was first seen with its present count of the host's faults.
    faults_seen: HashMap<(EntryId, u32), Instant>,
}

impl Dispatcher<'_> {
    async fn run(mut self) -> Infallible {
        let (mut commits, mut trouble) = (self.ledger.commits(), Notice::default());
        let mut last_pass: Option<(u64, Instant)> = None;
        loop {
            let step = async {
                let head = self.ledger.head().await?;
                if last_pass.is_none_or(|(seq, at)| seq != head.seq || at.elapsed() >= LONGEST_BETWEEN_PASSES)
                {
                    last_pass = Some((head.seq, Instant::now()));
                    let lane = Lane::new(self.ledger.challenge(), &head.fingerprint);
                    let passed = self.pass(&lane).await;
                    trouble.set(passed.err());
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
            claims.release_abandoned(self.ledger).await?;
        }

        // In this order: a job that ends between the two readings still has its task, and is not sent again.
        let wanted = self.ledger.wanting_work().await?;
        let waiting: HashMap<EntryId, bool> =
            self.queue.tasks().await?.iter().map(|task| (task.entry, task.waiting)).collect();
        self.note_faults(&wanted);
        let mut missing = Vec::new();
        for entry in &wanted {
            match (entry.status, waiting.get(&entry.id)) {
                (Status::Running, None | Some(true)) if self.claims.is_none() => {
                    self.ledger.release(entry).await?
                }
                (Status::Running, _) | (_, Some(_)) => {}
                (_, None) => missing.extend(Some(entry).filter(|entry| !self.is_pausing(entry))),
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
            say(format_args!(
                "a runner has been silent for {} s; its jobs go to others",
                self.lease.as_secs()
            ));
        }
        Ok(())
    }

    fn note_faults(&mut self, wanted: &[Entry]) {
        let faults = wanted.iter().filter(|entry| entry.errors > 0).map(|entry| (entry.id, entry.errors));
        let seen_at = |fault| (fault, self.faults_seen.get(&fault).copied().unwrap_or_else(Instant::now));
        self.faults_seen = faults.map(seen_at).collect();
    }

    fn is_pausing(&self, entry: &Entry) -> bool {
        self.faults_seen.get(&(entry.id, entry.errors)).is_some_and(|seen| {
            seen.elapsed() < LONGEST_PAUSE.min(FIRST_PAUSE * 2u32.saturating_pow(entry.errors - 1))
        })
    }
}
