//! Sees where a traced program crashes. It only reads: the program keeps every layer, and dies of its own signal.

use nix::errno::Errno;
use nix::sys::ptrace::{self, AddressType};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

const STACK_WORDS: u64 = 16 << 10;

/// A program's state at its last signal.
#[derive(Clone, Debug)]
pub struct CrashState {
    pub instruction: u64,
    pub stack_pointer: u64,
    pub frame_pointer: u64,
    /// The words from the stack pointer up. One that is not mapped is zero.
    pub stack: Vec<u64>,
}

/// Only the thread that launched the program may use it.
pub struct Tracer {
    pid: Pid,
    pub state: Option<CrashState>,
}

impl Tracer {
    /// The kernel stops a traced program before its first instruction. This waits for that, and lets it start.
    pub fn start(pid: Pid) -> Result<Self, Errno> {
        let first_change = WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
        while waitid(Id::Pid(pid), first_change) == Err(Errno::EINTR) {}
        ptrace::cont(pid, None)?;
        Ok(Self { pid, state: None })
    }

    /// If a signal has stopped the program, notes its state and delivers the signal.
    pub fn attend(&mut self) {
        let stop = waitid(Id::Pid(self.pid), WaitPidFlag::WSTOPPED | WaitPidFlag::WNOHANG);
        let Ok(WaitStatus::PtraceEvent(_, signal, _)) = stop else { return };
        self.state = self.read_state();
        // It fails only if the program has been killed meanwhile.
        let _ = ptrace::cont(self.pid, signal);
    }

    fn read_state(&self) -> Option<CrashState> {
        let registers = ptrace::getregs(self.pid).ok()?;
        let word = |index: u64| {
            let address = registers.rsp.wrapping_add(8 * index);
            ptrace::read(self.pid, address as AddressType).unwrap_or(0) as u64
        };
        Some(CrashState {
            instruction: registers.rip,
            stack_pointer: registers.rsp,
            frame_pointer: registers.rbp,
            stack: (0..STACK_WORDS).map(word).collect(),
        })
    }
}
