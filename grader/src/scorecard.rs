//! Collects one run's figures as it goes, and ends as its result. Only [`Scorecard::verify`] gives a score.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use arh_contract::config::{Limits, MetricName, max_archive_bytes};
use arh_contract::result::{Host, Primary, SCHEMA, Secondary};
use arh_contract::text::commas;
use arh_contract::wire::Packed;
use arh_contract::{Config, Failure, Fault, FaultKind, OrHost, Outcome, RunResult, Side, Usage, Watch};
use arh_sandbox::{Attempt, Blob, Executable};

use crate::corpus::Corpus;
use crate::fingerprint::fingerprint;
use crate::roundtrip::Decompression;

/// The checks that need no run.
pub fn admit_decompressor(decompressor: &Blob, limits: &Limits) -> Result<Executable, Failure> {
    if decompressor.size() > limits.max_decompressor_bytes {
        let detail = format!("decompress is over its cap of {} bytes", commas(limits.max_decompressor_bytes));
        return Err(Failure::new(FaultKind::DecompressorTooLarge, detail));
    }
    Executable::check(decompressor.clone(), Side::Decompress)
}

pub struct Scorecard<'a> {
    config: &'a Config,
    limits: Limits,
    started: Instant,
    /// The first system call that the sandbox denied it.
    denied_to_compressor: Option<String>,
    /// Says that the run is an error until it is finished.
    result: RunResult,
}

/// Proof that the round trip held.
pub struct Verified {
    score: u64,
}

impl Verified {
    pub fn score(&self) -> u64 {
        self.score
    }
}

