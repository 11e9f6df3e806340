//! Keeps both of two gains that were made side by side: the later one is merged with the earlier, and queued again.

use std::collections::HashSet;

use arh_api::{Caller, Content, EntryId, Result, Role, Status};
use arh_contract::config::GateMode;
use arh_contract::{OrHost, Tree};
use arh_gate::{Change, Entry, Submission};
use arh_store::{Tx, Upload};
use jiff::Timestamp;

use crate::ledger::Ledger;
use crate::origins::nearest_trusted;
use crate::submitted_tree::new_tree;
use crate::visibility::hidden_source;
use crate::waiting::next_turn;

/// How far back two lines are searched for work that they share.
const LONGEST_LINE: u64 = 64;

/// Whether the verdict that `entry` is about to get is a new one, and not the gate being played again.
pub fn awaits_new_verdict(entry: &Entry) -> bool {
    let is_approved_now = entry.was_held && entry.approval.is_some() && !entry.was_accepted;
    entry.follow_up.is_none() && !entry.is_baseline && (entry.first_verdict.is_none() || is_approved_now)
}

impl Ledger {
    /// Queues the follow-up of an entry that was just judged against `rival`, if it has one. That is in the
    /// verdict's own write, so whoever sees the verdict sees the follow-up.
    pub(crate) async fn follow_up(&self, tx: &mut Tx, entry: &Entry, rival: EntryId) -> Result<()> {
        let is_closed = self.challenge.config.service.closed_at(Timestamp::now()).is_some();
        // On a frontier, a base that is not the incumbent has not been beaten.
        if is_closed
            || tx.head.mode == GateMode::Frontier
            || !matches!(entry.status, Status::Accepted | Status::NotImproved)
        {
            return Ok(());
        }
        let Some(tree) = self.merged(tx, entry, rival).await? else { return Ok(()) };
        let listing = tree.listing();
        if tx.latest_with_tree(&listing.name).await?.is_some() {
            return Ok(());
        }
        let author = &entry.submission.author;
        tx.put_files(&Upload::of_tree(&tree, &listing), author).await?;
        let submission = Submission {
            author: author.clone(),
            note: entry.submission.note.clone(),
            round: tx.head.round,
            turn: Some(next_turn(tx, author).await?),
            base: Some(tx.head.incumbent),
            tree: Some(listing.name.clone()),
            diff: None,
            gate: entry.submission.gate,
            follows: Some(entry.id),
        };
        let id = tx.head.entries;
        tx.append(id, Change::Submitted(submission)).await?;
        tx.append(entry.id, Change::FollowedUp { by: id }).await.map(drop)
    }

    /// `None` unless the entry gained on a base that `rival` has beaten, and the two merge cleanly.
    async fn merged(&self, tx: &mut Tx, entry: &Entry, rival: EntryId) -> Result<Option<Tree>> {
        let trusted = nearest_trusted(tx, entry).await?;
        if trusted.id == rival || holds_uncleared_code(tx, entry).await? {
            return Ok(None);
        }
        let rival = tx.entry(rival).await?;
        let start = shared_work(tx, entry, &rival, trusted.id).await?.unwrap_or(trusted);
        if !gains_on(entry, &start) {
            return Ok(None);
        }
        let author = Caller { name: entry.submission.author.clone(), role: Role::Agent };
        for source in [&start, &rival] {
            if hidden_source(tx, source, &author, self.share()).await?.is_some() {
                return Ok(None);
            }
        }
        let ancestor = tx.tree_of(&start).await?;
        let ours = tx.tree_of(entry).await?;
        let theirs = tx.tree_of(&rival).await?;
        let rules = self.challenge.config.submission.clone();
        let merge = move || {
            let files = arh_patch::merge_cleanly(&ancestor, &ours, &theirs)?;
            new_tree(Content::Files(files), &theirs, &rules).ok()
        };
        Ok(tokio::task::spawn_blocking(merge).await.or_host("merge two entries")?)
    }
}

/// A follow-up has another line, in which the gate would no longer see that.
async fn holds_uncleared_code(tx: &mut Tx, entry: &Entry) -> Result<bool> {
    let ancestors = tx.notable_ancestors(entry).await?;
    let is_doubted = |ancestor: &Entry| ancestor.is_uncleared() || !ancestor.published;
    Ok(entry.is_uncleared() || !entry.private_sources.is_empty() || ancestors.iter().any(is_doubted))
}

/// The nearest scored ancestor of `entry`, from `oldest` on, whose work `rival` has too.
async fn shared_work(tx: &mut Tx, entry: &Entry, rival: &Entry, oldest: EntryId) -> Result<Option<Entry>> {
    let mut in_rival: HashSet<EntryId> = rival.submission.follows.into_iter().collect();
    for id in tx.ancestor_ids(rival.id, oldest, LONGEST_LINE).await? {
        in_rival.insert(id);
        in_rival.extend(tx.entry(id).await?.submission.follows);
    }
    let line = tx.ancestor_ids(entry.id, oldest, LONGEST_LINE).await?;
    let Some(id) = line.into_iter().find(|id| in_rival.contains(id)) else { return Ok(None) };
    Ok(Some(tx.entry(id).await?).filter(|shared| shared.score().is_some()))
}

/// On the public files, so that a follow-up tells nothing of the held-out ones. Scores compare only under the same rules.
fn gains_on(entry: &Entry, start: &Entry) -> bool {
    let (Some(new), Some(old)) = (&entry.measurement, &start.measurement) else { return false };
    new.fingerprint == old.fingerprint
        && new.public_score().zip(old.public_score()).is_some_and(|(new, old)| new < old)
}
