//! What a trial found. Deltas are against the incumbent; negative is smaller.

use arh_contract::config::MetricName;
use arh_contract::speed::Floor;
use arh_contract::text::shorten;
use arh_contract::{Config, FailureKind, Fault, FaultKind, HostError, OrHost, Usage};
use arh_grader::Dataset;
use arh_harness::Variant;
use serde::Serialize;

use super::crash::Crash;
use crate::built::Built;
use crate::evaluation::Evaluation;

/// Of the warnings, and of each stderr.
const MAX_TEXT_BYTES: usize = 4000;

#[derive(Clone, Debug, Serialize)]
pub struct TrialReport {
    pub corpus: String,
    pub corpus_bytes: u64,
    /// Of a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus_files: Option<usize>,
    pub cpu_cap_s: u64,
    pub min_compress_mb_s: Floor,
    pub min_decompress_mb_s: Floor,
    /// The entry that the deltas are against, if there is one that runs.
    pub incumbent: Option<u64>,
    /// One for each setting of the sweep.
    pub looks: Vec<Look>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Look {
    pub defines: Vec<String>,
    /// Built with the checks for undefined behaviour. It then has no size of the decompressor and no projection,
    /// and its times are those of the checks too.
    pub checked: bool,
    /// Of a build that succeeded.
    pub warnings: String,
    pub failure: Option<FailureKind>,
    pub detail: Option<String>,
    pub failed_at_bytes: Option<u64>,
    /// Of the first setting that crashed.
    pub crash: Option<Crash>,
    #[serde(skip)]
    pub(super) crashed_on: Option<Dataset>,
    pub decompressor_bytes: Option<u64>,
    pub decompressor_delta: Option<i64>,
    /// Equal for two settings if the macros changed nothing.
    pub compressor_sha256: Option<String>,
    /// Shortest first.
    pub prefixes: Vec<PrefixFigures>,
    pub projected: Option<Projection>,
    /// Of the last run.
    pub compress_stderr: String,
    pub decompress_stderr: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PrefixFigures {
    pub bytes: u64,
    /// Of a folder's sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<usize>,
    /// The metric's value on this much.
    pub score: u64,
    pub archive_bytes: u64,
    pub archive_delta: Option<i64>,
    pub archive_delta_percent: Option<f64>,
    pub compress: Usage,
    pub decompress: Option<Usage>,
    pub compress_mb_s: Option<f64>,
    pub decompress_mb_s: Option<f64>,
}

/// Estimates for the whole corpus, in proportion to the longest prefix.
#[derive(Clone, Debug, Serialize)]
pub struct Projection {
    pub compress_cpu_s: f64,
    pub decompress_cpu_s: Option<f64>,
    pub total_delta_percent: Option<f64>,
    /// How far the side's speed is over its floor, if it has one; negative if under.
    pub compress_margin_percent: Option<f64>,
    pub decompress_margin_percent: Option<f64>,
}

fn file_count(dataset: &Dataset) -> Option<usize> {
    dataset.is_folder().then(|| dataset.items().len())
}

/// On `scale` times the data. The archives grow with it; the programs and a mean ratio do not.
pub fn projected_score(metric: MetricName, score: u64, archive_bytes: u64, scale: f64) -> f64 {
    match metric {
        MetricName::MeanRatioPpm => score as f64,
        _ => score as f64 + archive_bytes as f64 * (scale - 1.0),
    }
}

impl PrefixFigures {
    fn score_at(&self, scale: f64, metric: MetricName) -> f64 {
        projected_score(metric, self.score, self.archive_bytes, scale)
    }

    fn new(prefix: &Dataset, evaluation: &Evaluation) -> Self {
        let figures = &evaluation.figures;
        let usage =
            |cpu_s: Option<f64>, peak_mib: Option<f64>| Some(Usage { cpu_s: cpu_s?, peak_mib: peak_mib? });
        Self {
            bytes: prefix.size(),
            files: file_count(prefix),
            score: evaluation.score().unwrap_or_default(),
            archive_bytes: figures.archive_bytes.unwrap_or_default(),
            archive_delta: None,
            archive_delta_percent: None,
            compress: usage(figures.compress_cpu_s, figures.compress_peak_mib).unwrap_or_default(),
            decompress: usage(figures.decompress_cpu_s, figures.decompress_peak_mib),
            compress_mb_s: figures.compress_mb_s,
            decompress_mb_s: figures.decompress_mb_s,
        }
    }
}

impl Look {
    pub(super) fn new(variant: &Variant, built: &Result<Built, Fault>) -> Result<Self, HostError> {
        let mut look = Self { defines: variant.defines.clone(), checked: variant.checked, ..Self::default() };
        match built {
            Ok(Built { programs, .. }) => {
                look.warnings = shorten(&programs.warnings, MAX_TEXT_BYTES);
                look.decompressor_bytes = (!variant.checked).then(|| programs.decompress.size());
                look.compressor_sha256 = Some(programs.compress.sha256().or_host("hash a program")?);
            }
            Err(fault) => look.fail(fault),
        }
        Ok(look)
    }

    /// Prefixes come shortest first. The first failure stands.
    pub(super) fn add(&mut self, prefix: &Dataset, evaluation: &Evaluation) {
        if self.failure.is_some() {
            return;
        }
        let text = |bytes: &[u8]| shorten(&String::from_utf8_lossy(bytes), MAX_TEXT_BYTES);
        self.compress_stderr = text(&evaluation.stderr.compress);
        self.decompress_stderr = text(&evaluation.stderr.decompress);
        match evaluation.fault() {
            None => self.prefixes.push(PrefixFigures::new(prefix, evaluation)),
            Some(fault) => {
                self.fail(fault);
                self.failed_at_bytes = Some(prefix.size());
                if matches!(fault.kind, FaultKind::CompressCrash | FaultKind::DecompressCrash) {
                    self.crashed_on = Some(prefix.clone());
                }
            }
        }
    }

    fn fail(&mut self, fault: &Fault) {
        self.failure = Some(fault.kind.into());
        self.detail = Some(fault.detail().into());
    }

    fn compare(&mut self, beside: &Self) {
        self.decompressor_delta =
            self.decompressor_bytes.zip(beside.decompressor_bytes).map(|(new, old)| new as i64 - old as i64);
        for (new, old) in self.prefixes.iter_mut().zip(&beside.prefixes) {
            let delta = new.archive_bytes as i64 - old.archive_bytes as i64;
            new.archive_delta = Some(delta);
            new.archive_delta_percent = Some(100.0 * delta as f64 / old.archive_bytes.max(1) as f64);
        }
    }

    /// `None` if any prefix failed.
    pub fn longest_prefix(&self) -> Option<&PrefixFigures> {
        if self.failure.is_some() { None } else { self.prefixes.last() }
    }

    fn project(&self, corpus_bytes: u64, config: &Config, beside: Option<&Self>) -> Option<Projection> {
        if self.checked {
            return None;
        }
        let metric = config.metric.name;
        let longest = self.longest_prefix()?;
        let scale = corpus_bytes as f64 / longest.bytes.max(1) as f64;
        let total_delta_percent = beside.and_then(Self::longest_prefix).map(|old| {
            let before = old.score_at(scale, metric);
            100.0 * (longest.score_at(scale, metric) - before) / before.max(1.0)
        });
        let decompress_cpu_s = longest.decompress.map(|usage| usage.cpu_s * scale);
        let margin = |mb_s: Option<f64>, floor: Floor| Some(100.0 * (mb_s? / floor.mb_s()? - 1.0));
        Some(Projection {
            compress_cpu_s: longest.compress.cpu_s * scale,
            decompress_cpu_s,
            total_delta_percent,
            compress_margin_percent: margin(longest.compress_mb_s, config.limits.min_compress_mb_s),
            decompress_margin_percent: margin(longest.decompress_mb_s, config.limits.min_decompress_mb_s),
        })
    }
}

impl TrialReport {
    pub(super) fn new(
        corpus: &Dataset,
        config: &Config,
        beside: Option<(u64, Look)>,
        mut looks: Vec<Look>,
    ) -> Self {
        for look in &mut looks {
            beside.iter().for_each(|(_, incumbent)| look.compare(incumbent));
            look.projected = look.project(corpus.size(), config, beside.as_ref().map(|(_, look)| look));
        }
        let incumbent = beside.map(|(id, _)| id);
        Self {
            corpus: corpus.name().into(),
            corpus_bytes: corpus.size(),
            corpus_files: file_count(corpus),
            cpu_cap_s: config.limits.cpu_s,
            min_compress_mb_s: config.limits.min_compress_mb_s,
            min_decompress_mb_s: config.limits.min_decompress_mb_s,
            incumbent,
            looks,
        }
    }
}
