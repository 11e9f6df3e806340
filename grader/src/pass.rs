//! One side's pass over a dataset: its program runs once for each item, and the caps on time cover them all.
//!
//! Items run on several threads, but are judged one by one in their order. So the verdict is that of a host
//! with one core.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};

use arh_contract::config::Limits;
use arh_contract::items::whole_microseconds;
use arh_contract::text::commas;
use arh_contract::{Failure, Fault, FaultKind, Side, Stage, Usage, Watch};
use arh_sandbox::Attempt;

use crate::corpus::Corpus;
use crate::dataset::Dataset;
use crate::item::Item;

/// How many finished items may wait for a slow one before them. It bounds the memory that they hold.
const MAX_AHEAD: usize = 256;
const UNPOISONED: &str = "nothing panics under this lock";

pub(crate) struct Pass<'a> {
    pub dataset: &'a Dataset,
    pub side: Side,
    pub limits: Limits,
    pub threads: usize,
    pub watch: &'a dyn Watch,
}

/// One item's run.
pub struct Turn<'a> {
    pub index: usize,
    pub content: &'a Corpus,
    /// Its caps on time are what the items before it are known to have left.
    pub limits: &'a Limits,
    pub watch: &'a dyn Watch,
}

struct Progress<T, K> {
    started: usize,
    judged: usize,
    judged_bytes: u64,
    waiting: BTreeMap<usize, Attempt<T>>,
    /// Of the items that were judged. Its product is the CPU time of each.
    total: Attempt<Vec<f64>>,
    keep: K,
}

