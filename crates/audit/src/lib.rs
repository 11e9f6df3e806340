//! Does a codec hold up beyond the file that it was scored on?

mod bench;
mod changes;
mod checks;
mod codec;
mod deadline;
mod files;
mod generate;
mod instructions;
mod pieces;
mod portability;
mod public;
mod report;
mod request;
mod rest;
mod sources;

use std::time::Duration;

use arh_contract::{Failure, Fault, HostError, separate};
use arh_engine::{Built, Data};
use arh_harness::Variant;

use bench::Bench;
use deadline::Deadline;
pub use deadline::job_deadline;
pub use files::check_named_paths;
pub use portability::portability_findings;
use public::PublicData;
use report::Part;
pub use report::{Check, Depth, Finding, Report, Section};
pub use request::{Audit, Beside};
pub use rest::keep_rest;

impl Audit<'_> {
    /// With no deadline. A fault is that of a subject which does not build.
    pub fn run(&self) -> Result<Report, Failure> {
        // First, so that a mistake in the owner's references costs no waiting.
        let of_sources = sources::check(self)?;
        let of_runs = self.run_codecs(Duration::MAX)?;
        Ok(self.report(of_runs, of_sources))
    }

    /// The gate's audit. Its runs take at most `time_left` of the [`job_deadline`].
    ///
    /// A subject that cannot be audited in that time, or no longer builds, gets a finding.
    pub fn run_within(&self, time_left: Duration) -> Result<Report, HostError> {
        let of_sources = sources::check(self)?;
        let not_built = |fault: Fault| vec![Part::unfinished("build", &fault)];
        let of_runs = separate(self.run_codecs(time_left))?.unwrap_or_else(not_built);
        Ok(self.report(of_runs, of_sources))
    }

    fn run_codecs(&self, time_left: Duration) -> Result<Vec<Part>, Failure> {
        if self.depth == Depth::Sources {
            return Ok(Vec::new());
        }
        arh_sandbox::check_host()?;
        let corpus = PublicData::open(self.challenge, &Data::Pinned, self.watch)?;
        let bench = Bench::new(self, &corpus, Deadline::after(time_left))?;
        let subject = Built::new(self.challenge, self.subject, &Variant::default(), self.watch)?;
        let parts = checks::run(&bench, subject);
        corpus.check_unchanged()?;
        Ok(parts?)
    }

    fn report(&self, of_runs: Vec<Part>, of_sources: impl IntoIterator<Item = Part>) -> Report {
        let beside = self.beside.map(|beside| beside.id);
        let mut report = Report { depth: self.depth, beside, findings: Vec::new(), sections: Vec::new() };
        for part in of_runs.into_iter().chain(of_sources) {
            report.findings.extend(part.findings);
            report.sections.push(part.section);
        }
        report
    }
}
