//! Times a codec and the baseline one straight after the other, so that a busy host slows both alike.

use std::time::Duration;

use arh_contract::config::Format;
use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, Watch};
use arh_grader::{Dataset, Floors};

use crate::built::Built;
use crate::challenge::Challenge;
use crate::evaluate::evaluate;
use crate::evaluation::Evaluation;
use crate::job::{Extent, Input, Job, Subject};

/// Two codecs on the same files.
pub struct Turns<'a> {
    pub challenge: &'a Challenge,
    pub subject: &'a Built,
    /// What the subject scored on these files.
    pub score: u64,
    pub baseline: &'a Built,
    pub files: &'a Dataset,
    pub watch: &'a dyn Watch,
}

/// The CPU time of both sides of each, in microseconds.
pub struct Timed {
    pub subject_us: u64,
    pub baseline_us: u64,
    /// How long all the programs worked or slept.
    pub own_time: Duration,
}

impl Turns<'_> {
    /// Runs each once; they change places with each `number`. A fault is the subject's.
    pub fn take(&self, number: usize) -> Result<Timed, Failure> {
        let (subject, baseline) = if number.is_multiple_of(2) {
            (self.run_subject()?, self.run_baseline()?)
        } else {
            let baseline = self.run_baseline()?;
            (self.run_subject()?, baseline)
        };
        let own_time = subject.own_time + baseline.own_time;
        Ok(Timed { subject_us: cpu_us(&subject), baseline_us: cpu_us(&baseline), own_time })
    }

    /// Each run is checked in full. Otherwise a codec could be small in some runs, and fast in the others.
    fn run_subject(&self) -> Result<Evaluation, Failure> {
        let run = evaluate(&self.job(self.subject), self.watch)?;
        if let Some(fault) = run.fault() {
            return Err(fault.clone().into());
        }
        if run.score() != Some(self.score) {
            let detail = format!(
                "it scored {} in one run and {} in another; on a frontier every run must give the same size",
                commas(self.score),
                commas(run.score().unwrap_or_default())
            );
            return Err(Failure::new(FaultKind::Mismatch, detail));
        }
        Ok(run)
    }

    fn run_baseline(&self) -> Result<Evaluation, Failure> {
        let extent = match self.challenge.config.metric.format {
            Format::Own => Extent::RoundTrip,
            Format::Gzip => Extent::CompressOnly,
        };
        let run = evaluate(&Job { extent, ..self.job(self.baseline) }, self.watch)?;
        match run.fault() {
            Some(fault) => {
                Err(Failure::host(format!("the baseline failed as it was timed, with {}", fault.kind)))
            }
            None => Ok(run),
        }
    }

    fn job<'a>(&'a self, built: &'a Built) -> Job<'a> {
        // The scored run has judged the floors.
        Job {
            floors: Floors::Ignored,
            ..Job::official(self.challenge, Subject::Built(built), Input::Set(self.files))
        }
    }
}

fn cpu_us(run: &Evaluation) -> u64 {
    let sides = [run.figures.compress_cpu_s, run.figures.decompress_cpu_s];
    (sides.into_iter().flatten().sum::<f64>() * 1e6).round() as u64
}
