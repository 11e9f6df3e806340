//! One entry and its files, as far as the caller may see them. None of this writes.

use std::io::Write;

use arh_api::{
    Caller, EntryId, EntryView, Error, HeldOutView, KeptFile, QueuePlace, Result, Sources, Status,
};
use arh_contract::config::Share;
use arh_contract::{OrHost, Tree};
use arh_gate::{Entry, Event, Head};
use arh_store::Tx;
use jiff::Timestamp;

use crate::board::SHORT_LIST;
use crate::ledger::Ledger;
use crate::origins::nearest_trusted;
use crate::visibility::{check_readable, hidden_source, starting_point};

impl Ledger {
    /// The raw history, for the owner's eyes: it holds what [`Ledger::show`] hides.
    pub async fn events_after(&self, seq: u64, limit: u32) -> Result<Vec<Event>> {
        self.store.read().await?.events_after(seq, limit).await
    }

    pub async fn show(&self, caller: &Caller, id: EntryId) -> Result<EntryView> {
        self.view(&mut self.store.read().await?, caller, id).await
    }

    pub(crate) async fn view(&self, tx: &mut Tx, caller: &Caller, id: EntryId) -> Result<EntryView> {
        let entry = tx.entry(id).await?;
        let measured = entry.measurement.as_ref();
        let readable = hidden_source(tx, &entry, caller, self.share()).await?.is_none();
        // Compilers' messages and audits quote the sources.
        let shown = if readable { measured } else { None };
        let archive = measured.and_then(|measured| measured.archive.as_deref());
        let has_files = match archive {
            Some(archive) => tx.not_whole(&[archive]).await?.is_empty(),
            None => false,
        };
        Ok(EntryView {
            summary: (&entry).into(),
            metric: self.challenge.config.metric.name,
            detail: detail(&entry, &tx.head, readable),
            incumbent: tx.head.incumbent == id,
            repeat: false,
            quota: None,
            time_samples: measured
                .filter(|measured| measured.held_out.is_none())
                .and_then(|measured| measured.timing.clone())
                .unwrap_or_default()
                .samples,
            readable,
            tree_sha256: entry.submission.tree.clone(),
            fingerprint: measured.map(|measured| measured.fingerprint.clone()),
            host: measured.map(|measured| measured.host.clone()),
            figures: measured.map(|measured| measured.figures.clone()).unwrap_or_default(),
            reused_from: measured.and_then(|measured| measured.reused_from),
            approval: entry.approval.as_ref().map(|approval| format!("{}: {}", approval.by, approval.reason)),
            has_files,
            lineage: tx.ancestor_ids(id, 0, SHORT_LIST).await?,
            queue: if entry.pending { Some(queue_place(tx, &entry).await?) } else { None },
            result: tx.document(shown.and_then(|measured| measured.result.as_deref())).await?,
            audit: tx.document(shown.and_then(|measured| measured.audit.as_deref())).await?,
            held_out: None,
        })
    }

    /// `None` if the entry has had no run on held-out files.
    pub async fn held_out(&self, caller: &Caller, id: EntryId) -> Result<Option<HeldOutView>> {
        caller.must_be_owner()?;
        let mut tx = self.store.read().await?;
        let entry = tx.entry(id).await?;
        let Some(run) = entry.measurement.and_then(|measured| measured.held_out) else { return Ok(None) };
        Ok(Some(HeldOutView {
            score: run.score,
            gain: entry.gain,
            failure: run.failure.map(|failure| failure.to_string()),
            result: tx.document(run.result.as_deref()).await?,
        }))
    }

    /// Of entry `id`, or of the incumbent.
    pub async fn sources(&self, caller: &Caller, id: Option<EntryId>) -> Result<Sources> {
        let mut tx = self.store.read().await?;
        let id = match id {
            Some(id) => id,
            None => starting_point(&mut tx, caller, self.share()).await?.id,
        };
        let entry = readable_entry(&mut tx, caller, id, self.share()).await?;
        Ok(Sources { id, tree: tx.tree_of(&entry).await? })
    }

