//! `arh tune`: searches the constants that the sources mark, first on a slice and then on as much as time allows.

mod marks;
mod report;
mod search;
mod speeds;
mod stage;
mod unseen;

use std::time::{Duration, Instant};

use arh_contract::text::{commas, shorten};
use arh_contract::{Failure, Fault, HostError, Tree, Watch};
use arh_engine::{Built, Challenge, Data, Extent, Job};
use arh_grader::Dataset;
use arh_harness::has_trainer;
use arh_harness::slots::slot_count;

use marks::Constant;
use search::{Proposal, Setting};
use stage::{Allowance, Measured, Sources, Stage, Tally};
use unseen::Unseen;

pub use report::{TunedConstant, Tuning};

/// The shortest slice, and what the codec's pace is taken from.
const LEAST_SLICE_BYTES: u64 = 100_000;
/// The slice is short enough for so many runs, if the time allows.
const RUNS_FOR_A_CONSTANT: usize = 25;
/// The first stage's share of the time and of the runs.
const SLICE_SHARE: f64 = 0.7;
/// One compression of the second stage may take this share of the time.
const LARGER_RUN_SHARE: f64 = 0.03;
const MAX_FAILURE_BYTES: usize = 1000;

/// What to tune.
pub struct Tune<'a> {
    pub tree: &'a Tree,
    pub options: &'a Options,
    /// Hears of each better setting, in a line for people.
    pub on_gain: &'a (dyn Fn(&str) + Sync),
}

/// What to search, and for how long.
pub struct Options {
    /// The constants' names. Empty for all that are marked.
    pub only: Vec<String>,
    pub time: Duration,
    /// The most settings to measure.
    pub runs: Option<usize>,
    /// About how long the slice is. By default the time decides.
    pub bytes: Option<u64>,
    pub seed: u64,
}

/// Why nothing was tuned.
#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    /// The options or the sources' marks are wrong.
    #[error("{0}")]
    Usage(String),
    /// The sources fail as they are, or the host does.
    #[error(transparent)]
    Failure(#[from] Failure),
}

