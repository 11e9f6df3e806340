//! The standings.

use arh_api::{Result, Standings};
use arh_gate::Contribution;
use jiff::Timestamp;

use crate::ledger::Ledger;

const ENTRIES_A_QUERY: u64 = 1000;

impl Ledger {
    /// It reads every entry.
    pub async fn standings(&self) -> Result<Standings> {
        let closed_at = self.challenge.config.service.closed_at(Timestamp::now());
        let mut tx = self.store.read().await?;
        let mut entries = Vec::new();
        for first in (0..tx.head.entries).step_by(ENTRIES_A_QUERY as usize) {
            entries.extend(
                tx.entries_in(first..first + ENTRIES_A_QUERY).await?.into_iter().map(Contribution::from),
            );
        }
        Ok(arh_gate::standings(&entries, closed_at))
    }
}