impl<'a> Scorecard<'a> {
    pub fn new(config: &'a Config, limits: Limits) -> Self {
        let result = RunResult {
            schema: SCHEMA,
            primary: Primary { name: config.metric.name, value: None },
            secondary: Secondary::default(),
            public: (),
            n_items: 1,
            failures: 0,
            failure_kinds: BTreeMap::new(),
            timings: BTreeMap::new(),
            grader_version: env!("CARGO_PKG_VERSION").into(),
            outcome: Outcome::Error,
            detail: None,
            corpus_name: config.corpus.name.clone(),
            corpus_bytes: None,
            corpus_sha256: None,
            corpus_pinned: false,
            archive_sha256: None,
            decompressor_sha256: None,
            fingerprint: None,
            host: this_host(&config.runner.class),
        };
        Self { config, limits, started: Instant::now(), denied_to_compressor: None, result }
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn figures(&self) -> &Secondary {
        &self.result.secondary
    }

    pub fn timed<T>(&mut self, phase: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = work();
        self.note_time(phase, started.elapsed());
        value
    }

    pub fn note_time(&mut self, phase: &str, time: Duration) {
        self.result.timings.insert(format!("{phase}_ms"), time.as_millis() as u64);
    }

    pub fn note_corpus(&mut self, corpus: &Corpus) {
        self.result.corpus_name = arh_contract::text::printable(corpus.name());
        self.result.corpus_bytes = Some(corpus.size());
        self.result.corpus_sha256 = Some(corpus.sha256().into());
        self.result.corpus_pinned = corpus.sha256() == self.config.corpus.sha256;
        self.result.fingerprint = Some(fingerprint(self.config, corpus.sha256(), &self.limits));
    }

    pub fn note_compression(&mut self, usage: Option<Usage>, first_denied: Option<String>) {
        self.denied_to_compressor = first_denied;
        self.result.secondary.compress_cpu_s = usage.map(|usage| usage.cpu_s);
        self.result.secondary.compress_peak_mib = usage.map(|usage| usage.peak_mib);
    }

    /// Gives the score that the files would have if they decoded.
    pub fn note_files(&mut self, files: &Packed<Blob>) -> u64 {
        self.result.secondary.archive_bytes = Some(files.archive.size());
        self.result.secondary.decompressor_bytes = Some(files.decompressor.size());
        match self.config.metric.name {
            MetricName::TotalBytes | MetricName::HutterBytes => {
                files.archive.size() + files.decompressor.size()
            }
            MetricName::ArchiveBytes => files.archive.size(),
            MetricName::MeanRatioPpm => {
                files.archive.size() * 1_000_000 / self.result.corpus_bytes.unwrap_or_default().max(1)
            }
        }
    }

    /// Turns the two files back into the corpus, and counts them. `decode` runs the decompression that it is given.
    pub fn verify(
        &mut self,
        corpus: &Corpus,
        files: &Packed<Blob>,
        watch: &dyn Watch,
        decode: impl FnOnce(Decompression) -> Attempt<()>,
    ) -> Result<Verified, Failure> {
        let score = self.note_files(files);
        if self.config.metric.name.counts_compressor() {
            return Err(Failure::host("the metric counts the compressor, and this run does not have it"));
        }
        let Packed { archive, decompressor, .. } = files;
        let limits = &self.limits();
        let executable = admit_decompressor(decompressor, limits)?;
        let cap = max_archive_bytes(corpus.size());
        if archive.size() > cap {
            let detail =
                format!("the archive is over {} bytes, which is twice the corpus plus 1 MiB", commas(cap));
            return Err(Failure::new(FaultKind::ArchiveTooLarge, detail));
        }
        let attempt = std::thread::scope(|scope| {
            // The blob remembers its hash, which is wanted below.
            scope.spawn(|| archive.sha256());
            self.timed("decompress", || {
                decode(Decompression { decompressor: &executable, corpus, limits, watch })
            })
        });
        self.result.secondary.decompress_cpu_s = attempt.usage.map(|usage| usage.cpu_s);
        self.result.secondary.decompress_peak_mib = attempt.usage.map(|usage| usage.peak_mib);
        self.result.archive_sha256 = Some(archive.sha256().or_host("hash the archive")?);
        self.result.decompressor_sha256 = Some(decompressor.sha256().or_host("hash the decompressor")?);
        match (attempt.result, &self.denied_to_compressor) {
            (Err(Failure::Fault(fault)), Some(call)) => Err(with_compressors_denial(&fault, call).into()),
            (decoded, _) => decoded.map(|()| Verified { score }),
        }
    }

    pub fn finish(mut self, verdict: Result<Verified, Failure>) -> RunResult {
        self.note_time("total", self.started.elapsed());
        match verdict {
            Ok(Verified { score }) => {
                self.result.outcome = Outcome::Valid;
                self.result.primary.value = Some(score);
            }
            Err(failure) => self.result.fail(&failure),
        }
        self.result
    }
}

/// A compressor that ignores a denied call exits with status 0, and it is the decompressor that fails.
fn with_compressors_denial(fault: &Fault, call: &str) -> Fault {
    let (sentence, quote) = fault.detail().split_once('\n').unwrap_or((fault.detail(), ""));
    let cause = format!("the archive may be wrong, since the sandbox denied compress the system call {call}");
    Fault::new(fault.kind, format!("{sentence}; {cause}\n{quote}"))
}

pub fn this_host(class: &str) -> Host {
    static CPU: LazyLock<Option<String>> = LazyLock::new(cpu_model);
    let system = nix::sys::utsname::uname().ok();
    let field = |part: fn(&nix::sys::utsname::UtsName) -> &std::ffi::OsStr| {
        system.as_ref().map(|system| part(system).to_string_lossy().into_owned()).unwrap_or_default()
    };
    Host {
        name: field(|system| system.nodename()),
        kernel: field(|system| system.release()),
        cpu: CPU.clone().unwrap_or_default(),
        class: class.into(),
    }
}

fn cpu_model() -> Option<String> {
    let model = |line: String| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim().to_owned());
    let file = std::fs::File::open("/proc/cpuinfo").ok()?;
    BufReader::new(file).lines().map_while(Result::ok).find_map(model)
}
