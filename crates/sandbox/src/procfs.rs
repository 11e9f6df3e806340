//! What the kernel tells of one thread through /proc.

use std::fs;
use std::time::Duration;

use nix::unistd::Pid;

pub struct Task {
    folder: String,
}

/// The scheduler's totals. They stay zero on a kernel that does not keep them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scheduled {
    pub running: Duration,
    /// Ready to run, but without a core. A wait is added only once it is over.
    pub queued: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// On a core or waiting for one. The count rises each time that it sleeps.
    Ready {
        sleeps: u64,
    },
    /// Stopped by a signal or a debugger, or waiting for a disk.
    Held,
    Asleep,
}

impl Task {
    pub fn of(pid: Pid) -> Self {
        Self { folder: format!("/proc/{pid}") }
    }

    pub fn calling_thread() -> Self {
        Self { folder: "/proc/thread-self".into() }
    }

    pub fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.folder)
    }

    pub fn scheduled(&self) -> Scheduled {
        let line = self.read("schedstat");
        let mut totals = line.split(' ').filter_map(|word| word.parse().ok()).map(Duration::from_nanos);
        let running = totals.next().unwrap_or_default();
        let queued = totals.next().unwrap_or_default();
        Scheduled { running, queued }
    }

    pub fn state(&self) -> State {
        let status = self.read("status");
        let sleeps = word_after(&status, "voluntary_ctxt_switches:").and_then(|count| count.parse().ok());
        match (word_after(&status, "State:"), sleeps) {
            (Some("R"), Some(sleeps)) => State::Ready { sleeps },
            (Some("T" | "t" | "D"), _) => State::Held,
            _ => State::Asleep,
        }
    }

    /// A field of `stat`, counted from the one after the command's name.
    pub fn stat_field(&self, index: usize) -> Option<u64> {
        self.read("stat").rsplit_once(')')?.1.split_whitespace().nth(index)?.parse().ok()
    }

    pub fn number_in(&self, file: &str, label: &str) -> Option<u64> {
        word_after(&self.read(file), label)?.parse().ok()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_default()
    }
}

fn word_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()
}
