//! Takes a submission in, or refuses it, before anything is built.

use arh_api::{Caller, Content, EntryView, Error, Result, Status, SubmitRequest};
use arh_contract::config::Share;
use arh_contract::digest::sha256;
use arh_contract::text::{printable, shorten};
use arh_contract::tree::Listing;
use arh_contract::{OrHost, Tree};
use arh_gate::{Change, Entry, Measurement, Submission};
use arh_store::{Tx, Upload};

use crate::ledger::Ledger;
use crate::owner::clean_note;
use crate::submitted_tree::new_tree;
use crate::visibility::{check_readable, starting_point};
use crate::waiting::next_turn;

const MAX_REASON_BYTES: usize = 4000;

/// The submitted tree, or why it is refused.
type Prepared = Result<(Tree, Listing), String>;

impl Ledger {
    /// Once this returns, the entry is on disk. A refusal is an entry too; a repeat is the earlier entry.
    pub async fn submit(&self, caller: &Caller, request: SubmitRequest) -> Result<EntryView> {
        let note = clean_note(&request.note)?;
        let diff = match &request.content {
            Content::Diff(text) => Some(sha256(text)),
            _ => None,
        };

        let mut tx = self.store.read().await?;
        let base = readable_base(&mut tx, caller, &request, self.share()).await?;
        if let Some(diff) = &diff {
            if let Some(earlier) = self.resent_diff(&mut tx, diff, &base, request.base.is_none()).await? {
                drop(tx);
                return self.repeat(self.store.write().await?, caller, earlier.id).await;
            }
            // Applying a diff is work, which an author past a quota must not cause.
            self.check_quota(&mut tx, caller).await?;
        }
        let base_tree = tx.tree_of(&base).await?;
        drop(tx);
        let prepared = self.prepare(request.content, &base, base_tree).await?;

        let listing = prepared.as_ref().ok().map(|(_, listing)| listing);
        let upload =
            prepared.as_ref().map(|(tree, listing)| Upload::of_tree(tree, listing)).unwrap_or_default();
        self.store_sources(caller, listing, &upload).await?;

        let mut tx = self.store.write().await?;
        self.follow_rules(&mut tx).await?;
        if let Some(earlier) = self.same_submission(&mut tx, listing, diff.as_deref()).await? {
            return self.repeat(tx, caller, earlier.id).await;
        }
        self.check_quota(&mut tx, caller).await?;
        tx.keep_files(&upload.hashes()).await?;
        let submission = Submission {
            author: caller.name.clone(),
            note,
            round: tx.head.round,
            turn: Some(next_turn(&mut tx, &caller.name).await?),
            base: Some(base.id),
            tree: listing.map(|listing| listing.name.clone()),
            diff,
            gate: self.challenge.config.gate,
            follows: None,
        };
        let id = tx.head.entries;
        tx.append(id, Change::Submitted(submission)).await?;
        if let Err(reason) = prepared {
            let reason = shorten(&printable(&reason), MAX_REASON_BYTES);
            tx.append(id, Change::ended(Status::Refused, reason)).await?;
        }
        tx.commit().await?;
        self.show(caller, id).await
    }

    /// Before the write, so that no other writer waits for it. An author past a quota stores nothing.
    async fn store_sources(
        &self,
        caller: &Caller,
        listing: Option<&Listing>,
        upload: &Upload<'_>,
    ) -> Result<()> {
        let Some(listing) = listing else { return Ok(()) };
        let mut tx = self.store.read().await?;
        // An entry's sources are never pruned.
        if tx.first_with_tree(&listing.name).await?.is_some() {
            return Ok(());
        }
        self.check_quota(&mut tx, caller).await?;
        self.check_room(&mut tx, caller, upload).await?;
        drop(tx);
        self.store.upload(upload, Some(&caller.name)).await
    }

    /// The earlier entry that answers for these sources, or for this diff if it was refused.
    async fn same_submission(
        &self,
        tx: &mut Tx,
        listing: Option<&Listing>,
        diff: Option<&str>,
    ) -> Result<Option<Entry>> {
        let earlier = match (listing, diff) {
            (Some(listing), _) => tx.latest_with_tree(&listing.name).await?,
            // A diff sent again may no longer fit, once it has been accepted.
            (None, Some(diff)) => {
                tx.latest_with_diff(diff).await?.filter(|sent| sent.submission.round == tx.head.round)
            }
            (None, None) => None,
        };
        Ok(earlier.filter(|earlier| self.still_stands(earlier)))
    }

    /// The earlier entry, if the diff was sent on this base before. A diff that names no base may also have been
    /// accepted since, and must not be applied to its own result.
    async fn resent_diff(
        &self,
        tx: &mut Tx,
        diff: &str,
        base: &Entry,
        base_is_implied: bool,
    ) -> Result<Option<Entry>> {
        let Some(earlier) = tx.latest_with_diff(diff).await? else { return Ok(None) };
        if earlier.submission.base == Some(base.id) && earlier.submission.round == tx.head.round {
            return Ok(self.still_stands(&earlier).then_some(earlier));
        }
        if !base_is_implied || earlier.status != Status::Accepted {
            return Ok(None);
        }
        let line = tx.ancestor_ids(base.id, earlier.id, u64::MAX).await?;
        Ok((base.id == earlier.id || line.contains(&earlier.id)).then_some(earlier))
    }

    /// What fell short of another gate may pass this one, and what met a cap on time may not meet it again.
    fn still_stands(&self, earlier: &Entry) -> bool {
        match earlier.status {
            Status::NotImproved => earlier.submission.gate == self.challenge.config.gate,
            Status::Invalid => earlier.measurement.as_ref().is_none_or(Measurement::would_repeat),
            _ => true,
        }
    }

    async fn repeat(&self, mut tx: Tx, caller: &Caller, id: u64) -> Result<EntryView> {
        self.follow_rules(&mut tx).await?;
        let earlier = tx.entry(id).await?;
        self.retry_if_given_up(&mut tx, caller, &earlier).await?;
        tx.commit().await?;
        Ok(EntryView { repeat: true, ..self.show(caller, id).await? })
    }

    async fn prepare(&self, content: Content, base: &Entry, base_tree: Tree) -> Result<Prepared> {
        // Sending an entry's own sources again is a repeat, but a diff or a baseline left as it was is a mistake.
        let must_change = matches!(content, Content::Diff(_)) || base.is_baseline;
        let base_id = base.id;
        let challenge = self.challenge.clone();
        let prepare = move || {
            let tree = new_tree(content, &base_tree, &challenge.config.submission)?;
            if must_change && tree == base_tree {
                return Err(format!("it changes nothing: the sources are those of entry {base_id}"));
            }
            let listing = tree.listing();
            Ok((tree, listing))
        };
        Ok(tokio::task::spawn_blocking(prepare).await.or_host("read a submission")?)
    }
}

async fn readable_base(tx: &mut Tx, caller: &Caller, request: &SubmitRequest, share: Share) -> Result<Entry> {
    let base = match request.base {
        Some(id) => tx.entry(id).await?,
        None => starting_point(tx, caller, share).await?,
    };
    if base.submission.tree.is_none() {
        return Err(Error::Conflict(format!(
            "entry {} was refused, so nothing can be built on it; start from the incumbent with `arh checkout`",
            base.id
        )));
    }
    check_readable(tx, &base, caller, share).await?;
    Ok(base)
}
