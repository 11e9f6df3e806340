//! Divides a run's wall time between the program and the host.
//!
//! Time is the program's own unless the kernel shows that the host kept it waiting.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::procfs::{Scheduled, State, Task};

/// How often the supervisor takes a sample.
const TICK: Duration = Duration::from_millis(25);
/// How late a sample can be on a quiet host.
const LATENESS: Duration = Duration::from_millis(5);
/// Two answers this close leave no room for another process's turn on the core.
const QUICK_ANSWER: Duration = Duration::from_micros(500);

#[derive(Clone, Copy)]
struct Sample {
    elapsed: Duration,
    state: State,
    program: Scheduled,
    supervisor: Scheduled,
}

/// Pure sums over the samples of one run.
struct Account {
    last: Sample,
    /// The supervisor has done something since the last sample that the program was waiting for.
    served: bool,
    /// Intervals in which the program never slept, and how much of them it ran.
    ready: Duration,
    ran_while_ready: Duration,
    supervisor_queued: Duration,
    paused: Duration,
    /// Spent in rapid calls to the supervisor.
    calling: Duration,
}

impl Account {
    fn new(supervisor: Scheduled) -> Self {
        let zero = Duration::ZERO;
        Self {
            last: Sample { elapsed: zero, state: State::Asleep, program: Scheduled::default(), supervisor },
            served: false,
            ready: zero,
            ran_while_ready: zero,
            supervisor_queued: zero,
            paused: zero,
            calling: zero,
        }
    }

    fn add(&mut self, now: Sample) {
        let last = std::mem::replace(&mut self.last, now);
        let interval = now.elapsed.saturating_sub(last.elapsed);
        let ran = now.program.running.saturating_sub(last.program.running);
        let supervisor_ran = now.supervisor.running.saturating_sub(last.supervisor.running);
        let supervisor_queued = now.supervisor.queued.saturating_sub(last.supervisor.queued);
        let served = std::mem::take(&mut self.served);
        match now.state {
            State::Held => self.paused += interval,
            State::Ready { .. } if now.state == last.state => {
                self.ready += interval;
                self.ran_while_ready += ran;
            }
            _ => {
                // A late sample that nothing explains: arh was stopped, frozen, or waiting for a disk.
                let explained = TICK + LATENESS + ran + supervisor_ran + supervisor_queued;
                self.paused += interval.saturating_sub(explained);
                if served {
                    self.supervisor_queued += supervisor_queued;
                }
            }
        }
    }

    fn waited(&self) -> Duration {
        let Sample { elapsed, program, .. } = self.last;
        // The scheduler's count lacks a wait that is not over, and time that a hypervisor took.
        let queued = program.queued.max(self.ready.saturating_sub(self.ran_while_ready));
        // In rapid calls the two queue behind each other, on any host.
        let surely_own = program.running.max(self.calling);
        (queued + self.supervisor_queued + self.paused).min(elapsed.saturating_sub(surely_own))
    }
}

/// Use it only on the thread that attends the program.
pub struct Clock {
    started: Instant,
    last_answer: Instant,
    program: Task,
    supervisor: Task,
    account: Account,
}

impl Clock {
    pub fn start(pid: Pid) -> Self {
        let supervisor = Task::calling_thread();
        let account = Account::new(supervisor.scheduled());
        let started = Instant::now();
        Self { started, last_answer: started, program: Task::of(pid), supervisor, account }
    }

    /// The supervisor has answered a call, or emptied a pipe that may have been full.
    pub fn note_service(&mut self) {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_answer, now);
        if gap < QUICK_ANSWER {
            self.account.calling += gap;
        }
        self.account.served = true;
    }

    pub fn until_next_sample(&self) -> Duration {
        (self.account.last.elapsed + TICK).saturating_sub(self.started.elapsed())
    }

    pub fn sample(&mut self) {
        // First, so that a pause in the middle of this sample is never counted as the program's.
        let elapsed = self.started.elapsed();
        self.account.add(Sample {
            elapsed,
            state: self.program.state(),
            program: self.program.scheduled(),
            supervisor: self.supervisor.scheduled(),
        });
    }

    /// How long the host has kept the program waiting, as of the last sample.
    pub fn waited(&self) -> Duration {
        self.account.waited()
    }

    /// The rest: its work, its sleep, and the supervisor's work for it.
    pub fn own(&self) -> Duration {
        self.account.last.elapsed - self.waited()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What one interval adds, in milliseconds.
    #[derive(Clone, Copy, Default)]
    struct Interval {
        length: u64,
        ran: u64,
        queued: u64,
        supervisor_queued: u64,
        calling: u64,
        served: bool,
    }

    /// The milliseconds of waiting in 100 such intervals.
    fn waited(state: State, interval: Interval) -> u128 {
        let mut account = Account::new(Scheduled::default());
        for count in 1..=100 {
            let total = |each: u64| Duration::from_millis(each * count);
            account.served = interval.served;
            account.calling = total(interval.calling);
            account.add(Sample {
                elapsed: total(interval.length),
                state,
                program: Scheduled { running: total(interval.ran), queued: total(interval.queued) },
                supervisor: Scheduled { running: total(0), queued: total(interval.supervisor_queued) },
            });
        }
        account.waited().as_millis()
    }

    #[test]
    fn only_waits_that_the_host_caused_are_counted_and_each_once() {
        let tick = Interval { length: 25, ..Interval::default() };
        let ready = State::Ready { sleeps: 1 };
        assert_eq!(waited(State::Asleep, tick), 0);
        assert_eq!(waited(State::Held, tick), 2500);
        assert_eq!(waited(ready, Interval { ran: 5, queued: 20, ..tick }), 2000);
        assert_eq!(waited(ready, tick), 2475, "a wait that is not over");
        assert_eq!(waited(State::Asleep, Interval { length: 1030, ..tick }), 100_000, "a frozen host");

        let late_supervisor = Interval { supervisor_queued: 10, ..tick };
        assert_eq!(waited(State::Asleep, late_supervisor), 0);
        assert_eq!(waited(State::Asleep, Interval { served: true, ..late_supervisor }), 1000);
        let rapid_calls = Interval { served: true, queued: 12, calling: 25, ..late_supervisor };
        assert_eq!(waited(State::Asleep, rapid_calls), 0);
    }
}
