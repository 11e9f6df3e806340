//! One run of a job: open the input, get the two files, and decode them.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::time::Duration;

use arh_contract::config::max_archive_bytes;
use arh_contract::wire::Packed;
use arh_contract::{Failure, HostError, OrHost, RunResult, Side, Usage, Watch};
use arh_grader::{Corpus, Decompression, Scorecard, Verified, admit_decompressor};
use arh_harness::slots::{set_default_slots, take_slot, take_spare_slot};
use arh_harness::{Compression, Programs, Variant};
use arh_sandbox::{Attempt, Blob, Executable};

use crate::evaluation::{Conclusion, Evaluation, Stderr};
use crate::job::{Extent, Input, Job, Mode, Subject};
use crate::overlap;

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
        own_time: Duration::ZERO,
        decoded_early: None,
    };
    let reached = run.open_and_measure();
    run.conclude(reached)
}

struct Run<'a> {
    job: &'a Job<'a>,
    watch: &'a dyn Watch,
    card: Scorecard<'a>,
    stderr: Stderr,
    own_time: Duration,
    /// The decompressor's run, if it succeeded beside the compressor's.
    decoded_early: Option<Attempt<()>>,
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
        let corpus = match self.job.input {
            Input::Open(corpus) => corpus,
            Input::Named(data) => {
                &self.card.timed("corpus", || self.job.challenge.corpus(data, self.watch))?
            }
        };
        self.card.note_corpus(corpus);
        let reached = self.round_trip(corpus);
        corpus.check_unchanged()?;
        reached
    }

    fn round_trip(&mut self, corpus: &Corpus) -> Result<Reached, Failure> {
        let packed = self.pack(corpus)?;
        let score = self.card.note_files(&packed);
        if self.job.extent.skips_decompressor(score, packed.usage.cpu_s) {
            return Ok(Reached::Unverified { score });
        }
        Ok(Reached::Verified(self.verify(corpus, &packed)?, packed))
    }

    fn pack(&mut self, corpus: &Corpus) -> Result<Packed<Blob>, Failure> {
        let challenge = self.job.challenge;
        match self.job.subject {
            Subject::Sources(tree) => {
                let build = || challenge.build(tree, &Variant::default(), self.watch);
                let programs = self.card.timed("build", build)?;
                self.compress(&programs, corpus)
            }
            Subject::Refused(fault) => Err(fault.clone().into()),
            Subject::Built(built) => {
                self.card.note_time("build", built.build_time);
                self.compress(&built.programs, corpus)
            }
            Subject::Files { decompressor, archive } => {
                let decompressor =
                    seal(decompressor, self.job.limits.max_decompressor_bytes, "decompressor")?;
                let archive = seal(archive, max_archive_bytes(corpus.size()), "archive")?;
                Ok(Packed { archive, decompressor, usage: Usage::default() })
            }
            Subject::Worker(worker) => {
                let startup_timeout = Duration::from_secs(challenge.config.runner.startup_timeout_s);
                worker.compress(&mut self.card, corpus, startup_timeout, self.watch)
            }
        }
    }

    fn compress(&mut self, programs: &Programs, corpus: &Corpus) -> Result<Packed<Blob>, Failure> {
        let Job { limits, mode, extent, .. } = self.job;
        let compressor = &Executable::check(programs.compress.clone(), Side::Compress)?;
        // Checked again later; this spares a long compression that could not count.
        let decompressor = &admit_decompressor(&programs.decompress, limits)?;
        let compression = Compression { compressor, input: corpus.file(), limits, watch: self.watch };

        let _slot = take_slot(self.watch)?;
        let may_overlap = *mode == Mode::Unofficial && matches!(extent, Extent::RoundTrip);
        let second_slot = if may_overlap { take_spare_slot() } else { None };
        let attempt = self.card.timed("compress", || match (mode, &second_slot) {
            (Mode::Official, _) => compression.run(),
            (Mode::Unofficial, None) => compression.run_unofficially(&mut |_| {}),
            (Mode::Unofficial, Some(_)) => {
                let both = overlap::run_both(compression, decompressor, corpus);
                self.decoded_early = both.decoded;
                both.compressed
            }
        });

        self.card.note_compression(attempt.usage, attempt.first_denied);
        self.stderr.compress = attempt.stderr;
        self.own_time += attempt.own_time;
        Ok(Packed {
            archive: attempt.result?,
            decompressor: programs.decompress.clone(),
            usage: attempt.usage.unwrap_or_default(),
        })
    }

    fn verify(&mut self, corpus: &Corpus, packed: &Packed<Blob>) -> Result<Verified, Failure> {
        let _slot = take_slot(self.watch)?;
        self.card.verify(corpus, packed, self.watch, |decompression| {
            let early = self.decoded_early.take();
            let mut attempt =
                early.unwrap_or_else(|| decompress(decompression, &packed.archive, self.job.mode));
            self.stderr.decompress = std::mem::take(&mut attempt.stderr);
            self.own_time += attempt.own_time;
            attempt
        })
    }

    fn conclude(self, reached: Result<Reached, Failure>) -> Result<Evaluation, Unfinished> {
        let figures = self.card.figures().clone();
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
        let Self { stderr, own_time, .. } = self;
        Ok(Evaluation { conclusion, figures, archive_sha256, result, files, stderr, own_time })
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
    match archive.open().or_host("open the archive") {
        Ok(archive) => decompression.run_unofficially(archive.as_fd()),
        Err(error) => Attempt::failed(error.into()),
    }
}
