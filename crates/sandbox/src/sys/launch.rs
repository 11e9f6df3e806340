//! Starts a confined process.
//!
//! The child borrows this process's memory until it executes the program, as after vfork, so a launch costs
//! the same however large arh is. Until then it must not allocate, lock or unwind: it makes raw system calls only.

use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{mem, ptr};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill};
use nix::unistd::Pid;
use seccompiler::sock_filter;

use super::Listener;

const CHILD_STACK_BYTES: usize = 64 << 10;

pub struct Launch<'a> {
    pub executable: BorrowedFd<'a>,
    pub arguments: &'a [CString],
    pub environment: &'a [CString],
    pub folder: &'a CStr,
    /// Become descriptors 0, 1 and 2. None of them may be one of those already.
    pub streams: [BorrowedFd<'a>; 3],
    /// Resource, soft limit, hard limit.
    pub rlimits: &'a [(c_int, u64, u64)],
    /// A mask of the capabilities to keep, if arh has them.
    pub capabilities: u32,
    pub ruleset: BorrowedFd<'a>,
    pub filter: &'a [sock_filter],
    pub secret: u64,
    pub observed: bool,
    /// The launching thread becomes its tracer.
    pub traced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Clone,
    Detach,
    Trace,
    Limits,
    Privileges,
    Landlock,
    Seccomp,
    Descriptors,
    Execute,
}

#[derive(Clone, Copy, Debug)]
pub struct LaunchError(pub Step, pub Errno);

/// Killed and reaped when dropped.
pub struct Child {
    pub pid: Pid,
    /// Readable once the process has ended.
    pub pidfd: OwnedFd,
    reaped: bool,
}

pub struct Reaped {
    pub status: c_int,
    pub cpu: Duration,
    /// Includes arh's own footprint at the launch.
    pub max_rss_kib: u64,
}

/// What parent and child share.
struct Handover<'a> {
    launch: &'a Launch<'a>,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    parent: c_long,
    listener: Option<c_int>,
    error: Option<LaunchError>,
}

impl Launch<'_> {
    /// The child dies with the calling thread, which must therefore wait for it.
    pub fn spawn(&self) -> Result<(Child, Option<Listener>), LaunchError> {
        let pointers =
            |list: &[CString]| list.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
        let mut handover = Handover {
            launch: self,
            arguments: pointers(self.arguments),
            environment: pointers(self.environment),
            parent: std::process::id().into(),
            listener: None,
            error: None,
        };
        let mut stack = Vec::<u128>::with_capacity(CHILD_STACK_BYTES / size_of::<u128>());
        let stack_top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        // The descriptor table is shared at first so that the filter's listener lands in ours.
        let flags =
            libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES | libc::CLONE_PIDFD | libc::SIGCHLD;
        let mut pidfd: c_int = -1;
        let failed = |errno| LaunchError(Step::Clone, errno);

        // One of our handlers must not run in the child, on our memory.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK).map_err(failed)?;
        // SAFETY: this thread sleeps until the child has executed or exited, so the child alone uses `handover`
        // and the aligned stack, and both outlive that use.
        let cloned = unsafe {
            libc::clone(child_main, stack_top.cast(), flags, (&raw mut handover).cast(), &raw mut pidfd)
        };
        let cloned = Errno::result(cloned);
        let restored = mask.thread_set_mask();

        let pid = Pid::from_raw(cloned.map_err(failed)?);
        // SAFETY: the kernel has just made these descriptors in our table, and nothing else owns them.
        let own = |descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) };
        let child = Child { pid, pidfd: own(pidfd), reaped: false };
        let listener = handover.listener.map(own).map(Listener::new);
        restored.map_err(failed)?;
        handover.error.map_or(Ok((child, listener)), Err)
    }
}

extern "C" fn child_main(handover: *mut c_void) -> c_int {
    // SAFETY: `spawn` passed its `Handover`, and does not touch it until we are gone.
    let handover = unsafe { &mut *handover.cast::<Handover>() };
    let Err(error) = confine_and_execute(handover);
    handover.error = Some(error);
    // SAFETY: takes no pointer. The secret keeps it from waiting for a supervisor that is waiting for us.
    unsafe { libc::syscall(libc::SYS_exit_group, 127, 0, 0, 0, 0, handover.launch.secret) as c_int }
}

