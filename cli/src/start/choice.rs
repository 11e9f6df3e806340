//! Chooses among the built-in codecs, by a run of each on a small sample of the public files.

use arh_contract::config::Limits;
use arh_contract::result::Secondary;
use arh_contract::speed::{SAFE_MARGIN_PERCENT, figure};
use arh_contract::{Config, Fault, HostError, OrHost, Side, Watch, separate};
use arh_engine::trial::projected_score;
use arh_engine::{Built, Challenge, Data, Extent, Floors, Input, Job, Subject, evaluate};
use arh_grader::Dataset;
use arh_harness::Variant;
use arh_harness::scratch::Scratch;

use super::built_in::{BASELINE, BUILT_IN, BuiltIn};
use super::stand_in::stand_in;
use crate::exit::Stop;

/// The slowest codec takes about a second on this many bytes, or on this many small files.
const SAMPLE_BYTES: u64 = 300_000;
const SAMPLE_FILES: u64 = 16;
/// A sample is also large enough to take this long at the floor, so that a speed can be measured.
const SAMPLE_S: f64 = 0.05;
const MAX_SAMPLE_BYTES: u64 = 20_000_000;
const MAX_CPU_S: u64 = 15;
/// Noise only makes a codec slower, so one that is short of a floor gets more runs.
const MAX_RUNS: usize = 3;

/// What a codec did on the sample.
struct Showing {
    /// An estimate for all the public files.
    score: f64,
    figures: Secondary,
    /// The least of its sides' speeds, each as a multiple of what the floors and the caps ask.
    headroom: f64,
}

impl Showing {
    fn is_safe(&self) -> bool {
        self.headroom >= 1.0 + SAFE_MARGIN_PERCENT / 100.0
    }
}

struct Sampling<'a> {
    /// The real challenge's.
    rules: &'a Config,
    stand_in: Challenge,
    sample: Dataset,
    watch: &'a dyn Watch,
}

/// One that is safely over the floors comes before one that only just reaches them.
pub fn smallest_within_floors(challenge: &Challenge, watch: &dyn Watch) -> Result<&'static BuiltIn, Stop> {
    let limits = &challenge.config.limits;
    let highest_floor = f64::from(limits.min_compress_mb_s).max(limits.min_decompress_mb_s.into());
    let public = challenge.dataset(&Data::Pinned, watch)?;
    let mean_file_bytes = public.size().div_ceil(public.items().len() as u64);
    let quick_bytes = SAMPLE_BYTES.min(SAMPLE_FILES * mean_file_bytes);
    let measurable_bytes = MAX_SAMPLE_BYTES.min((highest_floor * 1e6 * SAMPLE_S) as u64);
    let sample = public.sample(quick_bytes.max(measurable_bytes))?;
    let scratch = Scratch::new().or_host("make a temporary folder")?;
    let stand_in = stand_in(challenge, &public, &sample, scratch.path())?;
    let sampling = Sampling { rules: &challenge.config, stand_in, sample, watch };

    let mut within: Vec<(&BuiltIn, Showing)> = Vec::new();
    let mut misses = String::new();
    for codec in BUILT_IN.iter().filter(|codec| codec.format() == challenge.config.metric.format) {
        let has_better_setting =
            within.iter().any(|(other, showing)| other.folder == codec.folder && showing.is_safe());
        if has_better_setting || highest_floor > codec.top_mb_s || mean_file_bytes > codec.max_mean_file_bytes
        {
            continue;
        }
        match sampling.best_showing(codec)? {
            Ok(showing) if showing.headroom >= 1.0 => within.push((codec, showing)),
            Ok(Showing { figures, .. }) => {
                let speed = |side, mb_s: Option<f64>| Some(format!("{side} at {} MB/s", figure(mb_s?)));
                let speeds =
                    [speed("compress", figures.compress_mb_s), speed("decompress", figures.decompress_mb_s)];
                misses += &format!(
                    "\n  {}: {}",
                    codec.name,
                    Vec::from_iter(speeds.into_iter().flatten()).join(", ")
                );
            }
            Err(fault) => misses += &format!("\n  {}: {}", codec.name, fault.kind),
        }
    }
    match within.into_iter().min_by_key(|(_, showing)| (!showing.is_safe(), showing.score as u64)) {
        Some((codec, _)) => Ok(codec),
        None if !limits.has_floor() => Ok(BASELINE),
        None => Err(Stop::usage(format!(
            "no built-in codec meets the floors on these files; lower them, or name a codec with --start{misses}"
        ))),
    }
}

impl Sampling<'_> {
    fn best_showing(&self, codec: &BuiltIn) -> Result<Result<Showing, Fault>, HostError> {
        let built =
            match separate(Built::new(&self.stand_in, &codec.tree(), &Variant::default(), self.watch))? {
                Ok(built) => built,
                Err(fault) => return Ok(Err(fault)),
            };
        let mut best = self.run(&built)?;
        for _ in 1..MAX_RUNS {
            let Ok(known) = &best else { break };
            if known.is_safe() || known.headroom < 0.5 {
                break;
            }
            if let Ok(next) = self.run(&built)?
                && next.headroom > known.headroom
            {
                best = Ok(next);
            }
        }
        Ok(best)
    }

    fn run(&self, built: &Built) -> Result<Result<Showing, Fault>, HostError> {
        let config = self.rules;
        let limits = config.limits;
        let job = Job {
            limits: Limits { cpu_s: MAX_CPU_S, ..limits },
            floors: Floors::Ignored,
            extent: if limits.min_decompress_mb_s.is_none() {
                Extent::CompressOnly
            } else {
                Extent::RoundTrip
            },
            ..Job::official(&self.stand_in, Subject::Built(built), Input::Set(&self.sample))
        };
        let evaluation = evaluate(&job, self.watch)?;
        if let Some(fault) = evaluation.fault() {
            return Ok(Err(fault.clone()));
        }
        let scale = config.corpus.bytes as f64 / self.sample.size().max(1) as f64;
        let archive_bytes = evaluation.figures.archive_bytes.unwrap_or_default();
        let score =
            projected_score(config.metric.name, evaluation.score().unwrap_or_default(), archive_bytes, scale);

        let figures = evaluation.figures;
        let cap_mb_s = config.corpus.bytes as f64 / 1e6 / limits.cpu_s as f64;
        let headroom_of = |side, mb_s: Option<f64>| {
            mb_s.map_or(f64::INFINITY, |mb_s| mb_s / cap_mb_s.max(limits.floor(side).into()))
        };
        let headroom = headroom_of(Side::Compress, figures.compress_mb_s)
            .min(headroom_of(Side::Decompress, figures.decompress_mb_s));
        Ok(Ok(Showing { score, figures, headroom }))
    }
}
