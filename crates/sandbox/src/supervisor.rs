//! Launches one confined process and attends it to its end: output, notifications, the wall cap, cancellation.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use arh_contract::config::max_wait;
use arh_contract::{HostError, OrHost, Usage};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::resource::{Resource, UsageWho, getrlimit, getrusage};

use crate::clock::Clock;
use crate::filter::Filter;
use crate::observer::Observer;
use crate::policy::OBSERVED;
use crate::process::{core_limit, prepare_process};
use crate::report::{Caps, Kill, Report, judge};
use crate::sys::{Child, Launch, LaunchError, Listener, Step};
use crate::tracer::Tracer;

/// No pipe holds less, so a program that wrote less has not waited for room.
const SMALLEST_PIPE_BYTES: usize = 4096;
const MAX_STDERR_BYTES: usize = 64 << 10;
const READ_BYTES: usize = 256 << 10;

thread_local! {
    /// Kept from one launch to the next.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Takes a process's output as it comes.
pub trait Sink {
    /// `Break` stops the process.
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>>;

    /// Sees all that the process writes to descriptor 2, where that is kept. The report has only its start.
    fn take_stderr(&mut self, _bytes: &[u8]) {}

    /// Called many times a second with how far descriptor 0 has been read. `Break` cancels the run.
    fn tick(&mut self, _input_position: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Our end and the process's end of a stream.
pub(crate) struct Channel {
    pub ours: OwnedFd,
    pub theirs: OwnedFd,
}

pub(crate) struct Confined<'a> {
    pub executable: BorrowedFd<'a>,
    pub arguments: &'a [CString],
    pub environment: &'a [CString],
    pub folder: &'a CStr,
    pub input: BorrowedFd<'a>,
    pub output: Channel,
    /// `None` is /dev/null.
    pub errors: Option<Channel>,
    pub caps: Caps,
    pub stack_bytes: u64,
    pub capabilities: u32,
    pub ruleset: OwnedFd,
    pub filter: &'a Filter,
    pub traced: bool,
}

pub(crate) enum Trouble {
    /// The kernel would not load the file.
    Unloadable(Errno),
    Host(HostError),
}

impl From<HostError> for Trouble {
    fn from(failure: HostError) -> Self {
        Self::Host(failure)
    }
}

impl Confined<'_> {
    pub fn run(self, sink: &mut dyn Sink) -> Result<Report, Trouble> {
        let (child, listener) = self.launch()?;
        drop(self.output.theirs);
        let attended = Attended {
            observer: Observer::new(child.pid, self.caps.memory_mib << 20),
            tracer: self.traced.then(|| Tracer::start(child.pid)).transpose().or_host("trace the program")?,
            clock: Clock::start(child.pid),
            child,
            listener,
            output: Some(self.output.ours.into()),
            errors: self.errors.map(|channel| channel.ours.into()),
            stderr: Vec::new(),
            caps: self.caps,
            stack_bytes: self.stack_bytes,
        };
        Ok(attended.finish(sink)?)
    }

    fn launch(&self) -> Result<(Child, Option<Listener>), Trouble> {
        prepare_process()?;
        let null = File::options().write(true).open("/dev/null").or_host("open /dev/null")?;
        let errors = self.errors.as_ref().map_or(null.as_fd(), |channel| channel.theirs.as_fd());
        let memory = self.caps.memory_mib << 20;
        let core = core_limit()?;
        let rlimits = [
            (Resource::RLIMIT_AS as _, memory, memory),
            (Resource::RLIMIT_DATA as _, memory, memory),
            (Resource::RLIMIT_CPU as _, self.caps.cpu_s, self.caps.cpu_s + 1),
            (Resource::RLIMIT_STACK as _, self.stack_bytes, self.stack_bytes),
            (Resource::RLIMIT_CORE as _, core, core),
        ];
        let spawn = |observed| {
            let launch = Launch {
                executable: self.executable,
                arguments: self.arguments,
                environment: self.environment,
                folder: self.folder,
                streams: [self.input, self.output.theirs.as_fd(), errors],
                rlimits: &rlimits,
                capabilities: self.capabilities,
                ruleset: self.ruleset.as_fd(),
                filter: if observed { &self.filter.observed } else { &self.filter.unobserved },
                secret: self.filter.secret,
                observed,
                traced: self.traced,
            };
            launch.spawn()
        };
        let spawned = match spawn(true) {
            // A process has one listener at most, and some container managers hold it. The policy is the same.
            Err(LaunchError(Step::Seccomp, Errno::EBUSY)) => spawn(false),
            spawned => spawned,
        };
        spawned.map_err(|error| match error.0 {
            Step::Limits => self.explain_limits(error.1).into(),
            _ => explain_launch(error),
        })
    }

    fn explain_limits(&self, errno: Errno) -> HostError {
        let memory = self.caps.memory_mib << 20;
        // Each with the unit in which a shell counts it.
        let needs = [
            (Resource::RLIMIT_STACK, self.stack_bytes, 1024, "the stack, `ulimit -Hs`"),
            (Resource::RLIMIT_AS, memory, 1024, "address space, `ulimit -Hv`"),
            (Resource::RLIMIT_DATA, memory, 1024, "data, `ulimit -Hd`"),
            (Resource::RLIMIT_CPU, self.caps.cpu_s + 1, 1, "CPU time, `ulimit -Ht`"),
        ];
        let mut cause = errno.to_string();
        for (resource, needed, unit, name) in needs {
            if getrlimit(resource).is_ok_and(|(_, hard)| hard < needed) {
                cause = format!("the hard limit on {name}, must be at least {}", needed / unit);
            }
        }
        HostError::new(format!("the sandbox cannot set the caps, so nothing ran: {cause}"))
    }
}

fn explain_launch(LaunchError(step, errno): LaunchError) -> Trouble {
    let doing = match step {
        Step::Execute if matches!(errno, Errno::ENOEXEC | Errno::EINVAL) => {
            return Trouble::Unloadable(errno);
        }
        Step::Clone | Step::Detach => "start a process",
        Step::Trace => "trace the program",
        Step::Limits => "set the caps",
        Step::Privileges => "drop privileges",
        Step::Landlock => "enforce Landlock",
        Step::Seccomp => "install the seccomp filter",
        Step::Descriptors => "hand over descriptors",
        Step::Execute if errno == Errno::EACCES => "execute the program (is its file system mounted noexec?)",
        Step::Execute => "execute the program",
    };
    Trouble::Host(HostError::new(format!("the sandbox cannot {doing}, so nothing ran: {errno}")))
}

struct Attended {
    child: Child,
    listener: Option<Listener>,
    output: Option<File>,
    errors: Option<File>,
    stderr: Vec<u8>,
    observer: Observer,
    tracer: Option<Tracer>,
    clock: Clock,
    caps: Caps,
    stack_bytes: u64,
}

impl Attended {
    fn finish(mut self, sink: &mut dyn Sink) -> Result<Report, HostError> {
        let mut buffer = BUFFER.take();
        buffer.resize(READ_BYTES, 0);
        let kill = self.attend(sink, &mut buffer)?;
        BUFFER.set(buffer);
        self.clock.sample();
        if kill.is_some() {
            self.observer.sample_peak();
            self.child.kill();
        }
        let reaped = self.child.reap().or_host("wait for the program")?;
        let seen = self.observer.seen;
        let ending = judge(ExitStatus::from_raw(reaped.status), kill, reaped.cpu, &seen, self.caps)?;
        // Above our own footprint, the kernel's figure can only be the program's, and it has missed nothing.
        let ours_kib = getrusage(UsageWho::RUSAGE_SELF).or_host("read arh's own usage")?.max_rss() as u64;
        let peak_kib = seen.peak_kib.max(if reaped.max_rss_kib > ours_kib { reaped.max_rss_kib } else { 0 });
        let usage = Usage {
            cpu_s: reaped.cpu.as_micros() as f64 / 1e6,
            peak_mib: (peak_kib as f64 / 1024.0 * 100.0).round() / 100.0,
        };
        let waited = self.clock.waited();
        let own_time = self.clock.own();
        let Self { stderr, caps, stack_bytes, .. } = self;
        Ok(Report {
            ending,
            usage,
            waited,
            own_time,
            first_denied: seen.first_denied,
            crash: self.tracer.and_then(|tracer| tracer.state),
            stderr,
            caps,
            stack_bytes,
        })
    }

    /// Returns once the process has ended and its output is taken, or with the reason to kill it.
    fn attend(&mut self, sink: &mut dyn Sink, buffer: &mut [u8]) -> Result<Option<Kill>, HostError> {
        loop {
            let [ended, asks, wrote, complained] = self.wait().or_host("watch the program")?;
            if asks {
                self.answer().or_host("answer a system call")?;
                self.clock.note_service();
            }
            // Before the output, which may end the run: what was said before a wrong byte explains it.
            if complained {
                let bytes = read_some(&mut self.errors, buffer)?;
                sink.take_stderr(bytes);
                self.stderr
                    .extend_from_slice(&bytes[..bytes.len().min(MAX_STDERR_BYTES - self.stderr.len())]);
            }
            if wrote {
                let bytes = read_some(&mut self.output, buffer)?;
                if bytes.len() >= SMALLEST_PIPE_BYTES {
                    self.clock.note_service();
                }
                if !bytes.is_empty() && sink.take(bytes).or_host("take the program's output")?.is_break() {
                    return Ok(Some(Kill::Stopped));
                }
            }
            if ended && !wrote && !complained {
                return Ok(None);
            }
            if self.clock.until_next_sample().is_zero() {
                self.clock.sample();
                self.tracer.iter_mut().for_each(Tracer::attend);
                self.observer.sample_peak();
                if sink.tick(self.observer.input_position().unwrap_or(0)).is_break() {
                    return Err(HostError::cancelled());
                }
                if !ended && let Some(kill) = self.out_of_time() {
                    return Ok(Some(kill));
                }
            }
        }
    }

    /// The cap is on the program's own time, so a busy host delays a verdict but does not change it.
    fn out_of_time(&self) -> Option<Kill> {
        let cap = Duration::from_secs(self.caps.wall_s);
        let own = self.clock.own();
        if own >= cap {
            Some(Kill::Wall)
        } else if self.clock.waited() > max_wait(self.caps.wall_s) {
            Some(Kill::Starved { own })
        } else {
            None
        }
    }

    /// The pidfd is polled first: when it says ended, whatever the process wrote shows in the same poll.
    fn wait(&mut self) -> Result<[bool; 4], Errno> {
        let sources = [
            Some(self.child.pidfd.as_fd()),
            self.listener.as_ref().map(AsFd::as_fd),
            self.output.as_ref().map(AsFd::as_fd),
            self.errors.as_ref().map(AsFd::as_fd),
        ];
        let mut polled: Vec<_> =
            sources.iter().flatten().map(|fd| PollFd::new(*fd, PollFlags::POLLIN)).collect();
        let timeout_ms = self.clock.until_next_sample().as_micros().div_ceil(1000) as u16;
        match poll(&mut polled, timeout_ms) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno),
        }
        let mut events = polled.iter().filter_map(PollFd::revents);
        let [ended, asks, wrote, complained] =
            sources.map(|source| source.and_then(|_| events.next()).unwrap_or(PollFlags::empty()));
        if asks.contains(PollFlags::POLLHUP) {
            self.listener = None;
        }
        Ok([!ended.is_empty(), asks.contains(PollFlags::POLLIN), !wrote.is_empty(), !complained.is_empty()])
    }

    fn answer(&mut self) -> Result<(), Errno> {
        if let Some(listener) = &self.listener
            && let Some(notification) = listener.receive()?
        {
            self.observer.note_call(&notification);
            let allow = OBSERVED.iter().any(|call| call.id() == notification.call);
            listener.answer(notification, allow)?;
        }
        Ok(())
    }
}

/// Reads once, and forgets the stream at its end.
fn read_some<'a>(stream: &mut Option<File>, buffer: &'a mut [u8]) -> Result<&'a [u8], HostError> {
    let filled =
        stream.as_mut().map_or(Ok(0), |file| file.read(buffer)).or_host("read the program's output")?;
    if filled == 0 {
        *stream = None;
    }
    Ok(&buffer[..filled])
}
