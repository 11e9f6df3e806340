//! One codec's way up the sizes, and the faults that show on it.

use std::sync::OnceLock;

use arh_contract::FaultKind::{CompressMemory, DecompressMemory};
use arh_contract::{Failure, HostError};
use arh_engine::Reuse;
use arh_grader::Corpus;

use crate::bench::{Bench, input};
use crate::codec::{Codec, SPARE_CPU_S, Trip};
use crate::{Depth, generate};

const MIB: u64 = 1 << 20;
/// Larger inputs are compared with this one, and this one with the first.
const REFERENCE_MIB: u64 = 4;
const MAX_SOURCE_BYTES: u64 = 128 * MIB;
const MAX_INPUT_MIB: u64 = 2049;
const MAX_SIZE_RATIO: f64 = 1.25;
/// In bits a byte. Where next to nothing is left, a ratio says little.
const MIN_SIZE_RISE: f64 = 0.01;
const MAX_CPU_RATIO: f64 = 3.0;
const MIN_TIMED_S: f64 = 1.0;
/// A size that looks slow is run this many times in all.
const TIMED_TAKES: u32 = 3;
/// For one round trip. Up to the reference it is four times this, or a slow codec would show no trend at all.
const QUICK_BUDGET_S: f64 = 32.0;
const LEAST_BUDGET_S: f64 = 3.0;
/// For each side, on a size that is over the budget: enough for a codec to crash, refuse or give up.
const GLANCE_S: f64 = 1.0;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    RoundTrip,
    Size,
    Cpu,
}

#[derive(Clone)]
pub struct Step {
    pub mib: u64,
    pub trip: Trip,
}

impl Step {
    pub fn bits_a_byte(&self) -> Option<f64> {
        self.trip.bytes().map(|bytes| 8.0 * bytes as f64 / (self.mib * MIB) as f64)
    }

    pub fn cpu_s_a_mib(&self) -> f64 {
        self.trip.cpu_s / self.mib as f64
    }

    fn is_slow_beside(&self, reference: &Step) -> bool {
        self.trip.cpu_s > MIN_TIMED_S && self.cpu_s_a_mib() >= MAX_CPU_RATIO * reference.cpu_s_a_mib()
    }
}

#[derive(Clone, Default)]
pub struct Climb {
    pub steps: Vec<Step>,
    /// The first of each kind, with the size at which it showed.
    pub faults: Vec<(Fault, u64, String)>,
    /// The sizes that were over the budget.
    pub skipped_mib: Vec<u64>,
    /// The size, larger than the corpus, that the caps did not allow.
    pub capped_mib: Option<u64>,
    /// The largest size that was run without hurry.
    height_mib: u64,
}

pub struct Ladder<'a> {
    bench: &'a Bench<'a>,
    source: Vec<u8>,
    /// What the audit runs of the owner's own data. At the gate, its time comes out of the budget.
    own_bytes: u64,
    /// Sizes in MiB, and inputs that are made when first needed.
    rungs: Vec<(u64, OnceLock<Result<Corpus, HostError>>)>,
}

impl<'a> Ladder<'a> {
    pub fn new(bench: &'a Bench<'a>, own_bytes: u64) -> Result<Self, HostError> {
        let mut sizes = vec![1, 4, 16];
        sizes.extend((bench.audit.depth != Depth::Gate).then_some(64));
        // Just over the next power of two, where a table that was sized for the corpus runs out.
        let past_corpus = bench.corpus.largest_size().div_ceil(MIB).next_power_of_two() + 1;
        if bench.audit.depth == Depth::Full && (65..=MAX_INPUT_MIB).contains(&past_corpus) {
            sizes.push(past_corpus);
        }
        let rungs = sizes.into_iter().map(|mib| (mib, OnceLock::new())).collect();
        Ok(Self { bench, source: bench.corpus.text(MAX_SOURCE_BYTES)?, own_bytes, rungs })
    }

    /// A climb `after` another goes as high as that one did, whatever the budget, to see if it has its faults.
    pub fn climb(&self, codec: &Codec, after: Option<&Climb>) -> Result<Climb, Failure> {
        let mut climb = Climb::default();
        for &(mib, _) in &self.rungs {
            let reference = climb.steps.iter().rfind(|step| step.mib <= REFERENCE_MIB).cloned();
            let expected_s = match climb.steps.last() {
                Some(last) => last.cpu_s_a_mib() * mib as f64,
                None => codec.expected_cpu_s(mib * MIB),
            };
            let affordable = match after {
                Some(other) => mib <= other.height_mib,
                None => expected_s <= self.budget_s(codec, mib, climb.steps.last()),
            };
            let (step, reference) = if affordable {
                climb.height_mib = mib;
                self.measure(codec, mib, reference)?
            } else if let Some(step) = self.glance(codec, mib, after.is_some())? {
                (step, reference)
            } else {
                climb.skipped_mib.push(mib);
                continue;
            };
            let slow =
                reference.as_ref().is_some_and(|reference| affordable && step.is_slow_beside(reference));
            if !slow && self.is_past_caps(&step) {
                climb.capped_mib = Some(mib);
                break;
            }
            climb.judge(&step, reference.as_ref(), slow);
            let ends = slow || step.trip.archive.is_err();
            climb.steps.push(step);
            if ends {
                break;
            }
        }
        Ok(climb)
    }

