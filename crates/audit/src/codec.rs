//! Round trips of a codec, under caps that follow from its own pace. No run is made twice.

use arh_contract::FaultKind::{self, CompressCpu, CompressTimeout, DecompressCpu, DecompressTimeout};
use arh_contract::config::Limits;
use arh_contract::digest::sha256_of_parts;
use arh_contract::text::commas;
use arh_contract::{Failure, OrHost, Outcome, Side, Watch};
use arh_grader::{Corpus, Decompression};
use arh_harness::{Compression, Programs};
use arh_sandbox::{Blob, Executable};
use serde::{Deserialize, Serialize};

use crate::bench::Bench;

/// Time for a codec that learns from a built-in text before it reads its input.
const PROBE_MIN_CPU_S: f64 = 30.0;
/// A run may be this many times slower a byte than the probe: far more than a loaded host explains.
const SLOWDOWN: f64 = 20.0;
pub const SPARE_CPU_S: f64 = 2.0;

/// What a round trip gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trip {
    /// The failure is always the codec's own.
    pub archive: Result<Archive, Failure>,
    /// Of both sides together.
    pub cpu_s: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Archive {
    bytes: u64,
    sha256: String,
}

impl Trip {
    pub fn bytes(&self) -> Option<u64> {
        self.archive.as_ref().ok().map(|archive| archive.bytes)
    }

    pub fn failed_as(&self, kinds: &[FaultKind]) -> bool {
        self.archive
            .as_ref()
            .is_err_and(|failure| matches!(failure, Failure::Fault(fault) if kinds.contains(&fault.kind)))
    }

    pub fn ran_out_of_time(&self) -> bool {
        self.failed_as(&[CompressCpu, DecompressCpu, CompressTimeout, DecompressTimeout])
    }

    /// The archive's size, or the kind of failure.
    pub fn cell(&self) -> String {
        self.archive
            .as_ref()
            .map_or_else(|failure| failure.kind().to_string(), |archive| commas(archive.bytes))
    }

    /// The failure in words. The grader calls whatever it compares with "the corpus".
    pub fn fault(&self) -> Option<String> {
        self.archive.as_ref().err().map(|failure| failure.detail().replace("the corpus's", "the input's"))
    }
}

pub struct Codec<'a> {
    bench: &'a Bench<'a>,
    pub compressor: Executable,
    pub decompressor: Executable,
    /// The same for the same executables in the same sandbox.
    pub name: String,
    /// Its first round trip of the probe.
    pub probed: Trip,
}

impl<'a> Codec<'a> {
    pub fn new(bench: &'a Bench<'a>, programs: &Programs) -> Result<Self, Failure> {
        let hash = |program: &Blob| program.sha256().or_host("read a program");
        let rules = format!("{} {}", env!("CARGO_PKG_VERSION"), arh_sandbox::policy::describe());
        let unprobed = Self {
            bench,
            name: sha256_of_parts([hash(&programs.compress)?, hash(&programs.decompress)?, rules]),
            compressor: Executable::check(programs.compress.clone(), Side::Compress)?,
            decompressor: Executable::check(programs.decompress.clone(), Side::Decompress)?,
            probed: Trip { archive: Err(Failure::cancelled()), cpu_s: 0.0 },
        };
        Ok(Self { probed: unprobed.probe(0)?, ..unprobed })
    }

    /// With no pace to go by, the cap is a few times the probe's share of the challenge's.
    pub fn probe(&self, take: u32) -> Result<Trip, Failure> {
        let share = self.bench.probe.size() as f64 / self.bench.corpus.size().max(1) as f64;
        let cpu_s = 4.0 * share * self.bench.limits().cpu_s as f64;
        self.trip_within(&self.bench.probe, cpu_s.max(PROBE_MIN_CPU_S), take)
    }

    /// How long a round trip of `bytes` should take. A shorter input than the probe may save nothing.
    pub fn expected_cpu_s(&self, bytes: u64) -> f64 {
        let pace_s = if self.probed.ran_out_of_time() { 0.0 } else { self.probed.cpu_s };
        pace_s * (bytes as f64 / self.bench.probe.size().max(1) as f64).max(1.0)
    }

    pub fn patience_s(&self, bytes: u64) -> f64 {
        SPARE_CPU_S + SLOWDOWN * self.expected_cpu_s(bytes)
    }

    pub fn trip(&self, input: &Corpus) -> Result<Trip, Failure> {
        self.trip_within(input, self.patience_s(input.size()), 0)
    }

    /// Each side gets `cpu_s`, or the challenge's cap if that is less. Another `take` is another run.
    pub fn trip_within(&self, input: &Corpus, cpu_s: f64, take: u32) -> Result<Trip, Failure> {
        let rules = self.bench.limits();
        let capped = Limits { cpu_s: (cpu_s.ceil() as u64).min(rules.cpu_s).max(1), ..rules };
        // A run that ended by itself answers for any cap on its time.
        let [if_ended, if_stopped] = [rules, capped]
            .map(|limits| sha256_of_parts([&self.name, input.sha256(), &format!("{limits:?} {take}")]));
        let recall = |key| serde_json::from_slice(&self.bench.memo.recall(key)?).ok();
        if let Some(trip) = recall(&if_ended).or_else(|| recall(&if_stopped)) {
            return Ok(trip);
        }
        let trip = self.bench.in_turn(|| self.run_until_told(input, capped))?;
        let key = if trip.ran_out_of_time() { if_stopped } else { if_ended };
        self.bench.memo.remember(&key, serde_json::json!(trip).to_string().as_bytes());
        Ok(trip)
    }

    /// A short wall cap soon stops a program that sleeps. It grows if the host was too busy to tell.
    fn run_until_told(&self, input: &Corpus, limits: Limits) -> Result<Trip, Failure> {
        let mut wall_s = 4 * (limits.cpu_s + 1);
        loop {
            match self.run(input, &Limits { wall_s: wall_s.min(limits.wall_s), ..limits }) {
                Err(_) if wall_s < limits.wall_s && !self.bench.cancelled() => wall_s *= 4,
                ended => return ended,
            }
        }
    }

    fn run(&self, input: &Corpus, limits: &Limits) -> Result<Trip, Failure> {
        let (watch, decompressor) = (self.bench, &self.decompressor);
        if watch.cancelled() {
            return Err(Failure::cancelled());
        }
        let packed = Compression { compressor: &self.compressor, input: input.file(), limits, watch }.run();
        let mut cpu_s = packed.usage.unwrap_or_default().cpu_s;
        let archive = packed.result.and_then(|archive| {
            let unpacked = Decompression { decompressor, corpus: input, limits, watch }.run(&archive);
            cpu_s += unpacked.usage.unwrap_or_default().cpu_s;
            unpacked.result?;
            Ok(Archive { bytes: archive.size(), sha256: archive.sha256().or_host("read an archive")? })
        });
        match archive {
            Err(failure) if failure.outcome() == Outcome::Error => Err(failure),
            archive => Ok(Trip { archive, cpu_s }),
        }
    }
}
