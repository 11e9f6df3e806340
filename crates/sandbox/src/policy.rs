//! Which system calls a confined process may make. Any call not listed gets EPERM.

use syscalls::Sysno;

pub const STACK_BYTES: u64 = 8 << 20;

/// `arguments[index] & mask == value`, on the low 32 bits, which are all that the kernel reads of these.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub index: u8,
    pub mask: u32,
    pub value: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub call: Sysno,
    /// The call matches if all the tests of any one list hold. No lists: it always matches.
    pub when: &'static [&'static [Argument]],
    pub reason: &'static str,
}

const fn any(call: Sysno, reason: &'static str) -> Rule {
    Rule { call, when: &[], reason }
}

const fn masked(index: u8, mask: i32, value: i32) -> Argument {
    Argument { index, mask: mask as u32, value: value as u32 }
}

const fn is(index: u8, value: i32) -> Argument {
    masked(index, -1, value)
}

const ARCH_SET_FS: i32 = 0x1002;
/// A negative clock names a process, and tells of any on the host how much CPU time it has used.
const OWN_CLOCK: &[&[Argument]] = &[&[masked(0, i32::MIN, 0)]];

/// What every confined process may do.
pub const PROGRAM: &[Rule] = &[
    any(Sysno::read, "read the input"),
    any(Sysno::readv, "stdio reads the input"),
    any(Sysno::pread64, "read the input at an offset"),
    any(Sysno::preadv, "read the input at an offset"),
    any(Sysno::lseek, "seek in the input"),
    any(Sysno::fstat, "learn the input's size; the variants that take a path stay shut"),
    any(Sysno::write, "write the output"),
    any(Sysno::writev, "stdio writes the output"),
    any(Sysno::close, "close descriptors"),
    Rule {
        call: Sysno::mmap,
        when: &[
            &[masked(3, libc::MAP_TYPE, libc::MAP_PRIVATE)],
            &[masked(3, libc::MAP_ANONYMOUS, 0), is(4, 0)],
        ],
        reason: "private memory, or the read-only input; shared memory would outlive the cap on address space",
    },
    any(Sysno::mremap, "realloc"),
    any(Sysno::munmap, "free"),
    any(Sysno::brk, "grow the heap"),
    any(Sysno::mprotect, "guard pages and generated code, in its own memory"),
    Rule {
        call: Sysno::madvise,
        when: &[
            // NORMAL, RANDOM, SEQUENTIAL and WILLNEED
            &[masked(2, !3, 0)],
            &[is(2, libc::MADV_DONTNEED)],
            &[is(2, libc::MADV_FREE)],
            &[is(2, libc::MADV_HUGEPAGE)],
            &[is(2, libc::MADV_NOHUGEPAGE)],
            &[is(2, libc::MADV_POPULATE_READ)],
            &[is(2, libc::MADV_POPULATE_WRITE)],
        ],
        reason: "huge pages and paging hints; not the advice that reaches other processes' pages",
    },
    Rule { call: Sysno::clock_gettime, when: OWN_CLOCK, reason: "read the clock" },
    Rule { call: Sysno::clock_getres, when: OWN_CLOCK, reason: "read the clock" },
    any(Sysno::gettimeofday, "read the clock"),
    any(Sysno::time, "read the clock"),
    any(Sysno::nanosleep, "sleep"),
    Rule { call: Sysno::clock_nanosleep, when: OWN_CLOCK, reason: "sleep" },
    any(Sysno::restart_syscall, "the kernel resumes a sleep after the host paused the program"),
    Rule {
        call: Sysno::arch_prctl,
        when: &[&[is(0, ARCH_SET_FS)]],
        reason: "libc sets up thread-local storage",
    },
    any(Sysno::set_tid_address, "libc sets up thread-local storage"),
    any(Sysno::exit, "exit"),
    any(Sysno::exit_group, "exit"),
];

/// What the compiler and the linker may do besides. Landlock decides which files they can open.
pub const TOOL: &[Rule] = &[
    Rule {
        call: Sysno::open,
        when: &[&[masked(1, libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC, libc::O_RDONLY)]],
        reason: "read sources, headers and objects",
    },
    any(Sysno::stat, "search for headers"),
    any(Sysno::lstat, "search for headers"),
    any(Sysno::access, "search for headers"),
    any(Sysno::readlink, "find its own path"),
    any(Sysno::getcwd, "make paths absolute"),
    Rule { call: Sysno::fcntl, when: &[&[is(1, libc::F_SETFD)]], reason: "libc's open" },
    any(Sysno::gettid, "the allocator's locks"),
    any(Sysno::rt_sigprocmask, "LLVM blocks signals around close"),
    Rule {
        call: Sysno::prlimit64,
        when: &[&[is(0, 0)]],
        reason: "read its own stack limit; none can be raised",
    },
];

/// Refused like any other call, but libc makes them unasked and copes, so they explain no failure.
pub const ROUTINE: &[Rule] = &[
    any(Sysno::sched_getaffinity, "malloc counts the processors"),
    Rule {
        call: Sysno::ioctl,
        when: &[&[is(1, libc::TIOCGWINSZ as i32)]],
        reason: "stdio looks for a terminal",
    },
    any(Sysno::rt_sigprocmask, "abort blocks signals"),
];

/// Allowed calls that the supervisor looks at first, to explain a failure and to read the true peak memory.
pub(crate) const OBSERVED: &[Sysno] =
    &[Sysno::mmap, Sysno::mremap, Sysno::brk, Sysno::exit, Sysno::exit_group];

/// Made between installing the filter and starting the program, and only with that launch's secret.
pub(crate) const LAUNCH: &[Sysno] = &[Sysno::close_range, Sysno::dup3, Sysno::execveat, Sysno::exit_group];

/// What of the policy can change a score, for hashing.
pub fn describe() -> String {
    let tests = |list: &&[Argument]| {
        list.iter().map(|test| format!("{}&{}={},", test.index, test.mask, test.value)).collect::<String>()
    };
    let rule = |rule: &Rule| {
        format!("{}({})", rule.call.id(), rule.when.iter().map(tests).collect::<Vec<_>>().join("|"))
    };
    format!("stack {STACK_BYTES} {}", PROGRAM.iter().map(rule).collect::<String>())
}
