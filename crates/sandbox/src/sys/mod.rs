//! The raw system calls.

mod launch;
mod notify;
mod restrict;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::{getpid, getppid};

pub use launch::{Child, Launch, LaunchError, Step};
pub use notify::{Listener, Notification};
pub use restrict::{in_new_session, restrict};

pub fn landlock_version() -> Result<i32, Errno> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) };
    Errno::result(version).map(|version| version as i32)
}

pub fn seccomp_can_kill() -> Result<(), Errno> {
    let action = libc::SECCOMP_RET_KILL_PROCESS;
    // SAFETY: the kernel reads one u32, which lives across the call.
    let answer =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) };
    Errno::result(answer).map(drop)
}

pub fn random_u64() -> Result<u64, Errno> {
    let mut value = 0u64;
    // SAFETY: the kernel writes these eight bytes; a read this small is never partial.
    Errno::result(unsafe { libc::getrandom((&raw mut value).cast(), size_of::<u64>(), 0) })?;
    Ok(value)
}

/// While SIGCHLD is ignored the kernel reaps children itself, and their exit statuses are lost.
pub fn stop_ignoring_children() -> Result<(), Errno> {
    // SAFETY: all zeros is a valid `sigaction`.
    let mut current: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action, the call only fills `current`.
    Errno::result(unsafe { libc::sigaction(libc::SIGCHLD, std::ptr::null(), &raw mut current) })?;
    if current.sa_sigaction == libc::SIG_IGN {
        // SAFETY: this installs no handler, and replaces none.
        unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
    }
    Ok(())
}

/// Has the kernel kill a trusted, unconfined child when the thread that spawns it ends.
pub fn die_with_parent(command: &mut Command) -> &mut Command {
    let parent = getpid();
    let arm = move || {
        set_pdeathsig(Signal::SIGKILL)?;
        if getppid() == parent { Ok(()) } else { Err(io::Error::from(Errno::ESRCH)) }
    };
    // SAFETY: the closure makes two async-signal-safe calls and allocates nothing.
    unsafe { command.pre_exec(arm) }
}
