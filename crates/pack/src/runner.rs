//! Runs a codec's program on one block, in the sandbox.

use std::fs::{File, FileTimes};
use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use arh_contract::config::Limits;
use arh_contract::{Failure, Fault, HostError, OrHost, separate};
use arh_sandbox::{Ending, Executable, Program, Report, Sink, reopen};
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::caps::{Caps, Resources};

/// A host's error may pass: one that stops arh for a while, as Ctrl-Z does, has starved the program.
const ATTEMPTS: u32 = 3;
/// A busy host must only slow a stream down, so each attempt may wait this many times longer than the last.
const MORE_PATIENCE: u64 = 20;

/// Asked only once two programs want to run at once.
static USABLE_MIB: LazyLock<u64> = LazyLock::new(|| arh_sandbox::usable_memory_mib().unwrap_or(0));

/// How a run went wrong through the codec's own doing.
pub enum Mishap {
    /// It would have written more than it was allowed.
    TooLong,
    OutOfTime(String),
    OutOfMemory(String),
    Failed(String),
}

/// Shared by the threads of one stream.
pub struct Runner {
    /// Not where the caller has chosen how many run at once.
    minds_memory: bool,
    load: Mutex<Load>,
    run_ended: Condvar,
    cancelled: AtomicBool,
    // Both are used again, because new pages would cost more than a fast codec does.
    spare_buffers: Mutex<Vec<Vec<u8>>>,
    spare_files: Mutex<Vec<File>>,
}

struct Load {
    running: u64,
    /// The most memory that a run has had.
    peak_mib: Option<u64>,
}

/// Stops the runner's programs when it is dropped.
pub struct CancelOnDrop(pub Arc<Runner>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Runner {
    /// Until a peak is known, each run is taken to need all of its cap.
    pub fn new(resources: &Resources, peak_mib: Option<u64>) -> Arc<Self> {
        Arc::new(Self {
            minds_memory: resources.threads.is_none(),
            load: Mutex::new(Load { running: 0, peak_mib }),
            run_ended: Condvar::new(),
            cancelled: AtomicBool::new(false),
            spare_buffers: Mutex::default(),
            spare_files: Mutex::default(),
        })
    }

    /// An empty one.
    pub fn buffer(&self) -> Vec<u8> {
        lock(&self.spare_buffers).pop().unwrap_or_default()
    }

    pub fn recycle(&self, mut buffer: Vec<u8>) {
        const MAX_SPARE: usize = 8;
        buffer.clear();
        let mut spare = lock(&self.spare_buffers);
        if buffer.capacity() > 0 && spare.len() < MAX_SPARE {
            spare.push(buffer);
        }
    }

    /// What the program writes when its input is `parts`, joined. The outer error is the host's.
    pub fn run(
        &self,
        program: &Executable,
        parts: &[&[u8]],
        max_output_bytes: u64,
        caps: Caps,
    ) -> io::Result<Result<Vec<u8>, Mishap>> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(io::Error::other("cancelled"));
        }
        let input = self.input_file(parts)?;
        let mut output = Output { bytes: self.buffer(), max_bytes: max_output_bytes, runner: self };
        self.wait_for_memory(caps);
        let ran = self.attempt_patiently(program, &input, caps, &mut output);
        self.release_memory(ran.iter().flatten().next());
        lock(&self.spare_files).push(input);

        let report = match ran.map_err(|error| io::Error::other(error.detail()))? {
            Ok(report) => report,
            Err(fault) => return Ok(Err(Mishap::Failed(fault.detail().into()))),
        };
        let explanation = || report.explain(program.side());
        Ok(match report.ending {
            Ending::Success => Ok(output.bytes),
            Ending::Stopped => Err(Mishap::TooLong),
            Ending::Cpu | Ending::Timeout => Err(Mishap::OutOfTime(explanation())),
            Ending::Memory { .. } => Err(Mishap::OutOfMemory(explanation())),
            Ending::Exit(_) | Ending::Crash(_) => Err(Mishap::Failed(explanation())),
        })
    }

    fn attempt_patiently(
        &self,
        program: &Executable,
        input: &File,
        caps: Caps,
        output: &mut Output,
    ) -> Result<Result<Report, Fault>, HostError> {
        let mut limits = Limits {
            cpu_s: caps.cpu_s,
            wall_s: caps.cpu_s + 1,
            compress_memory_mib: caps.memory_mib,
            decompress_memory_mib: caps.memory_mib,
            ..Limits::default()
        };
        let mut attempts = 0;
        loop {
            let ran = separate(attempt(program, input, &limits, output));
            attempts += 1;
            if ran.is_ok() || attempts == ATTEMPTS || self.cancelled.load(Ordering::Relaxed) {
                return ran;
            }
            limits.wall_s *= MORE_PATIENCE;
        }
    }

    /// A regular file, as the program had when it was scored.
    fn input_file(&self, parts: &[&[u8]]) -> io::Result<File> {
        let spare = lock(&self.spare_files).pop();
        let file = match spare {
            Some(file) => file,
            None => memfd_create(c"arh", MFdFlags::MFD_CLOEXEC)?.into(),
        };
        let mut length = 0;
        for part in parts {
            file.write_all_at(part, length)?;
            length += part.len() as u64;
        }
        file.set_len(length)?;
        let epoch = SystemTime::UNIX_EPOCH;
        file.set_times(FileTimes::new().set_accessed(epoch).set_modified(epoch))?;
        Ok(file)
    }

    fn wait_for_memory(&self, caps: Caps) {
        let is_full = |load: &mut Load| {
            let needed_mib = (load.running + 1) * load.peak_mib.unwrap_or(caps.memory_mib);
            load.running > 0 && self.minds_memory && needed_mib > *USABLE_MIB
        };
        self.run_ended
            .wait_while(lock(&self.load), is_full)
            .unwrap_or_else(PoisonError::into_inner)
            .running += 1;
    }

    fn release_memory(&self, report: Option<&Report>) {
        let mut load = lock(&self.load);
        load.running -= 1;
        load.peak_mib = load.peak_mib.max(report.map(|report| report.usage.peak_mib.ceil() as u64));
        self.run_ended.notify_all();
    }
}

fn attempt(
    executable: &Executable,
    input: &File,
    limits: &Limits,
    output: &mut Output,
) -> Result<Report, Failure> {
    output.bytes.clear();
    let input = reopen(input).or_host("reopen a block through /proc")?;
    Program { executable, input: input.as_fd(), limits, keep_stderr: false }.run(output)
}

struct Output<'a> {
    bytes: Vec<u8>,
    max_bytes: u64,
    runner: &'a Runner,
}

impl Sink for Output<'_> {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        if (self.bytes.len() + bytes.len()) as u64 > self.max_bytes {
            return Ok(ControlFlow::Break(()));
        }
        self.bytes.extend_from_slice(bytes);
        Ok(ControlFlow::Continue(()))
    }

    fn tick(&mut self, _input_position: u64) -> ControlFlow<()> {
        match self.runner.cancelled.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
