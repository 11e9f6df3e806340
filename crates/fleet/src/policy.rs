//! Which jobs may start, and in what order: the one policy for commands, the server and runners.
//!
//! It reads only the history, so every process comes to the same answer, and a restart forgets no failure.

use arh_gate::{Entry, MAX_ERRORS, Status};
use jiff::{SignedDuration, Timestamp};

/// After each job that did not finish, an entry waits twice as long.
const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(1);

/// Whether a job for the entry may start now. Jobs start in the gate's order, in which authors take turns.
pub fn is_due(entry: &Entry, now: Timestamp) -> bool {
    // Another host's clock dated the failure. One that is ahead must not stall the entry.
    let has_paused = |at| now.duration_since(at).abs() >= pause_after(entry.errors);
    may_be_tried(entry) && entry.errored_at.is_none_or(has_paused)
}

/// Whether it wants a job, its pause aside. Nothing can be judged without the baseline, so that is never given up.
pub fn may_be_tried(entry: &Entry) -> bool {
    entry.wants_work() && entry.status != Status::Running && (entry.errors < MAX_ERRORS || entry.is_baseline)
}

fn pause_after(errors: u32) -> SignedDuration {
    FIRST_PAUSE * (1 << (errors.clamp(1, MAX_ERRORS) - 1))
}
