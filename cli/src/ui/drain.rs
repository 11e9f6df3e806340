//! Signals, for the verbs that run until they are told to stop.

use std::io::Write;

use arh_contract::{HostError, OrHost};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Ready at the first signal. A second one ends the process at once.
pub fn drain_on_signal() -> Result<impl Future<Output = ()> + Send + use<>, HostError> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).or_host("handle signals")?;
    let (announce, announced) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        signals.forever().next();
        let _ = announce.send(());
        let _ = writeln!(std::io::stderr(), "arh: finishing the jobs in hand; a second signal abandons them");
        if let Some(signal) = signals.forever().next() {
            arh_harness::scratch::clean_up_and_exit(128 + signal);
        }
    });
    Ok(async { drop(announced.await) })
}
