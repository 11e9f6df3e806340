//! One run of a job: open the input, get the two files, and decode them.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use arh_contract::config::Format;
use arh_contract::wire::Packed;
use arh_contract::{Failure, FaultKind, HostError, OrHost, RunResult, Side, Usage, Watch};
use arh_grader::{
    Counted, Dataset, Decompression, Scorecard, Turn, Verified, admit_decompressor, max_archive_file_bytes,
};
use arh_harness::slots::{set_default_slots, slot_count, take_slot, take_spare_slot};
use arh_harness::{Compression, Variant};
use arh_sandbox::{Attempt, Blob, CrashState, Executable};

use crate::evaluation::{Conclusion, Evaluation, Stderr};
use crate::job::{Extent, Input, Job, Mode, Subject};
use crate::overlap;

const UNPOISONED: &str = "nothing panics under this lock";

/// The host's error, and the result.json that reports it.
pub struct Unfinished {
    pub error: HostError,
    pub result: Box<RunResult>,
}

pub fn measure(job: &Job, watch: &dyn Watch) -> Result<Evaluation, Unfinished> {
    let mut run = Run {
        job,
        watch,
        card: Scorecard::new(&job.challenge.config, job.limits),
        stderr: Stderr::default(),
        crash: None,
        own_time: Duration::ZERO,
        decoded_early: Mutex::default(),
    };
    let reached = run.open_and_measure();
    run.conclude(reached)
}

struct Run<'a> {
    job: &'a Job<'a>,
    watch: &'a dyn Watch,
    card: Scorecard<'a>,
    stderr: Stderr,
    crash: Option<CrashState>,
    own_time: Duration,
    /// The decompressor's run, if it succeeded beside the compressor's.
    decoded_early: Mutex<Option<Attempt<()>>>,
}

enum Reached {
    Verified(Verified, Packed<Blob>),
    Unverified { score: u64 },
}