    /// Against its base; or if the caller may not read that, against its nearest accepted ancestor, or entry 0.
    pub async fn diff(&self, caller: &Caller, id: EntryId) -> Result<Vec<u8>> {
        let mut tx = self.store.read().await?;
        let entry = readable_entry(&mut tx, caller, id, self.share()).await?;
        let new = tx.tree_of(&entry).await?;
        let mut old = Tree::default();
        if let Some(base) = entry.submission.base {
            let mut base = tx.entry(base).await?;
            if hidden_source(&mut tx, &base, caller, self.share()).await?.is_some() {
                base = nearest_trusted(&mut tx, &entry).await?;
            }
            if hidden_source(&mut tx, &base, caller, self.share()).await?.is_some() {
                base = tx.entry(0).await?;
            }
            old = tx.tree_of(&base).await?;
        }
        drop(tx);
        render_diff(old, new).await
    }

    pub async fn diff_between(&self, caller: &Caller, old: EntryId, new: EntryId) -> Result<Vec<u8>> {
        let old = self.sources(caller, Some(old)).await?.tree;
        render_diff(old, self.sources(caller, Some(new)).await?.tree).await
    }

    pub async fn copy_kept_file(
        &self,
        caller: &Caller,
        id: EntryId,
        file: KeptFile,
        to: &mut (impl Write + ?Sized),
    ) -> Result<()> {
        let mut tx = self.store.read().await?;
        let entry = readable_entry(&mut tx, caller, id, self.share()).await?;
        if file == KeptFile::Items
            && entry.measurement.as_ref().is_some_and(|run| run.verified && run.items.is_none())
        {
            return Err(Error::NotFound(format!("entry {id} was run on one file, so it has no items")));
        }
        let hash = entry.measurement.and_then(|measured| match file {
            KeptFile::Archive => measured.archive,
            KeptFile::Decompress => measured.decompressor,
            KeptFile::Items => measured.items,
        });
        let hash = hash.ok_or_else(|| {
            Error::NotFound(format!("entry {id} was not verified, so its files are not kept"))
        })?;
        tx.copy_file(&hash, to).await
    }

    /// Whether some entry has the tree with this hash, so that a copy of it is no unsaved work.
    pub async fn has_tree(&self, tree_sha256: &str) -> Result<bool> {
        Ok(self.store.read().await?.first_with_tree(tree_sha256).await?.is_some())
    }
}

async fn render_diff(old: Tree, new: Tree) -> Result<Vec<u8>> {
    Ok(tokio::task::spawn_blocking(move || arh_patch::render(&old, &new)).await.or_host("make the diff")?)
}

async fn readable_entry(tx: &mut Tx, caller: &Caller, id: EntryId, share: Share) -> Result<Entry> {
    let entry = tx.entry(id).await?;
    check_readable(tx, &entry, caller, share).await?;
    Ok(entry)
}

fn detail(entry: &Entry, head: &Head, readable: bool) -> String {
    match (entry.status, &entry.error) {
        (Status::Error | Status::Queued, Some(error)) if entry.pending => {
            format!("{error}\nThat is the host's fault. The entry keeps its place, and is retried.")
        }
        (Status::Error, Some(error)) => format!("{error}\n{}", entry.reason),
        (Status::Queued, _) if entry.wants_work() => "waiting to be measured".into(),
        (Status::Queued, _) if head.standing.is_none() => {
            format!("measured; waiting for a valid baseline, entry {}", head.baseline)
        }
        (Status::Queued, _) => "measured; waiting for earlier entries to be decided".into(),
        (Status::Running, _) => "being measured".into(),
        // These quote the sources.
        (Status::Held, _) if !readable => "held for the owner".into(),
        (Status::Refused | Status::Invalid, _) if !readable => {
            "its sources, or those that it is built on, are not public yet".into()
        }
        _ => entry.reason.clone(),
    }
}

async fn queue_place(tx: &mut Tx, entry: &Entry) -> Result<QueuePlace> {
    let place = tx.queue_length_up_to(entry.position).await?;
    let unstarted = tx.unstarted_up_to(entry.position).await?;
    let running = tx.entries_with_status(Status::Running).await?;
    let estimate_s = tx.head.typical_job_ms.map(|typical_ms| {
        let spent_ms = |job: &Entry| {
            job.started_at.map_or(0, |at| Timestamp::now().duration_since(at).as_millis().max(0) as u64)
        };
        let in_the_way = running.iter().filter(|job| unstarted > 0 || job.position <= entry.position);
        let left_ms = in_the_way.map(|job| typical_ms.saturating_sub(spent_ms(job))).max().unwrap_or(0);
        let batches = unstarted.div_ceil(running.len().max(1) as u64);
        (left_ms + batches * typical_ms).div_ceil(1000)
    });
    Ok(QueuePlace { place, estimate_s })
}
