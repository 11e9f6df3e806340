//! Round trips of a codec, as jobs for the engine, under caps that follow from its own pace.
//!
//! A codec's failure on an input is part of its [`Trip`]. A fault that is returned is the missed deadline.

use arh_contract::FaultKind::{self, CompressTimeout, DecompressTimeout};
use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::{Failure, Fault};
use arh_engine::{Built, Evaluation, Floors, Input, Job, Reuse, Subject, evaluate};
use arh_grader::Corpus;

use crate::bench::Bench;

/// Time for a codec that learns from a built-in text before it reads its input.
const PROBE_MIN_CPU_S: f64 = 30.0;
/// A run may be this many times slower a byte than the probe: far more than a loaded host explains.
const SLOWDOWN: f64 = 20.0;
pub const SPARE_CPU_S: f64 = 2.0;

/// What a round trip gave.
#[derive(Clone, Debug)]
pub struct Trip {
    pub archive: Result<Archive, Fault>,
    /// Of both sides together.
    pub cpu_s: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Archive {
    bytes: u64,
    sha256: Option<String>,
}

impl Trip {
    fn new(evaluation: &Evaluation) -> Self {
        let figures = &evaluation.figures;
        let archive = match evaluation.fault() {
            Some(fault) => Err(fault.clone()),
            None => Ok(Archive {
                bytes: figures.archive_bytes.unwrap_or_default(),
                sha256: evaluation.archive_sha256.clone(),
            }),
        };
        let cpu_s = figures.compress_cpu_s.unwrap_or_default() + figures.decompress_cpu_s.unwrap_or_default();
        Self { archive, cpu_s }
    }

    pub fn bytes(&self) -> Option<u64> {
        self.archive.as_ref().ok().map(|archive| archive.bytes)
    }

    pub fn failed_as(&self, kinds: &[FaultKind]) -> bool {
        self.archive.as_ref().is_err_and(|fault| kinds.contains(&fault.kind))
    }

    pub fn ran_out_of_time(&self) -> bool {
        self.archive.as_ref().is_err_and(|fault| fault.kind.depends_on_time())
    }

    /// The archive's size, or the kind of failure.
    pub fn cell(&self) -> String {
        self.archive.as_ref().map_or_else(|fault| fault.kind.to_string(), |archive| commas(archive.bytes))
    }

    /// The failure in words. The grader calls whatever it compares with "the corpus".
    pub fn fault(&self) -> Option<String> {
        self.archive.as_ref().err().map(|fault| fault.detail().replace("the corpus's", "the input's"))
    }
}

pub struct Codec<'a> {
    bench: &'a Bench<'a>,
    pub built: Built,
    /// Its first round trip of the probe.
    pub probed: Trip,
}

impl<'a> Codec<'a> {
    pub fn new(bench: &'a Bench<'a>, built: Built) -> Result<Self, Failure> {
        Ok(Self { bench, probed: probe(bench, &built, 0)?, built })
    }

    /// Another `take` is another run.
    pub fn probe(&self, take: u32) -> Result<Trip, Failure> {
        probe(self.bench, &self.built, take)
    }

    /// How long a round trip of `bytes` should take. A shorter input than the probe may save nothing.
    pub fn expected_cpu_s(&self, bytes: u64) -> f64 {
        let pace_s = if self.probed.ran_out_of_time() { 0.0 } else { self.probed.cpu_s };
        pace_s * (bytes as f64 / self.bench.probe.size().max(1) as f64).max(1.0)
    }

    pub fn patience_s(&self, bytes: u64) -> f64 {
        SPARE_CPU_S + SLOWDOWN * self.expected_cpu_s(bytes)
    }

    pub fn trip(&self, input: &Corpus, reuse: Reuse) -> Result<Trip, Failure> {
        self.trip_within(input, self.patience_s(input.size()), reuse)
    }

    /// Each side gets `cpu_s`, or the challenge's cap if that is less.
    pub fn trip_within(&self, input: &Corpus, cpu_s: f64, reuse: Reuse) -> Result<Trip, Failure> {
        round_trip(self.bench, &self.built, input, cpu_s, reuse)
    }
}

/// With no pace to go by, the cap is a few times the probe's share of the challenge's.
fn probe(bench: &Bench, built: &Built, take: u32) -> Result<Trip, Failure> {
    let share = bench.probe.size() as f64 / bench.corpus.size().max(1) as f64;
    let cpu_s = 4.0 * share * bench.limits().cpu_s as f64;
    round_trip(bench, built, &bench.probe, cpu_s.max(PROBE_MIN_CPU_S), Reuse::Take(take))
}

fn round_trip(
    bench: &Bench,
    built: &Built,
    input: &Corpus,
    cpu_s: f64,
    reuse: Reuse,
) -> Result<Trip, Failure> {
    let rules = bench.limits();
    let cpu_s = (cpu_s.ceil() as u64).clamp(1, rules.cpu_s);
    // A short wall cap soon stops a program that sleeps.
    let wanted_wall_s = rules.wall_s.min(4 * (cpu_s + 1));
    let wall_s = wanted_wall_s.min(bench.deadline.max_wall_s()?);
    // The decompressor's size is the score's concern, and one check adds code to it.
    let limits = Limits { cpu_s, wall_s, max_decompressor_bytes: u64::MAX, ..rules };
    let job = Job {
        limits,
        floors: Floors::Ignored,
        reuse,
        ..Job::official(bench.audit.challenge, Subject::Built(built), Input::Open(input))
    };

    let evaluation = evaluate(&job, bench)?;
    bench.deadline.spend(evaluation.own_time);
    let trip = Trip::new(&evaluation);
    if wall_s < wanted_wall_s && trip.failed_as(&[CompressTimeout, DecompressTimeout]) {
        return Err(bench.deadline.missed().into());
    }
    Ok(trip)
}
