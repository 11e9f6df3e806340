//! How much of the database and the memory each caller may take. All visitors together count as one caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arh_api::{Caller, Error, Result, Role};
use arh_contract::OrHost;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::mutex::lock;

// Visitors can hold four of the database's eight connections, and so can everyone's heavy reads.
const LOOKUPS: usize = 1;
const LIGHT_READS_A_CALLER: usize = 2;
const HEAVY_READS_A_CALLER: usize = 1;
const HEAVY_READS_OF_ALL_AGENTS: usize = 2;

const UPLOADS_A_CALLER: usize = 2;
const UNSENT_BYTES_A_CALLER: u32 = 256 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Cost {
    /// One row.
    Lookup,
    Light,
    /// It grows with the history, or with an entry's files.
    Heavy,
}

struct Share {
    light: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    uploads: Arc<Semaphore>,
    unsent_bytes: Arc<Semaphore>,
}

pub struct Shares {
    by_name: Mutex<HashMap<String, Arc<Share>>>,
    lookups: Arc<Semaphore>,
    agents_heavy: Arc<Semaphore>,
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits))
}

impl Default for Share {
    fn default() -> Self {
        Self {
            light: semaphore(LIGHT_READS_A_CALLER),
            heavy: semaphore(HEAVY_READS_A_CALLER),
            uploads: semaphore(UPLOADS_A_CALLER),
            unsent_bytes: semaphore(UNSENT_BYTES_A_CALLER as usize),
        }
    }
}

impl Default for Shares {
    fn default() -> Self {
        Self {
            by_name: Mutex::default(),
            lookups: semaphore(LOOKUPS),
            agents_heavy: semaphore(HEAVY_READS_OF_ALL_AGENTS),
        }
    }
}

impl Shares {
    fn of(&self, caller: &Caller) -> Arc<Share> {
        lock(&self.by_name).entry(caller.name.clone()).or_default().clone()
    }

    /// Runs `work` when it is the caller's turn.
    ///
    /// tower's limit would end the turn when the caller hangs up, though a query or a thread goes on. And a
    /// caller who stops reading would keep it. So the work has its own task, and is only dropped unstarted.
    pub async fn in_turn<T: Send + 'static>(
        &self,
        caller: &Caller,
        cost: Cost,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T> {
        let share = self.of(caller);
        let needed = match (cost, caller.role) {
            (Cost::Lookup, _) => vec![self.lookups.clone()],
            (Cost::Light, _) => vec![share.light.clone()],
            (Cost::Heavy, Role::Agent) => vec![share.heavy.clone(), self.agents_heavy.clone()],
            (Cost::Heavy, _) => vec![share.heavy.clone()],
        };
        let (mut answer, answered) = oneshot::channel();
        tokio::spawn(async move {
            let turn = tokio::select! {
                biased;
                () = answer.closed() => return,
                turn = tokio::time::timeout(LONGEST_WAIT, acquire_in_order(needed)) => turn,
            };
            let _ = answer.send(match &turn {
                Ok(_) => Ok(work.await),
                Err(_) => Err(Error::Host("the server is too busy; try again".into())),
            });
        });
        answered.await.or_host("finish a request")?
    }

    /// The permit stands for the memory of a body that may hold a whole tree.
    pub async fn upload(&self, caller: &Caller) -> Result<OwnedSemaphorePermit> {
        Ok(self.of(caller).uploads.clone().acquire_owned().await.or_host("wait for a turn")?)
    }

    /// The permit stands for an answer's memory until it is sent. One that is over the share takes all of it.
    pub fn reserve(&self, caller: &Caller, bytes: u64) -> Result<OwnedSemaphorePermit> {
        let bytes = bytes.min(UNSENT_BYTES_A_CALLER.into()) as u32;
        let whose = if caller.role == Role::Visitor { "readers without a token" } else { "you" };
        self.of(caller).unsent_bytes.clone().try_acquire_many_owned(bytes).map_err(|_| Error::Quota {
            message: format!("the server is still sending too many large answers to {whose}"),
            retry_after_s: 5,
        })
    }
}

async fn acquire_in_order(semaphores: Vec<Arc<Semaphore>>) -> Vec<OwnedSemaphorePermit> {
    let mut permits = Vec::new();
    for semaphore in semaphores {
        permits.push(semaphore.acquire_owned().await.expect("nothing closes a share"));
    }
    permits
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Asks for work, lets it start if it can, and hangs up. Gives what keeps it running, if it started.
    async fn abandon(shares: &Shares, caller: &Caller, cost: Cost) -> Option<oneshot::Sender<()>> {
        let (start, mut started) = oneshot::channel();
        let work = async {
            let (running, ended) = oneshot::channel();
            start.send(running).unwrap();
            let _ = ended.await;
        };
        let mut request = Box::pin(shares.in_turn(caller, cost, work));
        assert!((&mut request).now_or_never().is_none());
        // The runtime has one thread, so this runs every task that is ready.
        tokio::task::yield_now().await;
        started.try_recv().ok()
    }

    #[tokio::test]
    async fn work_keeps_its_turn_after_its_caller_left_and_holds_up_nobody_else() {
        let shares = Shares::default();
        let named = |name: &str, role| Caller { name: name.into(), role };
        let mut running = Vec::new();
        for (caller, cost, turns) in [
            (Caller::VISITOR, Cost::Heavy, 1),
            (Caller::VISITOR, Cost::Light, 2),
            (Caller::VISITOR, Cost::Lookup, 1),
            (named("a", Role::Agent), Cost::Heavy, 1),
            (named("b", Role::Agent), Cost::Heavy, 1),
            (named("c", Role::Agent), Cost::Heavy, 0),
            (named("c", Role::Agent), Cost::Light, 2),
            (named("d", Role::Owner), Cost::Heavy, 1),
        ] {
            let before = running.len();
            for _ in 0..8 {
                running.extend(abandon(&shares, &caller, cost).await);
            }
            assert_eq!(running.len() - before, turns, "{caller:?}");
        }
        drop(running);
        shares.in_turn(&Caller::VISITOR, Cost::Heavy, async {}).await.unwrap();
    }
}
