//! What a trial found. Deltas are against the incumbent; negative is smaller.

use arh_contract::{Config, Failure, FailureKind, OrHost, Usage};
use arh_grader::Corpus;
use arh_harness::Programs;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize)]
pub struct TrialReport {
    pub corpus: String,
    pub corpus_bytes: u64,
    pub cpu_cap_s: u64,
    /// The entry that the deltas are against, if there is one that runs.
    pub incumbent: Option<u64>,
    /// One for each setting of the sweep.
    pub looks: Vec<Look>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Look {
    pub defines: Vec<String>,
    pub failure: Option<FailureKind>,
    pub detail: Option<String>,
    pub failed_at_bytes: Option<u64>,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrefixFigures {
    pub bytes: u64,
    pub archive_bytes: u64,
    pub archive_delta: Option<i64>,
    pub archive_delta_percent: Option<f64>,
    pub compress: Usage,
    pub decompress: Option<Usage>,
}

/// Estimates for the whole corpus, in proportion to the longest prefix.
#[derive(Clone, Debug, Serialize)]
pub struct Projection {
    pub compress_cpu_s: f64,
    pub decompress_cpu_s: Option<f64>,
    pub total_delta_percent: Option<f64>,
}

impl PrefixFigures {
    pub(super) fn new(
        prefix: &Corpus,
        archive_bytes: u64,
        compress: Option<Usage>,
        decompress: Option<Usage>,
    ) -> Self {
        let compress = compress.unwrap_or_default();
        Self {
            bytes: prefix.size(),
            archive_bytes,
            archive_delta: None,
            archive_delta_percent: None,
            compress,
            decompress,
        }
    }
}

impl Look {
    pub(super) fn new(defines: &[String], built: &Result<Programs, Failure>) -> Result<Self, Failure> {
        let (programs, failure) = (built.as_ref().ok(), built.as_ref().err());
        Ok(Self {
            defines: defines.to_vec(),
            failure: failure.map(|failure| failure.kind()),
            detail: failure.map(|failure| failure.detail().into()),
            decompressor_bytes: programs.map(|programs| programs.decompress.size()),
            compressor_sha256: programs
                .map(|programs| programs.compress.sha256())
                .transpose()
                .or_host("hash a program")?,
            ..Self::default()
        })
    }

    fn compare(&mut self, beside: &Self) {
        self.decompressor_delta =
            self.decompressor_bytes.zip(beside.decompressor_bytes).map(|(new, old)| new as i64 - old as i64);
        for (new, old) in self.prefixes.iter_mut().zip(&beside.prefixes) {
            let delta = new.archive_bytes as i64 - old.archive_bytes as i64;
            (new.archive_delta, new.archive_delta_percent) =
                (Some(delta), Some(100.0 * delta as f64 / old.archive_bytes.max(1) as f64));
        }
    }

    fn project(&self, corpus_bytes: u64) -> Option<Projection> {
        let longest = self.prefixes.last().filter(|_| self.failure.is_none())?;
        let scale = corpus_bytes as f64 / longest.bytes.max(1) as f64;
        let deltas = longest.archive_delta.zip(self.decompressor_delta).zip(self.decompressor_bytes);
        let total_delta_percent = deltas.map(|((archive_delta, decompressor_delta), decompressor_bytes)| {
            let delta = archive_delta as f64 * scale + decompressor_delta as f64;
            100.0 * delta / (longest.archive_bytes as f64 * scale + decompressor_bytes as f64 - delta)
        });
        let decompress_cpu_s = longest.decompress.map(|usage| usage.cpu_s * scale);
        Some(Projection {
            compress_cpu_s: longest.compress.cpu_s * scale,
            decompress_cpu_s,
            total_delta_percent,
        })
    }
}

impl TrialReport {
    pub(super) fn new(
        corpus: &Corpus,
        config: &Config,
        beside: Option<(u64, Look)>,
        mut looks: Vec<Look>,
    ) -> Self {
        for look in &mut looks {
            beside.iter().for_each(|(_, incumbent)| look.compare(incumbent));
            look.projected = look.project(corpus.size());
        }
        let incumbent = beside.map(|(id, _)| id);
        Self {
            corpus: corpus.name().into(),
            corpus_bytes: corpus.size(),
            cpu_cap_s: config.limits.cpu_s,
            incumbent,
            looks,
        }
    }
}
