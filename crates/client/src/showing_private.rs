//! `--show-private`: a client whose answers have the held-out figures put back in.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use arh_api::{
    Client, EntryId, EntryView, HeldOutView, KeptFile, LogQuery, Overview, Result, ReviewDecision,
    Revocation, RevokeRequest, Sources, Standings, SubmitRequest, Summary,
};
use arh_contract::Tree;

/// It asks [`Client::held_out`] for them, so it fails for anyone but the owner.
pub struct ShowingPrivate(pub Box<dyn Client>);

impl ShowingPrivate {
    fn fill(&self, summary: &mut Summary) -> Result<Option<HeldOutView>> {
        let was_run = summary.public_score.is_some();
        let held_out = if was_run { self.0.held_out(summary.id)? } else { None };
        if let Some(held_out) = &held_out {
            summary.score = held_out.score;
            summary.gain = held_out.gain;
        }
        Ok(held_out)
    }

    fn entry(&self, mut entry: EntryView) -> Result<EntryView> {
        entry.held_out = self.fill(&mut entry.summary)?;
        Ok(entry)
    }

    fn list(&self, mut entries: Vec<Summary>) -> Result<Vec<Summary>> {
        for summary in &mut entries {
            self.fill(summary)?;
        }
        Ok(entries)
    }

    fn revocation(&self, revocation: Revocation) -> Result<Revocation> {
        Ok(Revocation {
            entry: self.entry(revocation.entry)?,
            affected: self.list(revocation.affected)?,
            ..revocation
        })
    }
}

impl Client for ShowingPrivate {
    fn status(&self) -> Result<Overview> {
        let overview = self.0.status()?;
        Ok(Overview { queue: self.list(overview.queue)?, ..overview })
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        self.list(self.0.log(query)?)
    }

    fn show(&self, id: EntryId) -> Result<EntryView> {
        self.entry(self.0.show(id)?)
    }

    fn held_out(&self, id: EntryId) -> Result<Option<HeldOutView>> {
        self.0.held_out(id)
    }

    fn diff(&self, id: EntryId) -> Result<Vec<u8>> {
        self.0.diff(id)
    }

    fn sources(&self, id: Option<EntryId>) -> Result<Sources> {
        self.0.sources(id)
    }

    fn copy_kept_file(&self, id: EntryId, file: KeptFile, to: &mut dyn Write) -> Result<()> {
        self.0.copy_kept_file(id, file, to)
    }

    fn incumbents(&self) -> Result<Vec<Summary>> {
        self.0.incumbents()
    }

    fn decompressors(&self) -> Result<BTreeSet<String>> {
        self.0.decompressors()
    }

    fn copy_decompressor(&self, sha256: &str, to: &mut dyn Write) -> Result<()> {
        self.0.copy_decompressor(sha256, to)
    }

    fn standings(&self) -> Result<Standings> {
        self.0.standings()
    }

    fn has_tree(&self, tree_sha256: &str) -> Result<bool> {
        self.0.has_tree(tree_sha256)
    }

    fn submit(&self, request: SubmitRequest) -> Result<EntryView> {
        self.entry(self.0.submit(request)?)
    }

    fn cancel(&self, id: EntryId) -> Result<EntryView> {
        self.entry(self.0.cancel(id)?)
    }

    fn review(&self, id: EntryId, verdict: ReviewDecision, reason: &str) -> Result<EntryView> {
        self.entry(self.0.review(id, verdict, reason)?)
    }

    fn revoke(&self, id: EntryId, request: &RevokeRequest) -> Result<Revocation> {
        self.revocation(self.0.revoke(id, request)?)
    }

    fn reinstate(&self, id: EntryId, reason: &str) -> Result<Revocation> {
        self.revocation(self.0.reinstate(id, reason)?)
    }

    fn new_round(&self, sources: Option<Tree>, note: &str) -> Result<EntryView> {
        self.entry(self.0.new_round(sources, note)?)
    }

    fn wait(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView> {
        self.entry(self.0.wait(id, timeout)?)
    }
}
