//! The audit that the gate sees.

use std::time::Duration;

use arh_api::{Result, Status};
use arh_audit::{Audit, Beside, Depth};
use arh_contract::{HostError, Tree};
use arh_gate::Entry;

use crate::measure::{Found, Job};
use crate::store::Tx;

/// The most findings that a verdict spells out.
const MAX_REASONS: usize = 3;

impl Job {
    /// The sources are always read. The codec is run only where that could change the incumbent.
    pub(crate) fn audit(&self, tree: &Tree, found: &mut Found, time_left: Duration) -> Result<(), HostError> {
        let (challenge, measured) = (self.ledger.challenge(), &mut found.measurement);
        let gated = challenge.config.audit.gate && !self.entry.is_baseline;
        let runs = gated && measured.total_bytes().map_or(Ok(false), |total| self.could_pass(total))?;
        let (trusted, trusted_tree) = self.query(async |tx| {
            let trusted = nearest_trusted(tx, &self.entry).await?;
            let tree = tx.tree_of(&trusted).await?;
            Ok((trusted, tree))
        })?;
        let comparable = trusted.measurement.filter(|other| other.fingerprint == measured.fingerprint);
        let totals = measured.total_bytes().zip(comparable.and_then(|other| other.total_bytes()));
        let audit = Audit {
            challenge,
            subject: tree,
            beside: Some(Beside { id: trusted.id, tree: &trusted_tree, totals })
                .filter(|_| !self.entry.is_baseline),
            depth: if runs { Depth::Gate } else { Depth::Sources },
            show_private: false,
            watch: &*self.watch,
        };
        let report = audit.run_within(time_left)?;
        let holding = report.new_findings().filter(|_| !self.entry.is_baseline);
        let mut reasons: Vec<_> = holding.map(|finding| finding.message.clone()).collect();
        if reasons.len() > MAX_REASONS + 1 {
            let more = reasons.split_off(MAX_REASONS).len();
            reasons.push(format!("{more} more, which `arh show {} --json` lists", self.entry.id));
        }
        measured.new_findings = (runs || !gated).then_some(reasons);
        measured.audited_beside = Some(trusted.id);
        found.audit = Some(serde_json::json!(report));
        Ok(())
    }
}

/// Not simply its base: nobody has cleared what an entry that was never accepted brought in.
pub async fn nearest_trusted(tx: &mut Tx, entry: &Entry) -> Result<Entry> {
    let baseline = tx.head.baseline;
    let is_trusted = |base: &Entry| base.status == Status::Accepted || base.id == baseline;
    match tx.ancestors(entry, is_trusted).await?.pop().filter(is_trusted) {
        Some(ancestor) => Ok(ancestor),
        None => tx.entry(baseline).await,
    }
}
