//! Gathers what explains a run: peak memory, refused mappings and calls. It enforces nothing.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::sys::sysinfo::sysinfo;
use nix::unistd::Pid;
use syscalls::Sysno;

use crate::procfs::Task;
use crate::sys::Notification;

const PAGE_BYTES: u64 = 4096;
const START_BRK_FIELD: usize = 44;

#[derive(Debug, Default)]
pub struct Observations {
    pub peak_kib: u64,
    /// The address space that the first mapping over the cap would have brought the process to.
    pub wanted_bytes: Option<u64>,
    /// A mapping within the cap was larger than all the host's memory.
    pub outgrew_host: bool,
    pub first_denied: Option<String>,
    pub aborted: bool,
}

/// Whether `text` could be a report's `first_denied`.
pub fn is_call_name(text: &str) -> bool {
    match text.strip_prefix("number ") {
        Some(digits) => digits.parse::<i64>().is_ok_and(|number| number.to_string() == digits),
        None => text.parse::<Sysno>().is_ok(),
    }
}

pub struct Observer {
    task: Task,
    cap_bytes: u64,
    statm: Option<File>,
    heap_end: Option<u64>,
    pub seen: Observations,
}

impl Observer {
    pub fn new(pid: Pid, cap_bytes: u64) -> Self {
        Self { task: Task::of(pid), cap_bytes, statm: None, heap_end: None, seen: Observations::default() }
    }

    pub fn note_call(&mut self, notification: &Notification) {
        let [first, second, third, ..] = notification.arguments;
        match Sysno::new(notification.call as usize) {
            Some(Sysno::mmap) => _ = self.note_growth(second),
            Some(Sysno::mremap) => _ = self.note_growth(third.saturating_sub(second)),
            Some(Sysno::brk) => self.note_heap_end(first),
            Some(Sysno::exit | Sysno::exit_group) => self.sample_peak(),
            Some(Sysno::tkill) if second == libc::SIGABRT as u64 => {
                self.seen.aborted = true;
                self.sample_peak();
            }
            denied => {
                if !self.seen.aborted && self.seen.first_denied.is_none() {
                    let number = || format!("number {}", notification.call);
                    self.seen.first_denied = Some(denied.map_or_else(number, |call| call.name().into()));
                }
            }
        }
    }

    /// The kernel's high-water mark for the program's own memory; `ru_maxrss` would include arh's.
    pub fn sample_peak(&mut self) {
        self.seen.peak_kib = self.seen.peak_kib.max(self.task.number_in("status", "VmHWM:").unwrap_or(0));
    }

    /// The position of descriptor 0.
    pub fn input_position(&self) -> Option<u64> {
        self.task.number_in("fdinfo/0", "pos:")
    }

    /// Repeats the kernel's test against RLIMIT_AS, and says whether the growth fits.
    fn note_growth(&mut self, bytes: u64) -> bool {
        let pages = self.mapped_pages().unwrap_or(0).saturating_add(bytes.div_ceil(PAGE_BYTES));
        let wanted = pages.saturating_mul(PAGE_BYTES);
        if wanted > self.cap_bytes {
            self.seen.wanted_bytes.get_or_insert(wanted);
        } else if sysinfo().is_ok_and(|host| bytes > host.ram_total() + host.swap_total()) {
            self.seen.outgrew_host = true;
        }
        wanted <= self.cap_bytes
    }

    fn note_heap_end(&mut self, wanted_end: u64) {
        self.heap_end = self.heap_end.or_else(|| self.task.stat_field(START_BRK_FIELD));
        if let Some(end) = self.heap_end
            && wanted_end != 0
            && self.note_growth(wanted_end.saturating_sub(end))
        {
            self.heap_end = Some(wanted_end);
        }
    }

    fn mapped_pages(&mut self) -> Option<u64> {
        if self.statm.is_none() {
            self.statm = File::open(self.task.path("statm")).ok();
        }
        let mut line = [0; 32];
        self.statm.as_ref()?.read_at(&mut line, 0).ok()?;
        str::from_utf8(&line).ok()?.split(' ').next()?.parse().ok()
    }
}
