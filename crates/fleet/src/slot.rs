//! A place for one job at a time, which outlives the database's faults and its own.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use apalis::prelude::WorkerContext;
use arh_api::{EntryId, Result};
use arh_contract::OrHost;
use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::handler::Handler;
use crate::host::check_host;
use crate::lane::Lane;
use crate::notice::Notice;
use crate::queue::{HEARTBEAT, Queue};

const REST: Duration = Duration::from_secs(1);
const PAUSE_BETWEEN_CHECKS: Duration = Duration::from_secs(5);

/// Runs up to `jobs` at a time until the handler drains, and then finishes those in hand.
pub async fn work(queue: &Queue, handler: Handler, jobs: usize) {
    arh_engine::set_slots(jobs);
    let lane = Lane::of_runner(handler.ledger.challenge());
    let slot = || Slot {
        queue: queue.clone(),
        lane: lane.clone(),
        handler: handler.clone(),
        in_hand: Arc::default(),
        host_failed: Arc::default(),
    };
    join_all((0..jobs).map(|_| slot().run())).await;
}

#[derive(Clone)]
struct Slot {
    queue: Queue,
    lane: Lane,
    handler: Handler,
    /// Locked while a job runs.
    in_hand: Arc<Mutex<()>>,
    host_failed: Arc<AtomicBool>,
}

impl Slot {
    /// apalis's monitor restarts a worker under its old name, and without waiting for a job that still runs.
    async fn run(self) {
        let mut trouble = Notice::default();
        loop {
            trouble.set(self.shift().await.err().map(|error| format!("{error}; trying again")));
            drop(self.in_hand.lock().await);
            tokio::select! {
                biased;
                () = self.drained() => return,
                () = self.recover() => {}
            }
        }
    }

    /// One worker's life. Each has a new name, so that a task which the last could not hand back loses its lease.
    async fn shift(&self) -> Result<()> {
        let worker = WorkerContext::new(&format!("{:016x}", getrandom::u64().or_host("get random bytes")?));
        let slot = self.clone();
        let context = worker.clone();
        // apalis drops a task's future when it loses the database, so the job runs beside it.
        let handle = move |id| {
            let job = slot.clone().start_job(id, context.clone());
            async move {
                if let Err(panic) = job.await {
                    tracing::error!("entry {id}: {panic}");
                }
            }
        };
        let mut working = pin!(self.queue.work(&self.lane, &worker, handle));
        tokio::select! {
            // A worker cannot be stopped until it has been polled.
            biased;
            ended = &mut working => return ended,
            () = self.drained() => worker.stop().or_host("stop a worker")?,
        }
        working.await
    }

    fn start_job(self, id: EntryId, worker: WorkerContext) -> tokio::task::JoinHandle<()> {
        let in_hand = self.in_hand.clone().try_lock_owned().expect("a worker has one task at a time");
        tokio::spawn(async move {
            let _in_hand = in_hand;
            let Ok(sound) = tokio::select! {
                sound = self.handler.handle(id) => Ok(sound),
                never = self.keep_lease(&worker) => Err(never),
            };
            if !sound {
                self.host_failed.store(true, Ordering::Relaxed);
                let _ = worker.stop();
            }
        })
    }

    /// apalis's own heartbeat ends as soon as its worker drains or fails, however long the job still runs.
    async fn keep_lease(&self, worker: &WorkerContext) -> Infallible {
        loop {
            sleep(HEARTBEAT).await;
            let _ = self.queue.renew_lease(&self.lane, worker).await;
        }
    }

    /// A broken runner fails fast, and would take job after job from the sound ones. A lone server has no others.
    async fn recover(&self) {
        sleep(REST).await;
        if !self.host_failed.swap(false, Ordering::Relaxed) || self.handler.claims.is_some() {
            return;
        }
        let mut trouble = Notice::default();
        while let Err(error) = check_host(self.handler.ledger.challenge()).await {
            trouble.set(Some(format!("taking no jobs until this is mended: {error}")));
            sleep(PAUSE_BETWEEN_CHECKS).await;
        }
    }

    async fn drained(&self) {
        let _ = self.handler.draining.clone().wait_for(|draining| *draining).await;
    }
}
