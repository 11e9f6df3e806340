//! Work on all cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use arh_contract::Failure;

/// Works through `items` on all cores. The failure reported is that of the first item, whichever came first.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T, Failure> + Sync,
) -> Result<Vec<T>, Failure> {
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let results = Mutex::new(std::collections::BTreeMap::new());
    let take_turns = || {
        while !failed.load(Ordering::Relaxed) {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(result) = items.get(index).map(&work) else { break };
            failed.fetch_or(result.is_err(), Ordering::Relaxed);
            results.lock().expect("nothing panics under this lock").insert(index, result);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores.min(items.len())).for_each(|_| drop(scope.spawn(take_turns))));
    results.into_inner().expect("nothing panics under this lock").into_values().collect()
}