    /// The gate gives twice the corpus's own time in all, unless the codec is already slowing down.
    fn budget_s(&self, codec: &Codec, mib: u64, last: Option<&Step>) -> f64 {
        let quick_s = if mib <= REFERENCE_MIB { 4.0 * QUICK_BUDGET_S } else { QUICK_BUDGET_S };
        let slowing = last.is_some_and(|last| last.trip.cpu_s > 2.0 * codec.expected_cpu_s(last.mib * MIB));
        match self.bench.audit.depth {
            Depth::Full => f64::INFINITY,
            Depth::Gate if !slowing => {
                let allowed_s = (2.0 * codec.expected_cpu_s(self.bench.corpus.size())).max(LEAST_BUDGET_S);
                (allowed_s - codec.expected_cpu_s(self.own_bytes)).min(quick_s)
            }
            _ => quick_s,
        }
    }

    /// A size and its reference. One that looks slow is run again, each time straight after the reference so
    /// that both meet the same load, and any run that is not slow clears it.
    fn measure(
        &self,
        codec: &Codec,
        mib: u64,
        reference: Option<Step>,
    ) -> Result<(Step, Option<Step>), Failure> {
        let Some(mut reference) = reference else {
            return Ok((self.run(codec, mib, codec.patience_s(mib * MIB), Reuse::Take(0))?, None));
        };
        // A little past the point where the answer is known.
        let enough_s = |reference: &Step, mib: u64| {
            SPARE_CPU_S + (MAX_CPU_RATIO + 1.0) * reference.cpu_s_a_mib() * mib as f64
        };
        let mut step = self.run(codec, mib, enough_s(&reference, mib), Reuse::Take(0))?;
        // A remembered time may be that of a busy spell, so these are always measured.
        for _ in 1..TIMED_TAKES {
            if !step.is_slow_beside(&reference) {
                break;
            }
            let again = self.run(codec, reference.mib, enough_s(&reference, reference.mib), Reuse::Never)?;
            reference.trip.cpu_s = reference.trip.cpu_s.max(again.trip.cpu_s);
            step = self.run(codec, mib, enough_s(&reference, mib), Reuse::Never)?;
        }
        Ok((step, Some(reference)))
    }

    /// At the largest size only. `None` if the codec was still at work when the time was up.
    fn glance(&self, codec: &Codec, mib: u64, for_a_known_fault: bool) -> Result<Option<Step>, Failure> {
        if self.rungs.iter().any(|(larger, _)| *larger > mib) {
            return Ok(None);
        }
        let cpu_s = if for_a_known_fault { 4.0 * GLANCE_S } else { GLANCE_S };
        Ok(Some(self.run(codec, mib, cpu_s, Reuse::Take(0))?).filter(|step| !step.trip.ran_out_of_time()))
    }

    fn run(&self, codec: &Codec, mib: u64, cpu_s: f64, reuse: Reuse) -> Result<Step, Failure> {
        let (_, text) = self.rungs.iter().find(|(size, _)| *size == mib).expect("sizes come from the rungs");
        let text = text.get_or_init(|| input(&generate::lookalike(&self.source, (mib * MIB) as usize)));
        Ok(Step { mib, trip: codec.trip_within(text.as_ref().map_err(HostError::clone)?, cpu_s, reuse)? })
    }

    /// The caps were set for the corpus. A larger input may meet them with nothing wrong.
    fn is_past_caps(&self, step: &Step) -> bool {
        // The kernel's count, which stops a program, runs a little apart from the one reported.
        let met_cpu_cap = step.trip.cpu_s >= 0.9 * self.bench.limits().cpu_s as f64;
        let out_of_memory = step.trip.failed_as(&[CompressMemory, DecompressMemory]);
        (out_of_memory || (step.trip.ran_out_of_time() && met_cpu_cap))
            && step.mib * MIB > self.bench.corpus.largest_size()
    }
}

impl Climb {
    fn judge(&mut self, step: &Step, reference: Option<&Step>, slow: bool) {
        let mib = step.mib;
        let stopped = step.trip.ran_out_of_time();
        if let Some(fault) = step.trip.fault()
            && !(slow && stopped)
        {
            self.add(Fault::RoundTrip, mib, format!("the round trip of {mib} MiB of text fails: {fault}"));
        }
        let Some(reference) = reference else { return };
        let from = reference.mib;
        if slow {
            let before = reference.cpu_s_a_mib();
            let now = step.cpu_s_a_mib();
            let over = if stopped { "over " } else { "" };
            let figures = format!("{before:.3} s a MiB at {from} MiB, and {over}{now:.3} s at {mib} MiB");
            self.add(Fault::Cpu, mib, format!("CPU a byte at least triples: {figures}"));
        }
        if let Some((before, now)) = reference.bits_a_byte().zip(step.bits_a_byte())
            && now > MAX_SIZE_RATIO * before
            && now - before > MIN_SIZE_RISE
        {
            let figures = format!("{before:.3} bits at {from} MiB, and {now:.3} at {mib} MiB");
            self.add(
                Fault::Size,
                mib,
                format!("size a byte rises by {:.0}%: {figures}", 100.0 * (now / before - 1.0)),
            );
        }
    }

    fn add(&mut self, fault: Fault, mib: u64, message: String) {
        if self.faults.iter().all(|(known, ..)| *known != fault) {
            self.faults.push((fault, mib, message));
        }
    }
}
