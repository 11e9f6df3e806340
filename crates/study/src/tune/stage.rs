//! One stage of the search: settings are built and measured on the same data, on all cores, until time is up.

use std::sync::Mutex;
use std::time::Instant;

use arh_contract::config::Limits;
use arh_contract::{Failure, Fault, HostError, Tree, Watch, separate};
use arh_engine::trial::projected_score;
use arh_engine::{Built, Challenge, Evaluation, Extent, Floors, Input, Job, Reuse, Subject, evaluate};
use arh_grader::Dataset;
use arh_harness::slots::slot_count;
use arh_harness::{Variant, in_parallel};

use super::marks::{Constant, with_values};
use super::search::{Proposal, Search, Setting};
use super::speeds::Speeds;

/// A setting may never end. It gets so many times the CPU time of the sources as they are, and a little more.
const MOST_SLOWING: f64 = 30.0;
const SPARE_CPU_S: u64 = 2;
/// A slow run is repeated, up to so many in all, if it is near enough for noise to explain it.
const MOST_TIMINGS: usize = 3;
const NEAR_SHORTFALL: f64 = 0.5;
/// Over any score.
const TOO_SLOW: f64 = 1e18;
const UNPOISONED: &str = "nothing panics under this lock";

/// What all stages share.
pub struct Sources<'a> {
    pub challenge: &'a Challenge,
    pub tree: &'a Tree,
    pub constants: &'a [Constant],
    /// Scores are projected to this size, so that a byte of the decompressor weighs what it does in the gate.
    pub corpus_bytes: u64,
}

/// What a setting gave.
#[derive(Clone, Copy)]
pub struct Measured {
    pub score: u64,
    pub projected: f64,
    cpu_s: f64,
    /// Zero unless it made a round trip.
    pub speeds: Speeds,
    pub shortfall: f64,
}

impl Measured {
    /// Of two settings that are too slow, the faster is the better.
    fn loss(&self) -> f64 {
        if self.shortfall > 0.0 { TOO_SLOW * (1.0 + self.shortfall) } else { self.projected }
    }
}

/// How the settings of all stages ended.
#[derive(Default)]
pub struct Tally {
    pub runs: usize,
    pub too_slow: usize,
    pub failed: usize,
    pub first_failure: Option<(Setting, Fault)>,
}

/// When a stage ends.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub until: Instant,
    /// Those of earlier stages included.
    pub runs: usize,
}

pub struct Stage<'a> {
    sources: &'a Sources<'a>,
    pub data: Dataset,
    limits: Limits,
    needed: Speeds,
    /// The sources as they are.
    pub start: Measured,
}

struct Progress<'a> {
    search: Search,
    best: Measured,
    started_runs: usize,
    tally: &'a mut Tally,
}

impl Sources<'_> {
    pub fn start(&self) -> Setting {
        self.constants.iter().map(|constant| constant.value).collect()
    }

    pub fn build(&self, setting: &Setting, watch: &dyn Watch) -> Result<Built, Failure> {
        Built::new(
            self.challenge,
            &with_values(self.tree, self.constants, setting),
            &Variant::default(),
            watch,
        )
    }

    /// The floors are weighed here and not by the engine, which knows of no slices.
    pub fn job<'a>(&'a self, built: &'a Built, data: &'a Dataset) -> Job<'a> {
        Job {
            floors: Floors::Ignored,
            ..Job::official(self.challenge, Subject::Built(built), Input::Set(data))
        }
    }

    pub fn run(&self, job: &Job, watch: &dyn Watch) -> Result<Measured, Failure> {
        let evaluation = evaluate(job, watch)?;
        match evaluation.fault() {
            Some(fault) => Err(fault.clone().into()),
            None => Ok(self.figures_of(&evaluation)),
        }
    }

    fn figures_of(&self, evaluation: &Evaluation) -> Measured {
        let figures = &evaluation.figures;
        let score = evaluation.score().unwrap_or_default();
        let bytes: u64 = evaluation.items.iter().map(|item| item.bytes).sum();
        let scale = self.corpus_bytes as f64 / bytes.max(1) as f64;
        let metric = self.challenge.config.metric.name;
        Measured {
            score,
            projected: projected_score(metric, score, figures.archive_bytes.unwrap_or_default(), scale),
            cpu_s: figures.compress_cpu_s.into_iter().chain(figures.decompress_cpu_s).fold(0.0, f64::max),
            speeds: if evaluation.is_verified() { Speeds::of(evaluation) } else { Speeds::default() },
            shortfall: 0.0,
        }
    }

    /// `measured` is the first run of `job`.
    fn timed(
        &self,
        job: &Job,
        mut measured: Measured,
        needed: Speeds,
        watch: &dyn Watch,
    ) -> Result<Measured, Failure> {
        for _ in 1..MOST_TIMINGS {
            let shortfall = measured.speeds.shortfall(needed);
            if shortfall > 0.0 && shortfall <= NEAR_SHORTFALL {
                measured.speeds = measured.speeds.best_of(self.run(job, watch)?.speeds);
            }
        }
        Ok(Measured { shortfall: measured.speeds.shortfall(needed), ..measured })
    }
}

