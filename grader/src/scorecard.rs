//! Collects one run's figures as it goes, and ends as its result. Only [`Scorecard::verify`] gives a score.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use arh_contract::config::{Format, Limits};
use arh_contract::items::{self, ItemFigures};
use arh_contract::result::{Host, Primary, SCHEMA, Secondary};
use arh_contract::text::{commas, label, printable};
use arh_contract::wire::Packed;
use arh_contract::{Config, Failure, Fault, FaultKind, OrHost, Outcome, RunResult, Side, Watch};
use arh_sandbox::{Attempt, Blob, Executable};

use crate::archives::Archives;
use crate::dataset::Dataset;
use crate::fingerprint::fingerprint;
use crate::floors::{Floors, Timed};
use crate::pass::{Pass, Turn};
use crate::roundtrip::{Decoder, Decompression};

/// The checks that need no run.
pub fn admit_decompressor(decompressor: &Blob, limits: &Limits, format: Format) -> Result<Decoder, Failure> {
    if format == Format::Gzip {
        return Ok(Decoder::Gzip);
    }
    if decompressor.size() > limits.max_decompressor_bytes {
        let detail = format!("decompress is over its cap of {} bytes", commas(limits.max_decompressor_bytes));
        return Err(Failure::new(FaultKind::DecompressorTooLarge, detail));
    }
    Executable::check(decompressor.clone(), Side::Decompress).map(Decoder::Program)
}

pub struct Scorecard<'a> {
    config: &'a Config,
    limits: Limits,
    /// How many items may be under way at once.
    threads: usize,
    floors: Floors,
    started: Instant,
    is_folder: bool,
    items: Vec<ItemFigures>,
    /// The first system call that the sandbox denied it.
    denied_to_compressor: Option<String>,
    /// Says that the run is an error until it is finished.
    result: RunResult,
}

/// Files with the score that they would have if they decoded.
pub struct Counted<'a> {
    dataset: &'a Dataset,
    files: &'a Packed<Blob>,
    archives: Archives,
    score: u64,
}

