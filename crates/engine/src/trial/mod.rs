//! `arh try`: a quick, unofficial look at a codec on prefixes of the corpus, beside the incumbent.

mod overlap;
mod report;

use arh_cache::Cache;
use arh_contract::digest::sha256_of_parts;
use arh_contract::text::shorten;
use arh_contract::{Failure, OrHost, Outcome, Side, Stage, Tree, Usage, Watch};
use arh_grader::{Corpus, admit_decompressor};
use arh_harness::{Compression, Programs, Variant, in_parallel};
use arh_sandbox::{Attempt, Blob, Executable};

use crate::{Challenge, Data};

pub use report::{Look, PrefixFigures, Projection, TrialReport};

/// One prefix misleads: a gain can grow or vanish with the size.
const DEFAULT_PREFIXES: [u64; 3] = [100_000, 1_000_000, 3_000_000];
const MAX_SETTINGS: usize = 256;
const MAX_STDERR_BYTES: usize = 4000;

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
}

/// Each combination of macros' values, as `NAME=VALUE` lists.
#[derive(Clone, Debug)]
pub struct Sweep(Vec<Vec<String>>);

impl Sweep {
    /// Each axis is `NAME` or `NAME=a,b,c`.
    pub fn new(axes: &[String]) -> Result<Self, String> {
        let mut settings = vec![Vec::new()];
        for axis in axes {
            let (name, values) = axis.split_once('=').unwrap_or((axis, "1"));
            let is_identifier = !name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            if name.is_empty() || !is_identifier || values.split(',').any(str::is_empty) {
                return Err(format!("{axis:?} should look like NAME=1,2,3"));
            }
            if settings.len() * values.split(',').count() > MAX_SETTINGS {
                return Err(format!("a sweep may have at most {MAX_SETTINGS} settings"));
            }
            let extend = |setting: Vec<String>| {
                values.split(',').map(move |value| [&setting[..], &[format!("{name}={value}")]].concat())
            };
            settings = settings.into_iter().flat_map(extend).collect();
        }
        Ok(Self(settings))
    }

    /// The sources as they are, and then one macro changed at a time.
    pub fn one_at_a_time(axes: &[String]) -> Result<Self, String> {
        let alone = axes.chunks(1).map(Self::new).collect::<Result<Vec<_>, _>>()?;
        Ok(Self([Vec::new()].into_iter().chain(alone.into_iter().flat_map(|sweep| sweep.0)).collect()))
    }
}

/// Several things run at once, so no one of them gives the progress.
struct CancelOnly<'a>(&'a dyn Watch);

impl Watch for CancelOnly<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

/// One run on one prefix.
struct Run {
    compress: Attempt<Blob>,
    decompress: Option<Attempt<()>>,
}

impl Challenge {
    /// An error is the host's fault; the codec's own failures are in the report.
    pub fn trial(&self, trial: &Trial, watch: &dyn Watch) -> Result<TrialReport, Failure> {
        let corpus = self.corpus(trial.data, watch)?;
        let wanted = if trial.prefixes.is_empty() { &DEFAULT_PREFIXES } else { trial.prefixes };
        let sizes: std::collections::BTreeSet<u64> =
            wanted.iter().map(|bytes| corpus.size().min(*bytes)).collect();
        let prefixes = sizes.into_iter().map(|bytes| corpus.prefix(bytes)).collect::<Result<Vec<_>, _>>()?;

        let mut looks = Vec::new();
        for defines in &trial.sweep.0 {
            let built = self.build(trial.tree, &Variant { debug: false, defines: defines.clone() }, watch);
            looks.push(own_fault(built)?);
        }
        let beside = match trial.incumbent.filter(|_| looks.iter().any(Result::is_ok)) {
            Some((id, tree)) => {
                own_fault(self.remembered_look(tree, &prefixes, watch))?.ok().map(|look| (id, look))
            }
            None => None,
        };
        let looks = self.look_at(&looks, trial, &prefixes, watch)?;
        Ok(TrialReport::new(&corpus, &self.config, beside, looks))
    }

