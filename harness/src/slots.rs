//! The one pool of places for confined processes: compilers, compressors and decompressors.

use std::sync::{Condvar, Mutex, PoisonError};

use arh_contract::{HostError, Watch};

static TAKEN: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// Held while one process runs.
pub struct Slot(());

/// Waits for a free place. Whoever holds one must not wait for another.
pub fn take_slot(watch: &dyn Watch) -> Result<Slot, HostError> {
    let size = std::thread::available_parallelism().map_or(1, usize::from);
    let taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    *FREED.wait_while(taken, |taken| *taken >= size).unwrap_or_else(PoisonError::into_inner) += 1;
    let slot = Slot(());
    if watch.cancelled() { Err(HostError::cancelled()) } else { Ok(slot) }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *TAKEN.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        FREED.notify_one();
    }
}
