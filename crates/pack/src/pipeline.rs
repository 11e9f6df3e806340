//! Does jobs on several threads, and gives their results in the order of the jobs.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

/// Jobs for each thread. The second keeps it busy while an earlier job holds up the line.
const JOBS_A_THREAD: usize = 2;
const MAX_BYTES_IN_FLIGHT: u64 = 2 << 30;

type Job = Box<dyn FnOnce() + Send>;

pub struct Pipeline<T> {
    threads: usize,
    started_threads: usize,
    jobs: Sender<Job>,
    waiting_jobs: Arc<Mutex<Receiver<Job>>>,
    /// Each with the bytes that its job holds.
    results: VecDeque<(Receiver<io::Result<T>>, u64)>,
}

impl<T: Send + 'static> Pipeline<T> {
    /// With one thread, a job is done by the caller as it is pushed.
    pub fn new(threads: usize) -> Self {
        let (jobs, waiting_jobs) = channel();
        let waiting_jobs = Arc::new(Mutex::new(waiting_jobs));
        Self { threads, started_threads: 0, jobs, waiting_jobs, results: VecDeque::new() }
    }

    pub fn is_full(&self) -> bool {
        let room = if self.threads == 1 { 1 } else { JOBS_A_THREAD * self.threads };
        let bytes: u64 = self.results.iter().map(|(_, bytes)| bytes).sum();
        self.results.len() >= room || bytes >= MAX_BYTES_IN_FLIGHT
    }

    pub fn push(&mut self, bytes: u64, work: impl FnOnce() -> io::Result<T> + Send + 'static) {
        let (sender, result) = channel();
        self.results.push_back((result, bytes));
        let job = move || drop(sender.send(work()));
        if self.threads > 1 && self.started_threads < self.threads.min(self.results.len()) {
            self.start_thread();
        }
        match self.started_threads {
            0 => job(),
            _ => self.jobs.send(Box::new(job)).expect("the pipeline holds the other end"),
        }
    }

    /// Puts an error in line behind the jobs so far.
    pub fn push_error(&mut self, error: io::Error) {
        self.push(0, move || Err(error));
    }

    /// Waits for the oldest job.
    pub fn pop(&mut self) -> Option<io::Result<T>> {
        let (result, _) = self.results.pop_front()?;
        Some(result.recv().unwrap_or_else(|_| Err(io::Error::other("a thread of arh panicked"))))
    }

    /// A host that allows no more threads gets by with those that there are. Each ends with the pipeline.
    fn start_thread(&mut self) {
        let waiting_jobs = self.waiting_jobs.clone();
        let next_job = move || waiting_jobs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        let thread = std::thread::Builder::new().spawn(|| std::iter::from_fn(next_job).for_each(|job| job()));
        self.started_threads += usize::from(thread.is_ok());
    }
}
