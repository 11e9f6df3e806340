//! Finds out where an entry's code came from, by its content and whatever base it names.

use std::collections::HashSet;

use arh_api::{EntryId, Result, Status};
use arh_contract::Tree;
use arh_gate::{Additions, Entry, Measurement, Origins};
use arh_store::Tx;

/// Of an author's private entries, how many are looked for in a new one. Those that it is built on always count.
const WITHHELD_COMPARED: u64 = 32;

/// What the gate needs to know of the entry at the front of the queue.
pub async fn origins(tx: &mut Tx, entry: &Entry) -> Result<Origins> {
    let mut origins = Origins { private_sources: private_sources(tx, entry).await?, ..Origins::default() };
    if entry.measurement.as_ref().is_some_and(|measured| measured.held_out.is_some()) {
        let incumbent = tx.entry(tx.head.incumbent).await?;
        origins.incumbents_public_score = incumbent.measurement.and_then(|measured| measured.public_score());
    }
    if let Some(run) = entry.measurement.as_ref().filter(|run| arh_gate::passes(&tx.head, entry, run)) {
        origins.audit_partner = audit_partner(tx, entry, run).await?.id;
        origins.twins = tx.twins(entry).await?;
        origins.kept_changes = kept_changes(tx, entry).await?;
    }
    Ok(origins)
}

/// The entry that the audit compares `run` of this one with.
pub async fn audit_partner(tx: &mut Tx, entry: &Entry, run: &Measurement) -> Result<Entry> {
    match arh_gate::audit_partner(&tx.head, entry, run) {
        Some(point) => tx.entry(point.id).await,
        None => nearest_trusted(tx, entry).await,
    }
}

/// Not simply its base: nobody has cleared what an entry that was never accepted brought in.
pub async fn nearest_trusted(tx: &mut Tx, entry: &Entry) -> Result<Entry> {
    match tx.notable_ancestors(entry).await?.pop() {
        Some(ancestor) if ancestor.status == Status::Accepted => Ok(ancestor),
        _ => tx.entry(tx.head.baseline).await,
    }
}

/// What the entry was the first to add, and the earlier entries that had the rest of what it has over its base.
pub async fn first_additions(
    tx: &mut Tx,
    entry: &Entry,
    entries: &[Entry],
) -> Result<(Additions, Vec<EntryId>)> {
    let mut additions = additions_over_trusted(tx, entry).await?;
    let mut earlier_sources = Vec::new();
    let mut seen = HashSet::new();
    for earlier in entries[..entry.id as usize].iter().filter(|earlier| !earlier.is_draft_of(entry)) {
        if additions.is_empty() {
            break;
        }
        let Some(tree) = earlier.submission.tree.as_ref().filter(|tree| seen.insert((*tree).clone())) else {
            continue;
        };
        let mut shared_bytes = 0;
        for file in tx.listing(tree).await?.into_values() {
            if seen.insert(file.clone()) {
                shared_bytes += additions.leave_out(&tx.bytes(&file).await?);
            }
        }
        if shared_bytes > 0 {
            earlier_sources.push(earlier.id);
        }
    }
    Ok((additions, earlier_sources))
}

/// [`first_additions`], worked out once.
async fn stored_first_additions(tx: &mut Tx, entry: &Entry) -> Result<Additions> {
    if let Some(stored) = tx.first_additions(entry.id).await? {
        return Ok(stored);
    }
    let entries = tx.entries_from(0).await?;
    let (additions, _) = first_additions(tx, entry, &entries).await?;
    tx.put_first_additions(entry.id, &additions).await?;
    Ok(additions)
}

async fn additions_over_trusted(tx: &mut Tx, entry: &Entry) -> Result<Additions> {
    // The round's baseline may be younger than the entry, and hold its change.
    let accepted = tx.notable_ancestors(entry).await?.pop();
    let base = match accepted {
        Some(ancestor) => tx.tree_of(&ancestor).await?,
        None => Tree::default(),
    };
    Ok(Additions::between(&base, &tx.tree_of(entry).await?))
}

async fn incumbent_tree(tx: &mut Tx) -> Result<Tree> {
    let incumbent = tx.entry(tx.head.incumbent).await?;
    tx.tree_of(&incumbent).await
}

async fn kept_changes(tx: &mut Tx, entry: &Entry) -> Result<Vec<Entry>> {
    let mut doubted = Vec::new();
    for banned in tx.banned_entries().await? {
        doubted.push((stored_first_additions(tx, &banned).await?, banned));
    }
    // What is only held casts doubt on its own line alone: others cannot have seen it.
    for ancestor in tx.notable_ancestors(entry).await? {
        if ancestor.is_uncleared() && ancestor.status != Status::Revoked {
            doubted.push((additions_over_trusted(tx, &ancestor).await?, ancestor));
        }
    }
    if doubted.is_empty() {
        return Ok(Vec::new());
    }
    let tree = tx.tree_of(entry).await?;
    let incumbent = incumbent_tree(tx).await?;
    // What the incumbent has, the owner has let in.
    doubted.retain(|(additions, _)| additions.are_kept_by(&tree) && !additions.are_kept_by(&incumbent));
    Ok(doubted.into_iter().map(|(_, entry)| entry).collect())
}

async fn private_sources(tx: &mut Tx, entry: &Entry) -> Result<Vec<EntryId>> {
    if entry.published {
        return Ok(Vec::new());
    }
    let mut withheld = tx.withheld_entries(&entry.submission.author, WITHHELD_COMPARED).await?;
    withheld.retain(|other| other.id != entry.id && other.submission.tree.is_some());
    if withheld.is_empty() {
        return Ok(Vec::new());
    }
    let tree = tx.tree_of(entry).await?;
    let incumbent = incumbent_tree(tx).await?;
    let mut sources = Vec::new();
    for other in withheld {
        let mut additions = additions_over_trusted(tx, &other).await?;
        additions.leave_out_tree(&incumbent);
        if additions.are_kept_by(&tree) {
            sources.push(other.id);
        }
    }
    Ok(sources)
}
