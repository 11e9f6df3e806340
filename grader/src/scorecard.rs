//! Collects one run's figures as it goes, and ends as its result. Only [`Scorecard::verify`] gives a score.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::time::Instant;

use arh_contract::config::{Limits, max_archive_bytes};
use arh_contract::result::{Host, Primary, SCHEMA, Secondary};
use arh_contract::text::commas;
use arh_contract::{Config, Failure, FaultKind, HostError, OrHost, Outcome, RunResult, Side, Usage, Watch};
use arh_sandbox::{Blob, Executable};

use crate::fingerprint::fingerprint;
use crate::{Corpus, Decompression};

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
    started: Instant,
    /// Says that the run is an error until it is finished.
    result: RunResult,
}

/// Proof that the round trip held.
pub struct Verified {
    total_bytes: u64,
}

impl<'a> Scorecard<'a> {
    pub fn new(config: &'a Config) -> Self {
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
        Self { config, started: Instant::now(), result }
    }

    pub fn limits(&self) -> Limits {
        self.config.limits
    }

    pub fn timed<T>(&mut self, phase: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let value = work();
        self.result.timings.insert(format!("{phase}_ms"), started.elapsed().as_millis() as u64);
        value
    }

    pub fn note_compression(&mut self, usage: Option<Usage>) {
        self.result.secondary.compress_cpu_s = usage.map(|usage| usage.cpu_s);
        self.result.secondary.compress_peak_mib = usage.map(|usage| usage.peak_mib);
    }

    /// Turns the two files back into the corpus, and counts them.
    pub fn verify(
        &mut self,
        corpus: &Corpus,
        archive: &Blob,
        decompressor: &Blob,
        watch: &dyn Watch,
    ) -> Result<Verified, Failure> {
        self.result.secondary.archive_bytes = Some(archive.size());
        self.result.secondary.decompressor_bytes = Some(decompressor.size());
        let limits = &self.config.limits;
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
                Decompression { decompressor: &executable, corpus, limits, watch }.run(archive)
            })
        });
        self.result.secondary.decompress_cpu_s = attempt.usage.map(|usage| usage.cpu_s);
        self.result.secondary.decompress_peak_mib = attempt.usage.map(|usage| usage.peak_mib);
        self.result.archive_sha256 = Some(archive.sha256().or_host("hash the archive")?);
        self.result.decompressor_sha256 = Some(decompressor.sha256().or_host("hash the decompressor")?);
        attempt.result.map(|()| Verified { total_bytes: archive.size() + decompressor.size() })
    }

    /// Does `run` on the corpus, if that could be opened, and ends the card.
    pub fn finish(
        mut self,
        corpus: Result<&Corpus, HostError>,
        run: impl FnOnce(&mut Self, &Corpus) -> Result<Verified, Failure>,
    ) -> RunResult {
        let verdict = corpus.map_err(Failure::from).and_then(|corpus| {
            self.note_corpus(corpus);
            let verdict = run(&mut self, corpus);
            corpus.check_unchanged()?;
            verdict
        });
        let mut result = self.result;
        result.timings.insert("total_ms".into(), self.started.elapsed().as_millis() as u64);
        match verdict {
            Ok(Verified { total_bytes }) => {
                result.outcome = Outcome::Valid;
                result.primary.value = Some(total_bytes);
            }
            Err(failure) => result.fail(&failure),
        }
        result
    }

    fn note_corpus(&mut self, corpus: &Corpus) {
        self.result.corpus_name = arh_contract::text::printable(corpus.name());
        self.result.corpus_bytes = Some(corpus.size());
        self.result.corpus_sha256 = Some(corpus.sha256().into());
        self.result.corpus_pinned = corpus.sha256() == self.config.corpus.sha256;
        self.result.fingerprint = Some(fingerprint(corpus.sha256(), &self.config.limits));
    }
}

pub fn this_host(class: &str) -> Host {
    let system = nix::sys::utsname::uname().ok();
    let field = |part: fn(&nix::sys::utsname::UtsName) -> &std::ffi::OsStr| {
        system.as_ref().map(|system| part(system).to_string_lossy().into_owned()).unwrap_or_default()
    };
    let model = |line: String| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim().to_owned());
    let cpu = std::fs::File::open("/proc/cpuinfo")
        .ok()
        .and_then(|file| BufReader::new(file).lines().map_while(Result::ok).find_map(model));
    Host {
        name: field(|system| system.nodename()),
        kernel: field(|system| system.release()),
        cpu: cpu.unwrap_or_default(),
        class: class.into(),
    }
}