impl Pass<'_> {
    /// `keep` gets each item's product, in order. The first failure ends the pass. Gives each item's CPU time.
    pub fn run<T: Send, K: FnMut(&Item, T) -> Result<(), Failure> + Send>(
        &self,
        work: impl Fn(&Turn) -> Attempt<T> + Sync,
        keep: K,
    ) -> Attempt<Vec<f64>> {
        let items = self.dataset.items();
        let total = Attempt::of(Ok(Vec::with_capacity(items.len())));
        let progress = Mutex::new(Progress {
            started: 0,
            judged: 0,
            judged_bytes: 0,
            waiting: BTreeMap::new(),
            total,
            keep,
        });
        let advanced = Condvar::new();
        let watch = ItemWatch { pass: self, failed: AtomicBool::new(false) };

        let next = || {
            let is_far_ahead = |progress: &mut Progress<T, K>| {
                progress.total.result.is_ok()
                    && progress.started >= progress.judged + self.threads + MAX_AHEAD
            };
            let mut progress =
                advanced.wait_while(progress.lock().expect(UNPOISONED), is_far_ahead).expect(UNPOISONED);
            let index = progress.started;
            if progress.total.result.is_err() || index == items.len() {
                return None;
            }
            progress.started += 1;
            Some((index, self.limits_after(&progress.total)))
        };
        let take_turns = || {
            while let Some((index, limits)) = next() {
                let attempt = match items[index].open() {
                    Ok(content) => work(&Turn { index, content: &content, limits: &limits, watch: &watch }),
                    Err(error) => Attempt::failed(error.into()),
                };
                let mut progress = progress.lock().expect(UNPOISONED);
                progress.waiting.insert(index, attempt);
                self.judge_those_ready(&mut progress);
                watch.failed.store(progress.total.result.is_err(), Ordering::Relaxed);
                advanced.notify_all();
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads.min(items.len()) {
                scope.spawn(take_turns);
            }
            take_turns();
        });
        progress.into_inner().expect(UNPOISONED).total
    }

    fn limits_after(&self, total: &Attempt<Vec<f64>>) -> Limits {
        let cpu_s = total.usage.unwrap_or_default().cpu_s as u64;
        Limits {
            cpu_s: self.limits.cpu_s.saturating_sub(cpu_s).max(1),
            wall_s: self.limits.wall_s.saturating_sub(total.own_time.as_secs()).max(1),
            ..self.limits
        }
    }

    fn judge_those_ready<T>(&self, progress: &mut Progress<T, impl FnMut(&Item, T) -> Result<(), Failure>>) {
        while progress.total.result.is_ok()
            && let Some(attempt) = progress.waiting.remove(&progress.judged)
        {
            let item = &self.dataset.items()[progress.judged];
            let cpu_s = attempt.usage.unwrap_or_default().cpu_s;
            let mut result = add(&mut progress.total, attempt);
            progress.judged += 1;
            progress.judged_bytes += item.size();
            if self.dataset.is_folder() {
                result = self.as_one_of_many(result, item, &progress.total, progress.judged);
                let share = progress.judged_bytes as f64 / self.dataset.size().max(1) as f64;
                self.watch.progress(self.stage(), Some(share));
            }
            match result.and_then(|product| (progress.keep)(item, product)) {
                Ok(()) => progress.total.result.iter_mut().for_each(|each| each.push(cpu_s)),
                Err(failure) => progress.total.result = Err(failure),
            }
        }
    }

    /// The set's caps come first: with less time left, the item would have met them before its own end.
    fn as_one_of_many<T>(
        &self,
        result: Result<T, Failure>,
        item: &Item,
        total: &Attempt<Vec<f64>>,
        judged: usize,
    ) -> Result<T, Failure> {
        let fault = match &result {
            Ok(_) => None,
            Err(Failure::Fault(fault)) => Some(fault),
            Err(Failure::Host(_)) => return result,
        };
        let (cpu, wall) = match self.side {
            Side::Compress => (FaultKind::CompressCpu, FaultKind::CompressTimeout),
            Side::Decompress => (FaultKind::DecompressCpu, FaultKind::DecompressTimeout),
        };
        let over = |kind, cap: u64, unit| {
            let place = format!("file {} of {}", commas(judged), commas(self.dataset.items().len()));
            let cap = format!("{} {unit} for all files together", commas(cap));
            Failure::new(
                kind,
                format!("on {}: {} passed its cap of {cap}, at {place}", item.label(), self.side),
            )
        };
        let own_kind = fault.map(|fault| fault.kind);
        if own_kind == Some(cpu) || total.usage.unwrap_or_default().cpu_s > self.limits.cpu_s as f64 {
            return Err(over(cpu, self.limits.cpu_s, "CPU seconds"));
        }
        if own_kind == Some(wall) || total.own_time.as_secs() >= self.limits.wall_s {
            return Err(over(wall, self.limits.wall_s, "s of wall time"));
        }
        match fault {
            Some(fault) => {
                Err(Fault::new(fault.kind, format!("on {}: {}", item.label(), fault.detail())).into())
            }
            None => result,
        }
    }

    fn stage(&self) -> Stage {
        match self.side {
            Side::Compress => Stage::Compress,
            Side::Decompress => Stage::Decompress,
        }
    }
}

/// Adds what an item used to the total, and gives its result. The stderr kept is the failure's, or else the first.
fn add<T>(total: &mut Attempt<Vec<f64>>, item: Attempt<T>) -> Result<T, Failure> {
    let sum = |(before, used): (Usage, Usage)| Usage {
        cpu_s: whole_microseconds(before.cpu_s + used.cpu_s),
        peak_mib: before.peak_mib.max(used.peak_mib),
    };
    total.usage = total.usage.zip(item.usage).map(sum).or(total.usage).or(item.usage);
    total.own_time = total.own_time.saturating_add(item.own_time);
    total.waited += item.waited;
    total.first_denied = total.first_denied.take().or(item.first_denied);
    if item.result.is_err() || total.stderr.is_empty() {
        total.stderr = item.stderr;
        total.crash = item.crash;
    }
    item.result
}

/// Stops the items that are under way once an earlier one has failed.
struct ItemWatch<'a> {
    pass: &'a Pass<'a>,
    failed: AtomicBool,
}

impl Watch for ItemWatch<'_> {
    fn progress(&self, stage: Stage, share: Option<f64>) {
        if !self.pass.dataset.is_folder() {
            self.pass.watch.progress(stage, share);
        }
    }

    fn cancelled(&self) -> bool {
        self.failed.cancelled() || self.pass.watch.cancelled()
    }
}
