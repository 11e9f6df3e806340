//! Runs a compressor or a decompressor.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::LazyLock;
use std::time::Duration;

use arh_contract::config::Limits;
use arh_contract::{Failure, FaultKind, HostError, OrHost, Side, Usage};
use nix::fcntl::{FcntlArg, fcntl};

use crate::elf::not_static;
use crate::filter::Filter;
use crate::policy::{self, STACK_BYTES};
use crate::supervisor::{Channel, Confined, Trouble};
use crate::{Caps, CrashState, Ending, Executable, Report, Sink, check_cpu, landlock_ruleset};

const PIPE_BYTES: i32 = 1 << 20;
/// What the kernel maps beside the segments: the first stack, the vDSO, rounding to pages.
const LOADER_BYTES: u64 = 256 << 10;

/// Compiled once, since a folder takes a launch for each file.
static FILTER: LazyLock<Result<Filter, HostError>> = LazyLock::new(|| Filter::new(&[policy::PROGRAM]));

pub struct Program<'a> {
    pub executable: &'a Executable,
    /// Becomes descriptor 0; open it read-only.
    pub input: BorrowedFd<'a>,
    pub limits: &'a Limits,
    /// For unofficial runs. Otherwise descriptor 2 is /dev/null.
    pub keep_stderr: bool,
}

/// A program's product or its failure, with what it used and said either way.
pub struct Attempt<T> {
    pub result: Result<T, Failure>,
    /// `None` if it never ran.
    pub usage: Option<Usage>,
    pub stderr: Vec<u8>,
    /// The first system call that the sandbox denied it.
    pub first_denied: Option<String>,
    /// Of a traced program that a signal ended.
    pub crash: Option<CrashState>,
    /// How long it worked or slept, without the time that the host kept it waiting.
    pub own_time: Duration,
    /// That time.
    pub waited: Duration,
}

impl<T> Attempt<T> {
    pub fn failed(failure: Failure) -> Self {
        Self::of(Err(failure))
    }

    /// Of no run.
    pub fn of(result: Result<T, Failure>) -> Self {
        Self {
            result,
            usage: None,
            stderr: Vec::new(),
            first_denied: None,
            crash: None,
            own_time: Duration::ZERO,
            waited: Duration::ZERO,
        }
    }

    /// The same run, with its product made into another.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Result<U, Failure>) -> Attempt<U> {
        let Self { result, usage, stderr, first_denied, crash, own_time, waited } = self;
        Attempt { result: result.and_then(convert), usage, stderr, first_denied, crash, own_time, waited }
    }
}

impl Program<'_> {
    /// Runs it, and lets `judge` make a product or a failure of the sink and the report.
    pub fn attempt<S: Sink, T>(
        self,
        mut sink: S,
        judge: impl FnOnce(S, &Report) -> Result<T, Failure>,
    ) -> Attempt<T> {
        let report = match self.run(&mut sink) {
            Ok(report) => report,
            Err(failure) => return Attempt::failed(failure),
        };
        Attempt {
            own_time: report.own_time,
            waited: report.waited,
            result: judge(sink, &report),
            usage: Some(report.usage),
            stderr: report.stderr,
            first_denied: report.first_denied,
            crash: report.crash,
        }
    }

    /// The report says how the program did; a failure here is the host's, or a file that cannot be loaded.
    pub fn run(self, sink: &mut dyn Sink) -> Result<Report, Failure> {
        check_cpu()?;
        let side = self.executable.side();
        let caps = Caps {
            cpu_s: self.limits.cpu_s,
            wall_s: self.limits.wall_s,
            memory_mib: self.limits.memory_mib(side),
        };
        let ruleset = landlock_ruleset(None, &[])?;

        let wanted_bytes = self.executable.image_bytes.saturating_add(LOADER_BYTES);
        if wanted_bytes > caps.memory_mib << 20 {
            let ending = Ending::Memory { wanted_bytes };
            return Ok(Report {
                ending,
                usage: Usage::default(),
                waited: Duration::ZERO,
                own_time: Duration::ZERO,
                first_denied: None,
                crash: None,
                stderr: Vec::new(),
                caps,
                stack_bytes: STACK_BYTES,
            });
        }

        let confined = Confined {
            executable: self.executable.blob().file().as_fd(),
            arguments: &[match side {
                Side::Compress => c"compress".into(),
                Side::Decompress => c"decompress".into(),
            }],
            environment: &[],
            folder: c"/",
            input: self.input,
            output: pipe().or_host("make a pipe")?,
            errors: self.keep_stderr.then(pipe).transpose().or_host("make a pipe")?,
            caps,
            stack_bytes: STACK_BYTES,
            capabilities: 0,
            ruleset,
            filter: FILTER.as_ref().map_err(HostError::clone)?,
            traced: self.executable.is_traced,
        };
        confined.run(sink).map_err(|trouble| match trouble {
            Trouble::Unloadable(errno) => not_static(side, &format!("the kernel cannot load it ({errno})")),
            Trouble::Host(error) => error.into(),
        })
    }
}

fn pipe() -> io::Result<Channel> {
    let (reader, writer) = io::pipe()?;
    // Only for speed: a user past the quota of pipe memory keeps the default size.
    let _ = fcntl(&reader, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES));
    Ok(Channel { ours: reader.into(), theirs: writer.into() })
}

impl Report {
    /// The verdict on a program that ended badly by itself.
    pub fn failure(&self, side: Side) -> Option<Failure> {
        use FaultKind::*;
        let (compress, decompress) = match self.ending {
            Ending::Success | Ending::Stopped => return None,
            Ending::Exit(_) => (CompressExit, DecompressExit),
            Ending::Crash(_) => (CompressCrash, DecompressCrash),
            Ending::Cpu => (CompressCpu, DecompressCpu),
            Ending::Timeout => (CompressTimeout, DecompressTimeout),
            Ending::Memory { .. } => (CompressMemory, DecompressMemory),
        };
        Some(Failure::new(if side == Side::Compress { compress } else { decompress }, self.explain(side)))
    }
}