impl Counted<'_> {
    pub fn score(&self) -> u64 {
        self.score
    }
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
            categories: Vec::new(),
            item_figures: Vec::new(),
        };
        Self {
            config,
            limits,
            threads: 1,
            floors: Floors::Judged,
            started: Instant::now(),
            is_folder: false,
            items: Vec::new(),
            denied_to_compressor: None,
            result,
        }
    }

    /// Without this, items run one at a time.
    pub fn set_threads(&mut self, threads: usize) {
        self.threads = threads;
    }

    /// Without this, they are judged.
    pub fn set_floors(&mut self, floors: Floors) {
        self.floors = floors;
    }

    fn floors(&self) -> Floors {
        if self.result.corpus_pinned { self.floors } else { Floors::Ignored }
    }

    /// Whether the verdict depends on the compressor itself, and not only on what it made.
    pub(crate) fn must_run_compressor(&self) -> bool {
        let is_timed = self.floors() != Floors::Ignored && !self.limits.min_compress_mb_s.is_none();
        self.counts_compressor() || is_timed
    }

    pub(crate) fn format(&self) -> Format {
        self.config.metric.format
    }

    pub fn counts_compressor(&self) -> bool {
        self.config.metric.name.counts_compressor()
    }

    /// Empty until the files are counted.
    pub fn items(&self) -> &[ItemFigures] {
        if self.result.secondary.archive_bytes.is_some() { &self.items } else { &[] }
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

    pub fn note_dataset(&mut self, dataset: &Dataset) {
        let public = self.config.corpus.sha256.as_str();
        let is_held_out = self.config.held_out.as_ref().is_some_and(|pin| pin.sha256 == dataset.sha256());
        // Both of a challenge's sets are scored under its one fingerprint.
        let pin = if is_held_out { public } else { dataset.sha256() };
        self.result.corpus_name = printable(dataset.name());
        self.result.corpus_bytes = Some(dataset.size());
        self.result.corpus_sha256 = Some(dataset.sha256().into());
        self.result.corpus_pinned = pin == public;
        self.result.fingerprint = Some(fingerprint(self.config, pin, &self.limits));
        self.result.n_items = dataset.items().len() as u32;
        self.is_folder = dataset.is_folder();
        let figures = dataset.items().iter().map(|item| ItemFigures {
            name: item.label(),
            category: label(item.category().as_bytes()),
            bytes: item.size(),
            ..ItemFigures::default()
        });
        self.items = figures.collect();
    }

    /// Call it only with a program that runs on this host, so that what is counted is what made the archives.
    pub fn note_compressor(&mut self, compressor: &Executable) {
        if self.counts_compressor() {
            self.result.secondary.compressor_bytes = Some(compressor.blob().size());
        }
    }

    /// Has `compress` make each item's archive, and gives them as one file.
    pub fn compress(
        &mut self,
        dataset: &Dataset,
        watch: &dyn Watch,
        compress: impl Fn(&Turn) -> Attempt<Blob> + Sync,
    ) -> Attempt<Blob> {
        let pass = self.pass(dataset, Side::Compress, watch);
        let Timed { attempt, mb_s } = pass.timed(self.floors(), |pass| Archives::make(pass, &compress));
        self.result.secondary.compress_mb_s = mb_s;
        self.denied_to_compressor = attempt.first_denied.clone();
        self.result.secondary.compress_cpu_s = attempt.usage.map(|usage| usage.cpu_s);
        self.result.secondary.compress_peak_mib = attempt.usage.map(|usage| usage.peak_mib);
        attempt.and_then(|(archive, cpu_s)| {
            for (item, cpu_s) in self.items.iter_mut().zip(cpu_s) {
                item.compress_cpu_s = Some(cpu_s);
            }
            Ok(archive)
        })
    }

    pub fn count<'f>(
        &mut self,
        dataset: &'f Dataset,
        files: &'f Packed<Blob>,
    ) -> Result<Counted<'f>, Failure> {
        let compressor_bytes = self.result.secondary.compressor_bytes;
        if self.counts_compressor() && compressor_bytes.is_none() {
            return Err(Failure::host("the metric counts the compressor, and this run does not have it"));
        }
        let archives = Archives::read(dataset, &files.archive)?;
        for (item, size) in self.items.iter_mut().zip(archives.sizes()) {
            item.archive_bytes = size;
        }
        let decompressor_bytes = files.decompressor.size();
        self.result.secondary.archive_bytes = Some(archives.sizes().sum());
        self.result.secondary.decompressor_bytes = Some(decompressor_bytes);
        let metric = self.config.metric.name;
        let score =
            items::score(metric, &self.items, decompressor_bytes, compressor_bytes.unwrap_or_default());
        Ok(Counted { dataset, files, archives, score })
    }

    /// Turns the files back into the dataset. `decode` runs the decompression that it is given on one archive.
    pub fn verify(
        &mut self,
        counted: &Counted,
        watch: &dyn Watch,
        decode: impl Fn(Decompression, &Blob) -> Attempt<()> + Sync,
    ) -> Attempt<Verified> {
        self.try_to_verify(counted, watch, decode).unwrap_or_else(Attempt::failed)
    }

    fn try_to_verify(
        &mut self,
        counted: &Counted,
        watch: &dyn Watch,
        decode: impl Fn(Decompression, &Blob) -> Attempt<()> + Sync,
    ) -> Result<Attempt<Verified>, Failure> {
        let Counted { dataset, files, archives, score } = counted;
        let decompressor = &admit_decompressor(&files.decompressor, &self.limits, self.format())?;
        archives.check_sizes(dataset)?;
        let decode_item = |&Turn { index, content, limits, watch }: &Turn| match archives.of_item(index) {
            Ok(archive) => decode(Decompression { decompressor, corpus: content, limits, watch }, &archive),
            Err(error) => Attempt::failed(error.into()),
        };
        let pass = self.pass(dataset, Side::Decompress, watch);
        let floors = self.floors();
        let Timed { mut attempt, mb_s } = std::thread::scope(|scope| {
            // The blob remembers its hash, which is wanted below.
            scope.spawn(|| files.archive.sha256());
            self.timed("decompress", || pass.timed(floors, |pass| pass.run(decode_item, |_, ()| Ok(()))))
        });
        self.result.secondary.decompress_mb_s = mb_s.filter(|_| self.format() == Format::Own);
        self.result.secondary.decompress_cpu_s = attempt.usage.map(|usage| usage.cpu_s);
        self.result.secondary.decompress_peak_mib = attempt.usage.map(|usage| usage.peak_mib);
        self.result.archive_sha256 = Some(files.archive.sha256().or_host("hash the archive")?);
        self.result.decompressor_sha256 = Some(files.decompressor.sha256().or_host("hash the decompressor")?);
        if let (Err(Failure::Fault(fault)), Some(call)) = (&mut attempt.result, &self.denied_to_compressor) {
            *fault = with_compressors_denial(fault, call);
        }
        Ok(attempt.and_then(|cpu_s| {
            for (item, cpu_s) in self.items.iter_mut().zip(cpu_s) {
                item.decompress_cpu_s = Some(cpu_s);
            }
            Ok(Verified { score: *score })
        }))
    }

    fn pass<'p>(&self, dataset: &'p Dataset, side: Side, watch: &'p dyn Watch) -> Pass<'p> {
        Pass { dataset, side, limits: self.limits, threads: self.threads, watch }
    }

    pub fn finish(mut self, verdict: Result<Verified, Failure>) -> RunResult {
        self.note_time("total", self.started.elapsed());
        match verdict {
            Ok(Verified { score }) => {
                self.result.outcome = Outcome::Valid;
                self.result.primary.value = Some(score);
                if self.is_folder {
                    self.result.set_items(self.items);
                }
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
