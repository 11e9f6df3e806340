//! The process's one pool of slots. A compiler, a compressor or a decompressor runs only in one of them.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use arh_contract::config::Limits;
use arh_contract::{HostError, Watch};

const CANCEL_CHECK: Duration = Duration::from_millis(50);

static POOL: Pool = Pool::new();

/// Waits for a free slot, first come first served. Whoever holds one must not wait for another.
pub fn take_slot(watch: &dyn Watch) -> Result<Slot, HostError> {
    POOL.take(watch)
}

/// A slot that nobody wants. It never waits, so the holder of another may ask.
pub fn take_spare_slot() -> Option<Slot> {
    POOL.take_spare()
}

/// Sets the pool's size, at start-up. It has at least one slot.
pub fn set_slots(count: usize) {
    POOL.state().size = Some(count.max(1));
    POOL.changed.notify_all();
}

/// Gives the pool as many slots as [`fit_on_host`], unless it has a size already.
pub fn set_default_slots(limits: &Limits) -> Result<(), HostError> {
    if POOL.state().size.is_none() {
        let count = fit_on_host(limits)?;
        POOL.state().size.get_or_insert(count);
    }
    Ok(())
}

/// One for each core, until the size is set.
pub fn slot_count() -> usize {
    POOL.state().size()
}

/// As many programs as the cores and the memory hold at their caps, and at least one.
pub fn fit_on_host(limits: &Limits) -> Result<usize, HostError> {
    let largest_cap_mib = limits.compress_memory_mib.max(limits.decompress_memory_mib);
    let by_memory = arh_sandbox::usable_memory_mib()? / largest_cap_mib;
    Ok(cores().min(by_memory as usize).max(1))
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Held while one process runs.
pub struct Slot(&'static Pool);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.state().taken -= 1;
        self.0.changed.notify_all();
    }
}

struct Pool {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    size: Option<usize>,
    taken: usize,
    /// The tickets of those who wait, oldest first.
    waiting: VecDeque<u64>,
    next_ticket: u64,
}

impl State {
    fn size(&self) -> usize {
        self.size.unwrap_or_else(cores)
    }

    fn has_room(&self) -> bool {
        self.taken < self.size()
    }
}

impl Pool {
    const fn new() -> Self {
        let state = State { size: None, taken: 0, waiting: VecDeque::new(), next_ticket: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&'static self, watch: &dyn Watch) -> Result<Slot, HostError> {
        let ticket = self.join_queue();
        let slot = self.wait_for_turn(ticket, watch);
        self.state().waiting.retain(|other| *other != ticket);
        self.changed.notify_all();
        slot
    }

    fn join_queue(&self) -> u64 {
        let mut state = self.state();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        state.waiting.push_back(ticket);
        ticket
    }

    fn wait_for_turn(&'static self, ticket: u64, watch: &dyn Watch) -> Result<Slot, HostError> {
        let must_wait = |state: &mut State| !state.has_room() || state.waiting.front() != Some(&ticket);
        while !watch.cancelled() {
            let waited = self.changed.wait_timeout_while(self.state(), CANCEL_CHECK, must_wait);
            let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            if !wait.timed_out() {
                state.taken += 1;
                return Ok(Slot(self));
            }
        }
        Err(HostError::cancelled())
    }

    fn take_spare(&'static self) -> Option<Slot> {
        let mut state = self.state();
        if !state.has_room() || !state.waiting.is_empty() {
            return None;
        }
        state.taken += 1;
        Some(Slot(self))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use arh_contract::Unwatched;
    use arh_testkit::eventually;

    use super::*;

    fn pool_of(size: usize) -> &'static Pool {
        let pool = Box::leak(Box::new(Pool::new()));
        pool.state().size = Some(size);
        pool
    }

    fn until_waiting(pool: &Pool, count: usize) {
        eventually("they wait", || (pool.state().waiting.len() == count).then_some(()));
    }

    #[test]
    fn slots_go_to_those_who_asked_first() {
        let pool = pool_of(1);
        let order = &Mutex::new(Vec::new());
        std::thread::scope(|scope| {
            let _held = pool.take(&Unwatched).unwrap();
            for number in 1..=4 {
                scope.spawn(move || {
                    let _slot = pool.take(&Unwatched).unwrap();
                    order.lock().unwrap().push(number);
                });
                until_waiting(pool, number);
            }
        });
        assert_eq!(*order.lock().unwrap(), [1, 2, 3, 4]);
    }

    #[test]
    fn a_cancelled_wait_ends_while_the_pool_is_full_and_leaves_its_place() {
        let pool = pool_of(2);
        let held = [pool.take_spare().unwrap(), pool.take_spare().unwrap()];
        assert!(pool.take_spare().is_none());
        let cancel = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| pool.take(&cancel).err());
            until_waiting(pool, 1);
            cancel.store(true, Ordering::Relaxed);
            assert_eq!(waiter.join().unwrap(), Some(HostError::cancelled()));
        });
        drop(held);
        assert!(pool.take_spare().is_some());
    }
}
