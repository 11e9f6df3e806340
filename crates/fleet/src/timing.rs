//! Times an entry beside the baseline until its place on the frontier is clear.
//!
//! It is timed on the scored files. On the public ones, a compressor could know the answers by heart.

use std::sync::Arc;

use arh_contract::{Failure, HostError, Tree, Watch, separate};
use arh_engine::{Built, Challenge, Data, Turns};
use arh_gate::{Entry, Head, HeldOutRun, Measurement, Placing, Sample, Timing, placing};
use arh_grader::Dataset;
use arh_harness::Variant;

use crate::held_out;

pub struct TimingJob {
    pub head: Head,
    pub entry: Entry,
    pub tree: Arc<Tree>,
    pub baseline: Tree,
    /// Verified. It may have samples already.
    pub run: Measurement,
}

impl TimingJob {
    /// Gives the measurement with its samples, or with the fault of a run that failed.
    pub fn run(self, challenge: &Challenge, watch: &dyn Watch) -> Result<Measurement, HostError> {
        let build = |tree| {
            separate(Built::new(challenge, tree, &Variant::default(), watch))?
                .map_err(|fault| HostError::new(format!("sources that built before now give {}", fault.kind)))
        };
        let subject = &build(&self.tree)?;
        let baseline = &build(&self.baseline)?;
        let score = self.run.score().unwrap_or_default();
        let sample = |files: &Dataset, watch: &dyn Watch| {
            self.sample(&Turns { challenge, subject, score, baseline, files, watch })
        };

        if challenge.config.held_out.is_some() {
            let failed = |failure| HeldOutRun { score: None, failure: Some(failure), result: None };
            let timed = held_out::on_files(challenge, watch, sample)?;
            return Ok(timed.unwrap_or_else(|failure| self.run.with_held_out(failed(failure))));
        }
        let timed = separate(sample(&challenge.dataset(&Data::Pinned, watch)?, watch))?;
        let Measurement { fingerprint, host, figures, programs, .. } = self.run;
        let unverified = Measurement::unverified(fingerprint, host, figures);
        Ok(timed.unwrap_or_else(|fault| Measurement { fault: Some(fault), programs, ..unverified }))
    }

    fn sample(&self, turns: &Turns) -> Result<Measurement, Failure> {
        let baseline = self.head.baseline;
        let mut run = self.run.clone();
        run.timing.take_if(|timing| timing.baseline != baseline);
        while placing(&self.head, &self.entry, &run) == Some(Placing::Unclear) {
            let timing = run.timing.get_or_insert_with(|| Timing { baseline, ..Timing::default() });
            let timed = turns.take(timing.samples.len())?;
            timing.samples.push(Sample { entry_us: timed.subject_us, baseline_us: timed.baseline_us });
            timing.spent_ms += timed.own_time.as_millis() as u64;
        }
        Ok(run)
    }
}
