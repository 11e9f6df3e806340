//! Does a codec hold up beyond the file that it was scored on?

mod bench;
mod checks;
mod codec;
mod files;
mod generate;
mod instructions;
mod report;
mod sources;

use arh_contract::Tree;
use arh_contract::{Failure, Watch};
use arh_engine::{Challenge, Data};

use bench::Bench;
pub use files::check_named_paths;
use report::Part;
pub use report::{Check, Depth, Finding, Report, Section};

#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub challenge: &'a Challenge,
    pub subject: &'a Tree,
    pub beside: Option<Beside<'a>>,
    pub depth: Depth,
    /// Gives the private sets' file names and figures. Only for the owner's eyes.
    pub show_private: bool,
    pub watch: &'a dyn Watch,
}

/// The entry that the subject is compared with.
#[derive(Clone, Copy)]
pub struct Beside<'a> {
    pub id: u64,
    pub tree: &'a Tree,
    /// The subject's score and this entry's. Without them, the gain is measured on the start of the corpus.
    pub totals: Option<(u64, u64)>,
}

impl Audit<'_> {
    /// A failure is a subject that does not build, or the host's or the owner's fault.
    pub fn run(&self) -> Result<Report, Failure> {
        // First, so that a mistake in the owner's references costs no waiting.
        let of_sources = sources::check(self)?;
        let mut parts = if self.depth == Depth::Sources { Vec::new() } else { self.run_codecs()? };
        parts.extend(of_sources);
        let (findings, sections): (Vec<_>, _) =
            parts.into_iter().map(|part| (part.findings, part.section)).unzip();
        let beside = self.beside.map(|beside| beside.id);
        Ok(Report { depth: self.depth, beside, findings: findings.concat(), sections })
    }

    fn run_codecs(&self) -> Result<Vec<Part>, Failure> {
        arh_sandbox::check_host()?;
        let corpus = self.challenge.corpus(&Data::Pinned, self.watch)?;
        let bench = Bench::new(self, &corpus)?;
        let parts = checks::run(&bench);
        corpus.check_unchanged()?;
        parts
    }
}