impl Run<'_> {
    fn open_and_measure(&mut self) -> Result<Reached, Failure> {
        // The host first: nothing should be downloaded for a run that cannot happen.
        arh_sandbox::check_host()?;
        set_default_slots(&self.job.challenge.config.limits)?;
        self.card.set_threads(slot_count());
        self.card.set_floors(self.job.floors);
        let dataset = &match self.job.input {
            Input::Open(file) => Dataset::from(file.clone()),
            Input::Set(dataset) => dataset.clone(),
            Input::Named(data) => {
                self.card.timed("corpus", || self.job.challenge.dataset(data, self.watch))?
            }
        };
        self.card.note_dataset(dataset);
        let reached = self.round_trip(dataset);
        dataset.check_unchanged()?;
        reached
    }

    fn round_trip(&mut self, dataset: &Dataset) -> Result<Reached, Failure> {
        let packed = self.pack(dataset)?;
        let counted = self.card.count(dataset, &packed)?;
        let score = counted.score();
        if self.job.extent.skips_decompressor(score, packed.usage.cpu_s) {
            return Ok(Reached::Unverified { score });
        }
        Ok(Reached::Verified(self.verify(&counted)?, packed))
    }

    fn pack(&mut self, dataset: &Dataset) -> Result<Packed<Blob>, Failure> {
        let challenge = self.job.challenge;
        match self.job.subject {
            Subject::Sources(tree) => {
                let build = || challenge.build(tree, &Variant::default(), self.watch);
                let programs = self.card.timed("build", build)?;
                self.compress(&programs.compress, &programs.decompress, dataset)
            }
            Subject::Refused(fault) => Err(fault.clone().into()),
            Subject::Built(built) => {
                self.card.note_time("build", built.build_time);
                self.compress(&built.programs.compress, &built.programs.decompress, dataset)
            }
            Subject::Files { decompressor, archive, compressor } => {
                let limits = &self.job.limits;
                let decompressor = seal(decompressor, limits.max_decompressor_bytes, "decompressor")?;
                let archive = seal(archive, max_archive_file_bytes(dataset), "archive")?;
                let Some(compressor) = compressor else {
                    return Ok(Packed { archive, decompressor, usage: Usage::default() });
                };
                let compressor = seal(compressor, limits.max_build_file_bytes(), "compressor")?;
                let made = self.compress(&compressor, &decompressor, dataset)?;
                if made.archive.sha256().or_host("hash the archive")?
                    != archive.sha256().or_host("hash the archive")?
                {
                    return Err(Failure::new(FaultKind::Mismatch, "compress does not make this archive"));
                }
                Ok(made)
            }
            Subject::Worker(worker) => {
                let startup_timeout = Duration::from_secs(challenge.config.runner.startup_timeout_s);
                worker.compress(&mut self.card, dataset, startup_timeout, self.watch)
            }
        }
    }

    fn compress(
        &mut self,
        compress: &Blob,
        decompress: &Blob,
        dataset: &Dataset,
    ) -> Result<Packed<Blob>, Failure> {
        let Job { limits, mode, extent, .. } = self.job;
        let compressor =
            &Executable::check(compress.clone(), Side::Compress)?.traced_if(*mode == Mode::Traced);
        // Checked again later; this spares a long compression that could not count.
        let format = self.job.challenge.config.metric.format;
        let decompressor = &admit_decompressor(decompress, limits, format)?;
        self.card.note_compressor(compressor);

        // A folder's items keep the cores busy by themselves.
        let may_overlap = *mode == Mode::Unofficial
            && matches!(extent, Extent::RoundTrip)
            && !dataset.is_folder()
            && format == Format::Own;
        let compress_item = |&Turn { content, limits, watch, .. }: &Turn| {
            let compression = Compression { compressor, input: content.file(), limits, watch };
            in_a_slot(watch, || {
                let second_slot = if may_overlap { take_spare_slot() } else { None };
                match (mode, &second_slot) {
                    (Mode::Official, _) => compression.run(),
                    (_, None) => compression.run_unofficially(&mut |_| {}),
                    (_, Some(_)) => {
                        let both = overlap::run_both(compression, decompressor, content);
                        *self.decoded_early.lock().expect(UNPOISONED) = both.decoded;
                        both.compressed
                    }
                }
            })
        };
        let started = Instant::now();
        let attempt = self.card.compress(dataset, self.watch, compress_item);
        self.card.note_time("compress", started.elapsed());

        self.stderr.compress = attempt.stderr;
        self.crash = attempt.crash;
        self.own_time += attempt.own_time;
        Ok(Packed {
            archive: attempt.result?,
            decompressor: decompress.clone(),
            usage: attempt.usage.unwrap_or_default(),
        })
    }

    fn verify(&mut self, counted: &Counted) -> Result<Verified, Failure> {
        let attempt = self.card.verify(counted, self.watch, |decompression, archive| {
            let early = self.decoded_early.lock().expect(UNPOISONED).take();
            early.unwrap_or_else(|| {
                in_a_slot(decompression.watch, || decompress(decompression, archive, self.job.mode))
            })
        });
        self.stderr.decompress = attempt.stderr;
        self.crash = attempt.crash;
        self.own_time += attempt.own_time;
        attempt.result
    }

    fn conclude(self, reached: Result<Reached, Failure>) -> Result<Evaluation, Unfinished> {
        let figures = self.card.figures().clone();
        let items = self.card.items().to_vec();
        let mut files = None;
        let (conclusion, result) = match reached {
            Ok(Reached::Verified(verified, packed)) => {
                files = Some(packed);
                (Conclusion::Verified { score: verified.score() }, Some(self.card.finish(Ok(verified))))
            }
            Ok(Reached::Unverified { score }) => (Conclusion::Unverified { score }, None),
            Err(Failure::Fault(fault)) => {
                (Conclusion::Invalid(fault.clone()), Some(self.card.finish(Err(fault.into()))))
            }
            Err(Failure::Host(error)) => {
                let result = self.card.finish(Err(error.clone().into())).into();
                return Err(Unfinished { error, result });
            }
        };
        let archive_sha256 = result.as_ref().and_then(|result| result.archive_sha256.clone());
        let Self { stderr, crash, own_time, .. } = self;
        Ok(Evaluation { conclusion, figures, items, archive_sha256, result, files, stderr, crash, own_time })
    }
}

fn in_a_slot<T>(watch: &dyn Watch, run: impl FnOnce() -> Attempt<T>) -> Attempt<T> {
    match take_slot(watch) {
        Ok(_slot) => run(),
        Err(error) => Attempt::failed(error.into()),
    }
}

/// One byte past a cap is enough to refuse a file, however large it is.
fn seal(file: &File, cap: u64, name: &str) -> Result<Blob, HostError> {
    Blob::from_reader(file.take(cap + 1)).or_host(format_args!("read the {name}"))
}

fn decompress(decompression: Decompression, archive: &Blob, mode: Mode) -> Attempt<()> {
    if mode == Mode::Official {
        return decompression.run(archive);
    }
    let decompressor = &decompression.decompressor.traced_if(mode == Mode::Traced);
    match archive.open().or_host("open the archive") {
        Ok(archive) => Decompression { decompressor, ..decompression }.run_unofficially(archive.as_fd()),
        Err(error) => Attempt::failed(error.into()),
    }
}