impl Tune<'_> {
    /// Gives the sources with the best values too.
    pub fn run(&self, challenge: &Challenge, watch: &dyn Watch) -> Result<(Tuning, Tree), TuneError> {
        if self.options.time.is_zero() || self.options.runs == Some(0) {
            return Err(TuneError::Usage("a search needs some time, and at least one run".into()));
        }
        let constants = self.constants().map_err(TuneError::Usage)?;
        Ok(self.tune(challenge, &constants, watch)?)
    }

    fn constants(&self) -> Result<Vec<Constant>, String> {
        let mut constants = marks::find(self.tree)?;
        if constants.is_empty() {
            return Err(
                "the sources mark no constant; mark each as in `#define NAME 12 /* tune 4..20 */`".into()
            );
        }
        let names: Vec<&str> = constants.iter().map(|constant| constant.name.as_str()).collect();
        if let Some(unknown) = self.options.only.iter().find(|name| !names.contains(&name.as_str())) {
            return Err(format!("the sources do not mark {unknown}; they mark {}", names.join(", ")));
        }
        constants
            .retain(|constant| self.options.only.is_empty() || self.options.only.contains(&constant.name));
        Ok(constants)
    }

    fn tune(
        &self,
        challenge: &Challenge,
        constants: &[Constant],
        watch: &dyn Watch,
    ) -> Result<(Tuning, Tree), Failure> {
        let public = challenge.dataset(&Data::Pinned, watch)?;
        let is_scored_unseen = has_trainer(self.tree) && challenge.config.held_out.is_some();
        let unseen = if is_scored_unseen { Unseen::split(challenge, &public)? } else { None };
        let official = Sources { challenge, tree: self.tree, constants, corpus_bytes: public.size() };
        let (sources, data) = match &unseen {
            Some(unseen) => (&Sources { challenge: &unseen.challenge, ..official }, &unseen.files),
            None => (&official, &public),
        };
        // The first build may have to fetch the toolchain, so the time starts after it.
        let built = sources.build(&sources.start(), watch)?;
        let clock = &Clock { started: Instant::now(), time: self.options.time, watch };

        let (slice, larger) = self.choose_data(sources, &built, data, clock)?;
        let last = Stage::new(sources, &built, larger, None, clock)?;
        let slice_bytes = slice.as_ref().unwrap_or(&last.data).size();
        let mut tally = Tally::default();
        let mut queue = Vec::new();
        if let Some(slice) = slice {
            let first = Stage::new(sources, &built, slice, Some(&last), clock)?;
            let (best, _) = self.search(&first, Vec::new(), SLICE_SHARE, &mut tally, constants, clock)?;
            queue = with_each_change_undone(&sources.start(), &best);
        }
        let (mut best, mut measured) = self.search(&last, queue, 1.0, &mut tally, constants, clock)?;
        if measured.shortfall > 0.0 {
            (best, measured) = (sources.start(), last.start);
        }
        if unseen.is_some() && best != sources.start() {
            check_fully_trained(&official, &best, &last.data, clock)?;
        }

        let failure = |(setting, fault): (Setting, Fault)| {
            shorten(&format!("with {}: {fault}", report::changes(constants, &setting)), MAX_FAILURE_BYTES)
        };
        let tuning = Tuning {
            corpus: public.name().into(),
            corpus_bytes: public.size(),
            on_unseen_files: unseen.is_some(),
            slice_bytes,
            checked_bytes: last.data.size(),
            score_before: last.start.score,
            score_after: measured.score,
            change_percent: change_percent(&last.start, &measured),
            too_slow_before: last.start.shortfall > 0.0,
            runs: tally.runs,
            too_slow_runs: tally.too_slow,
            failed_runs: tally.failed,
            first_failure: tally.first_failure.map(failure),
            seconds: clock.started.elapsed().as_secs(),
            constants: constants
                .iter()
                .zip(&best)
                .map(|(constant, after)| TunedConstant::new(constant, *after))
                .collect(),
            written: false,
        };
        Ok((tuning, marks::with_values(self.tree, constants, &best)))
    }

    /// The slice, unless it would be nearly as long, and the second stage's data.
    fn choose_data(
        &self,
        sources: &Sources,
        built: &Built,
        data: &Dataset,
        watch: &dyn Watch,
    ) -> Result<(Option<Dataset>, Dataset), Failure> {
        let probe = data.sample(LEAST_SLICE_BYTES)?;
        let started = Instant::now();
        sources.run(&Job { extent: Extent::CompressOnly, ..sources.job(built, &probe) }, watch)?;
        let cores_used = slot_count().min(probe.items().len());
        let bytes_a_second = probe.size() as f64 / (started.elapsed().as_secs_f64() * cores_used as f64);
        let bytes_in = |seconds: f64| ((seconds * bytes_a_second) as u64).max(LEAST_SLICE_BYTES);

        let time_s = self.options.time.as_secs_f64();
        let runs = self.options.runs.unwrap_or(usize::MAX).min(RUNS_FOR_A_CONSTANT * sources.constants.len());
        let run_s = SLICE_SHARE * time_s * slot_count() as f64 / runs as f64;
        // A run that is much shorter than a build saves nothing.
        let slice_bytes =
            self.options.bytes.unwrap_or_else(|| bytes_in(run_s.max(built.build_time.as_secs_f64() / 2.0)));
        let slice = data.sample(slice_bytes)?;
        let larger = data.sample(bytes_in(LARGER_RUN_SHARE * time_s).max(slice_bytes))?;
        Ok(((2 * slice.size() <= larger.size()).then_some(slice), larger))
    }

    /// It ends when `share` of the time or of the runs is spent.
    fn search(
        &self,
        stage: &Stage,
        queue: Vec<Proposal>,
        share: f64,
        tally: &mut Tally,
        constants: &[Constant],
        clock: &Clock,
    ) -> Result<(Setting, Measured), HostError> {
        let runs = self.options.runs.map_or(usize::MAX, |runs| (runs as f64 * share) as usize);
        let allowance = Allowance { until: clock.started + self.options.time.mul_f64(share), runs };
        let on_gain = |setting: &Setting, measured: &Measured| {
            let change = change_percent(&stage.start, measured);
            let values = report::changes(constants, setting);
            (self.on_gain)(&format!("{change:+.2}% on {} bytes with {values}", commas(stage.data.size())));
        };
        stage.search(queue, self.options.seed, allowance, tally, &on_gain, clock)
    }
}

/// A slice misleads about some constants, such as a table's size. So each change has to prove itself again.
fn with_each_change_undone(start: &Setting, best: &Setting) -> Vec<Proposal> {
    let undone = (0..best.len()).map(|index| {
        let mut setting = best.clone();
        setting[index] = start[index];
        Proposal { setting, parent: best.clone() }
    });
    [Proposal { setting: best.clone(), parent: start.clone() }].into_iter().chain(undone).collect()
}

/// A model of all the public files may be larger, and pass the decompressor's cap.
fn check_fully_trained(
    official: &Sources,
    best: &Setting,
    data: &Dataset,
    watch: &dyn Watch,
) -> Result<(), Failure> {
    let checked =
        official.build(best, watch).and_then(|built| official.run(&official.job(&built, data), watch));
    checked.map(drop).map_err(|failure| {
        let values = report::changes(official.constants, best);
        Failure::new(
            failure.kind(),
            format!("with {values}, once trained on all the public files: {}", failure.detail()),
        )
    })
}

fn change_percent(before: &Measured, after: &Measured) -> f64 {
    100.0 * (after.projected - before.projected) / before.projected.max(1.0)
}

/// Shows the share of the time that is spent, whatever the jobs are doing.
struct Clock<'a> {
    started: Instant,
    time: Duration,
    watch: &'a dyn Watch,
}

impl Watch for Clock<'_> {
    fn progress(&self, _stage: arh_contract::Stage, _share: Option<f64>) {
        let share = self.started.elapsed().div_duration_f64(self.time);
        self.watch.progress(arh_contract::Stage::Tune, Some(share.min(1.0)));
    }

    fn cancelled(&self) -> bool {
        self.watch.cancelled()
    }
}
