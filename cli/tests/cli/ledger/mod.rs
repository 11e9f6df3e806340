//! Submissions and the gate, with no daemon.

mod crashes;
mod gate;
mod intake;
mod jobs;
mod reuse;
mod revocation;
mod rounds;
mod snapshots;

/// A compressor that does this runs until it is stopped.
const SLEEP_FOR_EVER: &str = "for (;;) sleep(100);";
