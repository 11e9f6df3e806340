//! Settings of arh's own process, which its children inherit.

use std::fs;

use arh_contract::{HostError, OrHost};
use nix::sys::resource::{Resource, getrlimit};

use crate::sys;

const CORE_FILTER: &str = "/proc/self/coredump_filter";

/// Call before any data is read or any child is started. Every launch calls it again, and fails if it does.
pub fn prepare_process() -> Result<(), HostError> {
    sys::stop_ignoring_children().or_host("reset SIGCHLD")?;
    keep_memory_out_of_cores()
}

/// A piped core handler ignores a limit of 0, but not one of 1.
pub(crate) fn core_limit() -> Result<u64, HostError> {
    let (_, hard) = getrlimit(Resource::RLIMIT_CORE).or_host("read a limit")?;
    Ok(hard.min(1))
}

/// A handler on a socket ignores every limit. The filter holds for all handlers, and outlasts exec.
fn keep_memory_out_of_cores() -> Result<(), HostError> {
    if fs::read_to_string(CORE_FILTER).is_ok_and(|filter| filter.trim() == "00000000") {
        return Ok(());
    }
    let Err(error) = fs::write(CORE_FILTER, "0") else { return Ok(()) };

    // Without the filter arh forgoes its own dumps, and only the limit guards a program's.
    nix::sys::prctl::set_dumpable(false).or_host("turn off core dumps")?;
    let pattern = fs::read_to_string("/proc/sys/kernel/core_pattern").unwrap_or_default();
    if pattern.starts_with('@') || (pattern.starts_with('|') && core_limit()? == 0) {
        return Err(HostError::new(format!(
            "a crash would hand the corpus to this host's core handler, so nothing runs: let arh write \
             {CORE_FILTER} ({error})"
        )));
    }
    Ok(())
}
