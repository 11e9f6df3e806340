//! `arh try`: a quick, unofficial look at a codec on prefixes of one file or samples of a folder, beside the incumbent.

mod crash;
mod report;
mod sweep;

use std::cmp::Reverse;

use arh_contract::config::Limits;
use arh_contract::{Failure, Fault, FaultKind, HostError, OrHost, Stage, Tree, Watch, separate};
use arh_grader::{Dataset, Floors};
use arh_harness::{Variant, in_parallel};

use crate::built::Built;
use crate::challenge::{Challenge, Data};
use crate::evaluate::evaluate;
use crate::job::{Extent, Input, Job, Mode, Reuse, Subject};

pub use crash::{Crash, Frame};
pub use report::{Look, PrefixFigures, Projection, TrialReport, projected_score};
pub use sweep::Sweep;

/// One prefix misleads: a gain can grow or vanish with the size.
const DEFAULT_PREFIXES: [u64; 3] = [100_000, 1_000_000, 3_000_000];
/// A corpus within both of these is tried whole, in place of the longest prefix.
const SMALL_CORPUS_BYTES: u64 = 10_000_000;
const SMALL_CORPUS_ITEMS: usize = 5000;

#[derive(Clone, Debug)]
pub struct Trial<'a> {
    pub tree: &'a Tree,
    /// Its id and sources.
    pub incumbent: Option<(u64, &'a Tree)>,
    pub data: &'a Data,
    /// Empty for the default.
    pub prefixes: &'a [u64],
    pub sweep: &'a Sweep,
    pub compress_only: bool,
    /// Build with the checks for undefined behaviour.
    pub check: bool,
}

impl Challenge {
    /// An error is the host's fault; the codec's own failures are in the report.
    pub fn trial(&self, trial: &Trial, watch: &dyn Watch) -> Result<TrialReport, Failure> {
        let corpus = self.dataset(trial.data, watch)?;
        let wanted = if trial.prefixes.is_empty() { &default_prefixes(&corpus) } else { trial.prefixes };
        let mut prefixes = wanted.iter().map(|bytes| corpus.sample(*bytes)).collect::<Result<Vec<_>, _>>()?;
        prefixes.sort_by_key(|prefix| (prefix.size(), prefix.items().len()));
        prefixes.dedup_by(|one, other| one.sha256() == other.sha256());
        let runs = Runs { challenge: self, prefixes: &prefixes, watch };

        let builds = trial.sweep.settings().iter().map(|defines| {
            runs.build(trial.tree, Variant { defines: defines.clone(), checked: trial.check, debug: false })
        });
        let builds = builds.collect::<Result<Vec<_>, _>>()?;
        let beside = match trial.incumbent {
            Some((id, tree)) if builds.iter().any(|build| build.built.is_ok()) => {
                runs.look_at_incumbent(tree, trial.data)?.map(|look| (id, look))
            }
            _ => None,
        };
        let mut looks = if trial.compress_only {
            runs.compress_only(&builds, Reuse::Never)?
        } else {
            builds.iter().map(|build| runs.round_trips(build)).collect::<Result<_, _>>()?
        };
        // Settings mostly crash alike, and each takes another build.
        if let Some((look, setting)) =
            looks.iter_mut().zip(&builds).find(|(look, _)| look.crashed_on.is_some())
        {
            runs.add_crash(trial.tree, setting, look)?;
        }
        Ok(TrialReport::new(&corpus, &self.config, beside, looks))
    }
}

/// What a trial takes of `corpus` unless it is told, shortest first.
pub fn default_prefixes(corpus: &Dataset) -> [u64; 3] {
    let [short, middle, long] = DEFAULT_PREFIXES;
    let is_small = corpus.size() <= SMALL_CORPUS_BYTES && corpus.items().len() <= SMALL_CORPUS_ITEMS;
    [short, middle, if is_small { u64::MAX } else { long }]
}

/// The sources with one setting of the sweep.
struct Setting {
    variant: Variant,
    built: Result<Built, Fault>,
}

/// What the jobs of one trial share.
struct Runs<'a> {
    challenge: &'a Challenge,
    /// Shortest first.
    prefixes: &'a [Dataset],
    watch: &'a dyn Watch,
}