impl<'a> Stage<'a> {
    /// Measures the sources as they are. `larger` is the stage that follows, if one does.
    pub fn new(
        sources: &'a Sources,
        built: &Built,
        data: Dataset,
        larger: Option<&Self>,
        watch: &dyn Watch,
    ) -> Result<Self, Failure> {
        let job = sources.job(built, &data);
        let first = sources.run(&job, watch)?;
        let needed = match larger {
            Some(larger) => larger.needed.on_slice(larger.start.speeds, first.speeds),
            None => Speeds::needed(&job.limits, sources.corpus_bytes, first.speeds),
        };
        let start = sources.timed(&job, first, needed, watch)?;
        let most_s = (MOST_SLOWING * start.cpu_s) as u64 + SPARE_CPU_S;
        let limits = Limits { cpu_s: job.limits.cpu_s.min(most_s), ..job.limits };
        Ok(Self { sources, data, limits, needed, start })
    }

    /// Gives the best setting, which has made a round trip. `on_gain` hears of each better one.
    pub fn search(
        &self,
        queue: Vec<Proposal>,
        seed: u64,
        allowance: Allowance,
        tally: &mut Tally,
        on_gain: &(dyn Fn(&Setting, &Measured) + Sync),
        watch: &dyn Watch,
    ) -> Result<(Setting, Measured), HostError> {
        let ranges: Vec<_> = self.sources.constants.iter().map(|constant| constant.range.clone()).collect();
        let search = Search::new(&ranges, self.sources.start(), self.start.loss(), queue, seed);
        let progress = Mutex::new(Progress { search, best: self.start, started_runs: tally.runs, tally });
        let timed = Until { deadline: allowance.until, watch };
        let next = || {
            let mut progress = progress.lock().expect(UNPOISONED);
            if timed.cancelled() || progress.started_runs >= allowance.runs {
                return None;
            }
            let proposal = progress.search.ask()?;
            progress.started_runs += 1;
            Some((proposal, progress.search.best().1))
        };
        in_parallel(&vec![(); slot_count()], |()| {
            while let Some((proposal, to_beat)) = next() {
                let outcome = match separate(self.measure(&proposal.setting, to_beat, &timed)) {
                    Ok(outcome) => outcome,
                    Err(_) if timed.cancelled() => break,
                    Err(error) => {
                        progress.lock().expect(UNPOISONED).started_runs = usize::MAX;
                        return Err(error);
                    }
                };
                let mut progress = progress.lock().expect(UNPOISONED);
                if progress.record(proposal, outcome) {
                    on_gain(progress.search.best().0, &progress.best);
                }
            }
            Ok(())
        })?;
        if watch.cancelled() {
            return Err(HostError::cancelled());
        }
        let progress = progress.into_inner().expect(UNPOISONED);
        Ok((progress.search.best().0.clone(), progress.best))
    }

    /// Only a setting that would be the best is decoded and timed. One that loses data often looks like a gain.
    fn measure(&self, setting: &Setting, to_beat: f64, watch: &dyn Watch) -> Result<Measured, Failure> {
        let sources = self.sources;
        let built = sources.build(setting, watch)?;
        let job = Job { limits: self.limits, ..sources.job(&built, &self.data) };
        let compressed =
            sources.run(&Job { extent: Extent::CompressOnly, reuse: Reuse::Take(0), ..job }, watch)?;
        if compressed.loss() >= to_beat {
            return Ok(compressed);
        }
        sources.timed(&job, sources.run(&job, watch)?, self.needed, watch)
    }
}

impl Progress<'_> {
    /// Says whether it is the new best, and fast enough.
    fn record(&mut self, proposal: Proposal, outcome: Result<Measured, Fault>) -> bool {
        self.tally.runs += 1;
        match outcome {
            Ok(measured) => {
                self.tally.too_slow += usize::from(measured.shortfall > 0.0);
                let is_best = self.search.tell(proposal, measured.loss());
                if is_best {
                    self.best = measured;
                }
                is_best && measured.shortfall == 0.0
            }
            Err(fault) => {
                self.tally.failed += 1;
                self.tally.first_failure.get_or_insert((proposal.setting.clone(), fault));
                self.search.tell(proposal, f64::INFINITY)
            }
        }
    }
}

/// Ends the jobs that are under way at the deadline.
struct Until<'a> {
    deadline: Instant,
    watch: &'a dyn Watch,
}

impl Watch for Until<'_> {
    fn progress(&self, stage: arh_contract::Stage, share: Option<f64>) {
        self.watch.progress(stage, share);
    }

    fn cancelled(&self) -> bool {
        Instant::now() >= self.deadline || self.watch.cancelled()
    }
}
