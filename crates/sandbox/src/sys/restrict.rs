//! Puts an ordinary child into a Landlock domain.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;

/// CAP_DAC_OVERRIDE: root still reaches tools in another user's home. Landlock holds regardless.
const KEPT_CAPABILITIES: u32 = 1 << 1;

/// The child inherits only its three streams, and no program that it runs gains a privilege.
pub fn restrict(command: &mut Command, ruleset: OwnedFd) {
    macro_rules! call {
        ($number:ident $(, $argument:expr)*) => {{
            // SAFETY: every pointer passed below is to a live value of the type that the call documents.
            let answer = unsafe { libc::syscall(libc::$number $(, $argument as usize)*) };
            Errno::result(answer).map(drop).map_err(io::Error::from)
        }};
    }
    let enter = move || {
        // Version 3 and this thread; then effective, permitted and inheritable, for the low and the high 32.
        let mut header = [0x2008_0522u32, 0];
        let mut sets = [0u32; 6];
        call!(SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr())?;
        let kept = [sets[0] & KEPT_CAPABILITIES, sets[1] & KEPT_CAPABILITIES, 0, 0, 0, 0];
        call!(SYS_capset, header.as_mut_ptr(), kept.as_ptr())?;
        call!(SYS_prctl, libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)?;
        call!(SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)?;
        call!(SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
    };
    // SAFETY: the closure makes raw system calls only, and allocates nothing.
    unsafe { command.pre_exec(enter) };
}

/// The child has no controlling terminal, so it cannot type into its caller's.
pub fn in_new_session(command: &mut Command) -> &mut Command {
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| nix::unistd::setsid().map(drop).map_err(io::Error::from)) }
}