fn confine_and_execute(handover: &mut Handover) -> Result<Infallible, LaunchError> {
    let launch = handover.launch;
    macro_rules! call {
        ($step:ident, $number:ident $(, $argument:expr)*) => {{
            // SAFETY: every pointer passed below is to a live value of the type that the call documents.
            let answer = unsafe { libc::syscall(libc::$number $(, $argument as usize)*) };
            Errno::result(answer).map_err(|errno| LaunchError(Step::$step, errno))
        }};
    }

    call!(Detach, SYS_prctl, libc::PR_SET_PDEATHSIG, libc::SIGKILL, 0, 0, 0)?;
    if call!(Detach, SYS_getppid)? != handover.parent {
        return Err(LaunchError(Step::Detach, Errno::ESRCH));
    }
    // A terminal's signals are for arh, which then kills the program and knows why.
    call!(Detach, SYS_setsid)?;
    call!(Detach, SYS_chdir, launch.folder.as_ptr())?;
    // Ignored and blocked signals survive exec; Rust ignores SIGPIPE, for one.
    let default_action = [0u64; 4];
    let no_signals = 0u64;
    for signal in (1..=64).filter(|signal| !matches!(*signal, libc::SIGKILL | libc::SIGSTOP)) {
        call!(Detach, SYS_rt_sigaction, signal, default_action.as_ptr(), 0, size_of::<u64>())?;
    }
    call!(Detach, SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const no_signals, 0, size_of::<u64>())?;

    if launch.traced {
        call!(Trace, SYS_ptrace, libc::PTRACE_TRACEME, 0, 0, 0)?;
    }

    for &(resource, soft, hard) in launch.rlimits {
        let limit = [soft, hard];
        call!(Limits, SYS_setrlimit, resource, limit.as_ptr())?;
    }

    // Version 3 and this thread; then effective, permitted and inheritable, for the low and the high 32.
    let mut header = [0x2008_0522u32, 0];
    let mut sets = [0u32; 6];
    call!(Privileges, SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr())?;
    let kept = [sets[0] & launch.capabilities, sets[1] & launch.capabilities, 0, 0, 0, 0];
    call!(Privileges, SYS_capset, header.as_mut_ptr(), kept.as_ptr())?;
    call!(Privileges, SYS_prctl, libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)?;

    call!(Landlock, SYS_landlock_restrict_self, launch.ruleset.as_raw_fd(), 0)?;

    let program = libc::sock_fprog {
        len: launch.filter.len() as u16,
        filter: launch.filter.as_ptr().cast_mut().cast(),
    };
    let listen = if launch.observed { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
    // Before Linux 5.16 a filter otherwise turns on a mitigation that slows the program, and so moves its caps.
    let flags = listen | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let listener = call!(Seccomp, SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)?;
    handover.listener = launch.observed.then_some(listener as c_int);

    let secret = launch.secret;
    let own_table_closed_on_exec = libc::CLOSE_RANGE_UNSHARE | libc::CLOSE_RANGE_CLOEXEC;
    call!(Descriptors, SYS_close_range, 3, u32::MAX, own_table_closed_on_exec, 0, 0, secret)?;
    for (target, source) in launch.streams.iter().enumerate() {
        call!(Descriptors, SYS_dup3, source.as_raw_fd(), target, 0, 0, 0, secret)?;
    }
    let file = launch.executable.as_raw_fd();
    let arguments = handover.arguments.as_ptr();
    let environment = handover.environment.as_ptr();
    call!(Execute, SYS_execveat, file, c"".as_ptr(), arguments, environment, libc::AT_EMPTY_PATH, secret)?;
    Err(LaunchError(Step::Execute, Errno::UnknownErrno))
}

impl Child {
    pub fn kill(&self) {
        // Until it is reaped the pid is ours, so this cannot miss or hit another process.
        let _ = kill(self.pid, Signal::SIGKILL);
    }

    pub fn reap(&mut self) -> Result<Reaped, Errno> {
        let mut status = 0;
        // SAFETY: `rusage` is plain integers.
        let mut usage: libc::rusage = unsafe { mem::zeroed() };
        self.reaped = true;
        while let Err(errno) =
            // SAFETY: both pointers are to live values of the right types.
            Errno::result(unsafe { libc::wait4(self.pid.as_raw(), &mut status, 0, &mut usage) })
        {
            if errno != Errno::EINTR {
                return Err(errno);
            }
        }
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let cpu = duration(usage.ru_utime) + duration(usage.ru_stime);
        Ok(Reaped { status, cpu, max_rss_kib: usage.ru_maxrss as u64 })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.reaped {
            self.kill();
            let _ = self.reap();
        }
    }
}
