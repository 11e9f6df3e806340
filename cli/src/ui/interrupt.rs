//! Ctrl-C.

use arh_contract::{Failure, OrHost};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Removes temporary folders before exiting. The kernel kills whatever arh was running.
pub fn exit_cleanly_on_signals() -> Result<(), Failure> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).or_host("handle signals")?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            arh_harness::scratch::clean_up_and_exit(128 + signal);
        }
    });
    Ok(())
}
