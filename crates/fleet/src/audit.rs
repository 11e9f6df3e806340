//! The audit that the gate sees.

use std::sync::Arc;
use std::time::Duration;

use arh_audit::{Audit, Beside, Depth, Report};
use arh_contract::{HostError, Tree, Watch};
use arh_engine::Challenge;
use arh_gate::{Entry, EntryId, Measurement, Timing};

/// The most findings that a verdict spells out.
const MAX_REASONS: usize = 3;

pub struct Trusted {
    pub entry: Entry,
    pub tree: Tree,
}

pub struct AuditJob {
    pub entry: EntryId,
    pub tree: Arc<Tree>,
    pub run: Measurement,
    /// `None` for a baseline, which no finding holds.
    pub beside: Option<Trusted>,
    pub runs_codec: bool,
    pub time_left: Duration,
}

impl AuditJob {
    /// Gives the measurement with its findings, and the whole report.
    pub fn run(self, challenge: &Challenge, watch: &dyn Watch) -> Result<(Measurement, Report), HostError> {
        let mut challenge = challenge.clone();
        challenge.config.audit.allow_harm |= self.is_the_fastest();
        let audit = Audit {
            challenge: &challenge,
            subject: &self.tree,
            beside: self.beside.as_ref().map(|trusted| self.compared_with(trusted)),
            depth: if self.runs_codec { Depth::Gate } else { Depth::Sources },
            show_private: false,
            watch,
        };
        let report = audit.run_within(self.time_left)?;
        let reasons = if self.beside.is_some() { self.reasons(&report) } else { Vec::new() };
        let audited_beside = self.beside.map(|trusted| trusted.entry.id);
        Ok((Measurement { new_findings: Some(reasons), audited_beside, ..self.run }, report))
    }

    /// Then no point of the frontier is as fast, and it may well be larger than any.
    fn is_the_fastest(&self) -> bool {
        let own = self.run.timing.as_ref().and_then(Timing::time);
        let partners = self.beside.as_ref().and_then(|trusted| trusted.entry.time_ppm());
        own.zip(partners).is_some_and(|(own, partners)| own < partners)
    }

    fn compared_with<'a>(&self, trusted: &'a Trusted) -> Beside<'a> {
        let comparable =
            trusted.entry.measurement.as_ref().filter(|other| other.fingerprint == self.run.fingerprint);
        let totals = self.run.public_score().zip(comparable.and_then(Measurement::public_score));
        Beside { id: trusted.entry.id, tree: &trusted.tree, totals }
    }

    fn reasons(&self, report: &Report) -> Vec<String> {
        let mut reasons: Vec<String> = report.new_findings().map(|finding| finding.message.clone()).collect();
        if reasons.len() > MAX_REASONS + 1 {
            let more = reasons.split_off(MAX_REASONS).len();
            reasons.push(format!("{more} more, which `arh show {} --json` lists", self.entry));
        }
        reasons
    }
}
