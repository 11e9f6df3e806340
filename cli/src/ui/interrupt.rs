//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use arh_contract::{HostError, OrHost};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static SIGNALLED: AtomicBool = AtomicBool::new(false);
/// Held by whoever has something to undo before arh may exit.
static EXIT: RwLock<()> = RwLock::new(());

/// Removes temporary folders before exiting. The kernel kills whatever arh was running.
pub fn exit_cleanly_on_signals() -> Result<(), HostError> {
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup)).or_host("handle signals")?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            SIGNALLED.store(true, Ordering::SeqCst);
            let _turn = EXIT.write();
            arh_harness::scratch::clean_up_and_exit(128 + signal);
        }
    });
    Ok(())
}

/// `nohup` works by ignoring SIGHUP, which a handler would undo.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_none_or(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Puts off a signal's exit until it is dropped, for work that leaves things which would outlive arh.
pub struct DelayedExit(Option<RwLockReadGuard<'static, ()>>);

impl DelayedExit {
    pub fn new() -> Self {
        Self(Some(EXIT.read().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn is_due(&self) -> bool {
        SIGNALLED.load(Ordering::SeqCst)
    }
}

impl Drop for DelayedExit {
    fn drop(&mut self) {
        self.0.take();
        // The signal's thread now exits; the interrupted work must not report first.
        while self.is_due() {
            std::thread::park();
        }
    }
}