impl Runs<'_> {
    fn build(&self, tree: &Tree, variant: Variant) -> Result<Setting, HostError> {
        Ok(Setting { built: separate(Built::new(self.challenge, tree, &variant, self.watch))?, variant })
    }

    fn job<'a>(&'a self, variant: &Variant, built: &'a Built, prefix: &'a Dataset) -> Job<'a> {
        let limits = self.challenge.config.limits;
        // Symbols and checks are no part of the decompressor that would be scored.
        let is_larger = variant.debug || variant.checked;
        let max_decompressor_bytes =
            if is_larger { limits.max_build_file_bytes() } else { limits.max_decompressor_bytes };
        Job {
            mode: Mode::Unofficial,
            floors: Floors::Ignored,
            limits: Limits { max_decompressor_bytes, ..limits },
            ..Job::official(self.challenge, Subject::Built(built), Input::Set(prefix))
        }
    }

    /// It is known to decode, so only its compressor runs, and only once for each prefix. `None` if it fails.
    fn look_at_incumbent(&self, tree: &Tree, data: &Data) -> Result<Option<Look>, HostError> {
        // Agents may read the cache, and a record names its files.
        let reuse = if matches!(data, Data::HeldOut) { Reuse::Never } else { Reuse::Take(0) };
        let mut looks = self.compress_only(&[self.build(tree, Variant::default())?], reuse)?;
        Ok(looks.pop().filter(|look| look.failure.is_none()))
    }

    fn round_trips(&self, setting: &Setting) -> Result<Look, HostError> {
        let mut look = Look::new(&setting.variant, &setting.built)?;
        let Ok(built) = &setting.built else { return Ok(look) };
        for prefix in self.prefixes {
            look.add(prefix, &evaluate(&self.job(&setting.variant, built, prefix), self.watch)?);
            if look.failure.is_some() {
                break;
            }
        }
        Ok(look)
    }

    fn compress_only(&self, settings: &[Setting], reuse: Reuse) -> Result<Vec<Look>, HostError> {
        let mut looks = Vec::new();
        let mut work = Vec::new();
        for (index, setting) in settings.iter().enumerate() {
            looks.push(Look::new(&setting.variant, &setting.built)?);
            if let Ok(built) = &setting.built {
                work.extend(self.prefixes.iter().map(|prefix| (index, built, prefix)));
            }
        }
        // Longest first, so that the cores finish together.
        work.sort_by_key(|(_, _, prefix)| Reverse(prefix.size()));
        let evaluations = in_parallel(&work, |(index, built, prefix)| {
            let job = self.job(&settings[*index].variant, built, prefix);
            let job = Job { extent: Extent::CompressOnly, reuse, ..job };
            evaluate(&job, &StageOnly(self.watch))
        })?;
        for ((index, _, prefix), evaluation) in work.iter().zip(&evaluations).rev() {
            looks[*index].add(prefix, evaluation);
        }
        Ok(looks)
    }

    /// Runs the same code again, with symbols and traced. The crash is the trial's answer even if its place is not found.
    fn add_crash(&self, tree: &Tree, setting: &Setting, look: &mut Look) -> Result<(), HostError> {
        let Some(prefix) = look.crashed_on.take() else { return Ok(()) };
        match self.locate_crash(tree, Variant { debug: true, ..setting.variant.clone() }, &prefix) {
            Ok(crash) => look.crash = Some(crash),
            Err(_) if self.watch.cancelled() => return Err(HostError::cancelled()),
            Err(reason) => look.detail.iter_mut().for_each(|detail| {
                *detail += &format!("\nits source line is not known: {}", reason.detail());
            }),
        }
        Ok(())
    }

    fn locate_crash(&self, tree: &Tree, variant: Variant, prefix: &Dataset) -> Result<Crash, Failure> {
        let built = Built::new(self.challenge, tree, &variant, self.watch)?;
        let evaluation =
            evaluate(&Job { mode: Mode::Traced, ..self.job(&variant, &built, prefix) }, self.watch)?;
        let (program, state) = match (evaluation.fault().map(|fault| fault.kind), &evaluation.crash) {
            (Some(FaultKind::CompressCrash), Some(state)) => (&built.programs.compress, state),
            (Some(FaultKind::DecompressCrash), Some(state)) => (&built.programs.decompress, state),
            _ => {
                return Err(Failure::host(
                    "a second run did not crash; look for memory that is read but never set",
                ));
            }
        };
        let crash =
            crash::locate(&program.to_vec().or_host("read a program")?, state).or_host("read the symbols")?;
        if crash.frames.is_empty() {
            return Err(Failure::host(
                "the stack was overwritten, or is full; checking for undefined behaviour may find the cause",
            ));
        }
        Ok(crash)
    }
}

/// Several jobs run at once, so no one of them says how far the trial is.
struct StageOnly<'a>(&'a dyn Watch);

impl Watch for StageOnly<'_> {
    fn progress(&self, stage: Stage, _share: Option<f64>) {
        self.0.progress(stage, None);
    }

    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}