    fn look_at(
        &self,
        built: &[Result<Programs, Failure>],
        trial: &Trial,
        prefixes: &[Corpus],
        watch: &dyn Watch,
    ) -> Result<Vec<Look>, Failure> {
        let mut looks: Vec<Look> = built
            .iter()
            .zip(&trial.sweep.0)
            .map(|(built, defines)| Look::new(defines, built))
            .collect::<Result<_, _>>()?;
        let runnable =
            built.iter().enumerate().filter_map(|(index, built)| Some((index, built.as_ref().ok()?)));
        let mut work: Vec<_> = runnable
            .flat_map(|(index, programs)| prefixes.iter().map(move |prefix| (index, programs, prefix)))
            .collect();
        if trial.compress_only {
            // Longest first, so that the cores finish together.
            work.sort_by_key(|(_, _, prefix)| !prefix.size());
            let runs = self.with_progress(&work, watch, |(_, programs, prefix)| {
                Ok(Run {
                    compress: self.compress_prefix(programs, prefix, &CancelOnly(watch), &mut |_| {}),
                    decompress: None,
                })
            })?;
            work.iter()
                .zip(runs)
                .rev()
                .try_for_each(|((index, _, prefix), run)| looks[*index].add(prefix, run))?;
        } else {
            for (index, programs, prefix) in work {
                if looks[index].failure.is_none() {
                    looks[index].add(prefix, overlap::round_trip(self, programs, prefix, watch)?)?;
                }
            }
        }
        Ok(looks)
    }

    /// The incumbent is known to decode, so only its compressor runs, and only once for each prefix.
    fn remembered_look(&self, tree: &Tree, prefixes: &[Corpus], watch: &dyn Watch) -> Result<Look, Failure> {
        let programs = self.build(tree, &Variant::default(), watch)?;
        let (memo, compressor) =
            (Cache::locate()?.memo("trials", 4096), programs.compress.sha256().or_host("hash a program")?);
        let longest_first: Vec<&Corpus> = prefixes.iter().rev().collect();
        let figures = self.with_progress(&longest_first, watch, |prefix| {
            let key = sha256_of_parts([&compressor, prefix.sha256()]);
            if let Some(known) = memo.recall(&key).and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                return Ok(known);
            }
            let attempt = self.compress_prefix(&programs, prefix, &CancelOnly(watch), &mut |_| {});
            let figures = PrefixFigures::new(prefix, attempt.result?.size(), attempt.usage, None);
            memo.remember(&key, serde_json::json!(figures).to_string().as_bytes());
            Ok(figures)
        })?;
        Ok(Look { prefixes: figures.into_iter().rev().collect(), ..Look::new(&[], &Ok(programs))? })
    }

    fn compress_prefix(
        &self,
        programs: &Programs,
        prefix: &Corpus,
        watch: &dyn Watch,
        peek: &mut dyn FnMut(&[u8]),
    ) -> Attempt<Blob> {
        let limits = &self.config.limits;
        match admit_decompressor(&programs.decompress, limits)
            .and_then(|_| Executable::check(programs.compress.clone(), Side::Compress))
        {
            Ok(compressor) => Compression { compressor: &compressor, input: prefix.file(), limits, watch }
                .run_unofficially(peek),
            Err(failure) => Attempt::failed(failure),
        }
    }

    fn with_progress<I: Sync, T: Send>(
        &self,
        items: &[I],
        watch: &dyn Watch,
        work: impl Fn(&I) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        watch.progress(Stage::Compress, None);
        in_parallel(items, |item| work(item).inspect(|_| watch.progress(Stage::Compress, None)))
    }
}

/// Lets the host's fault through as an error, and keeps the codec's own.
fn own_fault<T>(result: Result<T, Failure>) -> Result<Result<T, Failure>, Failure> {
    match result {
        Err(failure) if failure.outcome() == Outcome::Error => Err(failure),
        result => Ok(result),
    }
}

impl Look {
    /// Prefixes come shortest first. The first failure stands.
    fn add(&mut self, prefix: &Corpus, run: Run) -> Result<(), Failure> {
        if self.failure.is_some() {
            return Ok(());
        }
        let text = |bytes: &[u8]| shorten(&String::from_utf8_lossy(bytes), MAX_STDERR_BYTES);
        self.compress_stderr = text(&run.compress.stderr);
        self.decompress_stderr =
            run.decompress.as_ref().map_or_else(String::new, |attempt| text(&attempt.stderr));
        let decompress_usage: Option<Usage> = run.decompress.as_ref().and_then(|attempt| attempt.usage);
        let decoded = run.decompress.map_or(Ok(()), |attempt| attempt.result);
        match own_fault(run.compress.result.and_then(|archive| decoded.map(|()| archive)))? {
            Ok(archive) => self.prefixes.push(PrefixFigures::new(
                prefix,
                archive.size(),
                run.compress.usage,
                decompress_usage,
            )),
            Err(failure) => {
                (self.failure, self.detail, self.failed_at_bytes) =
                    (Some(failure.kind()), Some(failure.detail().into()), Some(prefix.size()))
            }
        }
        Ok(())
    }
}
