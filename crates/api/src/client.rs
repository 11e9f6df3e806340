//! The submission verbs, as one interface over a local ledger or a server's.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use arh_contract::Tree;
use arh_gate::{EntryId, Standings, Status};

use crate::error::Result;
use crate::types::{
    EntryView, HeldOutView, KeptFile, LogQuery, Overview, ReviewDecision, Revocation, RevokeRequest, Sources,
    SubmitRequest, Summary,
};

/// Each call blocks. Only [`Client::wait`] waits for a verdict.
pub trait Client: Send + Sync {
    fn status(&self) -> Result<Overview>;
    fn log(&self, query: &LogQuery) -> Result<Vec<Summary>>;
    fn show(&self, id: EntryId) -> Result<EntryView>;
    /// For the owner. No other answer has a held-out figure, but for an accepted entry's score and gain.
    fn held_out(&self, id: EntryId) -> Result<Option<HeldOutView>>;
    fn diff(&self, id: EntryId) -> Result<Vec<u8>>;
    /// Of entry `id`, or of the incumbent.
    fn sources(&self, id: Option<EntryId>) -> Result<Sources>;
    fn copy_kept_file(&self, id: EntryId, file: KeptFile, to: &mut dyn Write) -> Result<()>;
    fn incumbents(&self) -> Result<Vec<Summary>>;
    /// The hashes of the decompressors of all that were ever the incumbent.
    fn decompressors(&self) -> Result<BTreeSet<String>>;
    /// Writes one of those.
    fn copy_decompressor(&self, sha256: &str, to: &mut dyn Write) -> Result<()>;
    fn standings(&self) -> Result<Standings>;
    fn has_tree(&self, tree_sha256: &str) -> Result<bool>;

    fn submit(&self, request: SubmitRequest) -> Result<EntryView>;
    fn cancel(&self, id: EntryId) -> Result<EntryView>;
    fn review(&self, id: EntryId, verdict: ReviewDecision, reason: &str) -> Result<EntryView>;
    /// Returns once the gate has been played again, as [`Client::reinstate`] does.
    fn revoke(&self, id: EntryId, request: &RevokeRequest) -> Result<Revocation>;
    fn reinstate(&self, id: EntryId, reason: &str) -> Result<Revocation>;
    /// From `sources`, or else the incumbent's. Gives the round's baseline.
    fn new_round(&self, sources: Option<Tree>, note: &str) -> Result<EntryView>;

    /// Waits until the entry is decided, the host's faults hold it up, or `timeout` passes, and gives it as it is.
    ///
    /// With a timeout, even of zero, the work goes on without the caller. Without one, local work ends with it.
    fn wait(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView>;

    /// As [`Client::wait`], for the entry and then its follow-ups. Gives the last of them; but one that was accepted
    /// yields only to another that is accepted or still pending.
    fn wait_with_follow_ups(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView> {
        let started = Instant::now();
        let mut answer = self.wait(id, timeout)?;
        let mut next = answer.summary.follow_up;
        while let Some(id) = next {
            let later = self.wait(id, timeout.map(|timeout| timeout.saturating_sub(started.elapsed())))?;
            next = later.summary.follow_up;
            let is_accepted = |entry: &EntryView| entry.summary.status == Status::Accepted;
            if !is_accepted(&answer) || is_accepted(&later) || later.summary.pending {
                answer = later;
            }
        }
        Ok(answer)
    }
}
