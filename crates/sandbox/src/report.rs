//! How a confined process ended, and whose fault that is.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use arh_contract::text::commas;
use arh_contract::{HostError, Usage};
use nix::sys::signal::Signal;

use crate::observer::Observations;
use crate::tracer::CrashState;

#[derive(Clone, Copy, Debug)]
pub struct Caps {
    pub cpu_s: u64,
    pub wall_s: u64,
    /// Address space.
    pub memory_mib: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Success,
    /// The sink had seen enough.
    Stopped,
    Exit(i32),
    Crash(Signal),
    Cpu,
    Timeout,
    /// It failed after being refused address space; `wanted_bytes` is what it would have had.
    Memory {
        wanted_bytes: u64,
    },
}

#[derive(Debug)]
pub struct Report {
    pub ending: Ending,
    pub usage: Usage,
    /// Wall time in which the host kept it waiting: for a core, a disk or the supervisor, or paused.
    pub waited: Duration,
    /// The rest of its wall time, which is what its cap counts.
    pub own_time: Duration,
    pub first_denied: Option<String>,
    /// Of a traced program that a signal ended.
    pub crash: Option<CrashState>,
    /// The start of what it wrote to descriptor 2, where that was kept.
    pub stderr: Vec<u8>,
    pub(crate) caps: Caps,
    pub(crate) stack_bytes: u64,
}

/// Why the supervisor killed the process. Recorded first, because SIGKILL alone proves nothing.
#[derive(Clone, Copy)]
pub enum Kill {
    Stopped,
    /// It has had all its wall time.
    Wall,
    /// The host kept it waiting for longer than its wall cap, and it had only `own`.
    Starved {
        own: Duration,
    },
}

pub fn judge(
    status: ExitStatus,
    kill: Option<Kill>,
    cpu: Duration,
    seen: &Observations,
    caps: Caps,
) -> Result<Ending, HostError> {
    use Signal::{SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGPIPE, SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU};
    let signal = status.signal().map(Signal::try_from);
    let fault = match (kill, signal) {
        (Some(Kill::Stopped), _) => return Ok(Ending::Stopped),
        (_, Some(Ok(SIGXCPU))) => return Ok(Ending::Cpu),
        _ if cpu > Duration::from_secs(caps.cpu_s) => return Ok(Ending::Cpu),
        (Some(Kill::Wall), Some(Ok(SIGKILL))) => return Ok(Ending::Timeout),
        (Some(Kill::Starved { own }), Some(Ok(SIGKILL))) => return Err(starved(own, caps)),
        _ if status.success() => return Ok(Ending::Success),
        (_, None) => Ending::Exit(status.code().unwrap_or_default()),
        // abort cannot send its signal here, and crashes instead.
        (_, Some(Ok(SIGSEGV | SIGILL))) if seen.aborted => Ending::Crash(Signal::SIGABRT),
        (_, Some(Ok(signal @ (SIGSEGV | SIGILL | SIGBUS | SIGFPE | SIGTRAP | SIGSYS | SIGPIPE)))) => {
            Ending::Crash(signal)
        }
        // A confined process can send no signal, so this one came from the host.
        (_, Some(_)) => {
            return Err(HostError::new(format!(
                "something outside arh ended the program ({status}); is the host out of memory?"
            )));
        }
    };
    match seen.wanted_bytes {
        Some(wanted_bytes) => Ok(Ending::Memory { wanted_bytes }),
        None if seen.outgrew_host => {
            Err(HostError::new("the program asked for memory within its cap, but more than this host has"))
        }
        None => Ok(fault),
    }
}

fn starved(own: Duration, caps: Caps) -> HostError {
    HostError::new(format!(
        "the host starved the program: of its {} s of wall time it was given only {:.1} s; run fewer things at once",
        caps.wall_s,
        own.as_secs_f64()
    ))
}

impl Report {
    /// A sentence about `subject`, such as "compress crashed with SIGFPE".
    pub fn explain(&self, subject: impl std::fmt::Display) -> String {
        let Caps { cpu_s, wall_s, memory_mib } = self.caps;
        let what = match self.ending {
            Ending::Success => "exited with status 0".into(),
            Ending::Stopped => "was stopped".into(),
            Ending::Exit(status) => format!("exited with status {status}"),
            Ending::Crash(Signal::SIGABRT) => "called abort (SIGABRT)".into(),
            Ending::Crash(Signal::SIGSYS) => {
                "made a system call through another ABI and was killed with SIGSYS".into()
            }
            Ending::Crash(Signal::SIGSEGV) => {
                format!(
                    "crashed with SIGSEGV (a bad address, or over {} MiB of stack)",
                    self.stack_bytes >> 20
                )
            }
            Ending::Crash(signal) => format!("crashed with {signal}"),
            Ending::Cpu => format!("passed its cap of {} CPU seconds", commas(cpu_s)),
            Ending::Timeout => format!("was still running at its cap of {} s of wall time", commas(wall_s)),
            Ending::Memory { wanted_bytes } => format!(
                "wanted {} MiB of address space, and its cap is {} MiB",
                commas(wanted_bytes.div_ceil(1 << 20)),
                commas(memory_mib)
            ),
        };
        format!("{subject} {what}{}", self.denial_note())
    }

    /// A clause to end a sentence with; empty if no call was denied.
    pub fn denial_note(&self) -> String {
        let Some(call) = &self.first_denied else { return String::new() };
        let maker = if call == "fcntl" { ", which freopen and fdopen make" } else { "" };
        format!("; the first system call that the sandbox denied it was {call}{maker}")
    }
}
