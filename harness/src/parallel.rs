//! Work on as many threads as the pool has slots.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::slots::slot_count;

const UNPOISONED: &str = "nothing panics under this lock";

/// Works through `items` until one fails. The failure reported is that of the first item, whichever came first.
pub fn in_parallel<I: Sync, T: Send, E: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let failed = AtomicBool::new(false);
    let results = Mutex::new(BTreeMap::new());
    let take_turns = || {
        while !failed.load(Ordering::Relaxed) {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(result) = items.get(index).map(&work) else { break };
            failed.fetch_or(result.is_err(), Ordering::Relaxed);
            results.lock().expect(UNPOISONED).insert(index, result);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..slot_count().min(items.len()) {
            scope.spawn(take_turns);
        }
    });
    results.into_inner().expect(UNPOISONED).into_values().collect()
}
