//! Frees the stored files that nothing needs. Events, sources, results and audits are history, and always stay.

use std::collections::HashSet;

use arh_api::{EntryId, Result, Status};
use arh_gate::{Change, Entry, Event};
use arh_store::Tx;
use jiff::{SignedDuration, Timestamp};

use crate::jobs::files_of;
use crate::ledger::Ledger;

/// An upload that began this long ago, and that no event names, has been given up.
const LONGEST_UPLOAD: SignedDuration = SignedDuration::from_hours(24);
const EVENTS_A_QUERY: u32 = 1000;

#[derive(Debug, Default, PartialEq)]
pub struct Pruned {
    pub files: u64,
    /// As they were stored.
    pub bytes: u64,
}

impl Ledger {
    /// Safe beside a server and runners. Writers wait for one file at a time.
    pub async fn prune(&self) -> Result<Pruned> {
        let since = Timestamp::now() - LONGEST_UPLOAD;
        let mut tx = self.store.read().await?;
        let mut needed = Needed::find(&mut tx).await?;
        let mut unneeded = tx.settled_files(since).await?;
        drop(tx);
        unneeded.retain(|hash| !needed.files.contains(hash));

        let mut pruned = Pruned::default();
        for hash in unneeded {
            let mut tx = self.store.write().await?;
            // Whatever has been recorded meanwhile keeps all of its files.
            needed.read_events(&mut tx, |_| Keep::All).await?;
            if !needed.files.contains(&hash)
                && let Some(bytes) = tx.delete_settled_file(&hash, since).await?
            {
                tx.commit().await?;
                pruned.files += 1;
                pruned.bytes += bytes;
            }
        }
        self.store.return_free_space().await?;
        Ok(pruned)
    }
}

/// Which of the files of a run in the history.
enum Keep {
    Documents,
    DocumentsAndDecompressor,
    All,
}

#[derive(Default)]
struct Needed {
    files: HashSet<String>,
    /// The last event that has been read.
    seq: u64,
}

impl Needed {
    async fn find(tx: &mut Tx) -> Result<Self> {
        let mut needed = Self::default();
        let mut ever_accepted = HashSet::new();
        for entry in tx.entries_from(0).await? {
            needed.add_present_runs(&entry);
            if entry.was_accepted {
                ever_accepted.insert(entry.id);
            }
        }
        // Archives that were made with an incumbent may be anywhere, and open only with its decompressor.
        let keep =
            |id| if ever_accepted.contains(&id) { Keep::DocumentsAndDecompressor } else { Keep::Documents };
        needed.read_events(tx, keep).await?;
        Ok(needed)
    }

    /// Any entry that is still in the running may become the incumbent, when another is revoked or reinstated.
    fn add_present_runs(&mut self, entry: &Entry) {
        let mut runs = Vec::from_iter(&entry.verified_run);
        if !matches!(entry.status, Status::Cancelled | Status::Rejected) {
            runs.extend(&entry.measurement);
        }
        self.files.extend(runs.into_iter().flat_map(files_of).map(String::from));
    }

    async fn read_events(&mut self, tx: &mut Tx, keep: impl Fn(EntryId) -> Keep) -> Result<()> {
        loop {
            let events = tx.events_after(self.seq, EVENTS_A_QUERY).await?;
            if events.is_empty() {
                return Ok(());
            }
            for event in events {
                self.seq = event.seq;
                self.add_event(tx, keep(event.entry), event).await?;
            }
        }
    }

    async fn add_event(&mut self, tx: &mut Tx, keep: Keep, event: Event) -> Result<()> {
        match event.change {
            Change::Submitted(submission) => {
                if let Some(tree) = submission.tree {
                    self.files.extend(tx.listing(&tree).await?.into_values());
                    self.files.insert(tree);
                }
            }
            Change::Verified(run) | Change::Measured(run) => {
                self.files.extend(run.result);
                self.files.extend(run.audit);
                self.files.extend(run.items);
                self.files.extend(run.held_out.and_then(|held_out| held_out.result));
                if !matches!(keep, Keep::Documents) {
                    self.files.extend(run.decompressor);
                }
                if matches!(keep, Keep::All) {
                    self.files.extend(run.archive);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
