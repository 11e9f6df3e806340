//! Who may read an entry's sources, and all that quotes them or is built from them.

use std::collections::BTreeSet;

use arh_api::{Caller, EntryId, Error, Result, Status};
use arh_contract::config::Share;
use arh_gate::Entry;
use arh_store::Tx;
use jiff::Timestamp;

use crate::ledger::Ledger;

impl Ledger {
    /// What `[service] share` comes to at this moment.
    pub(crate) fn share(&self) -> Share {
        let service = &self.challenge.config.service;
        match service.share {
            Share::AfterClose if service.closed_at(Timestamp::now()).is_some() => Share::All,
            share => share,
        }
    }
}

/// Whether the rules keep the entry from those who do not own it, whatever its verdict has opened.
async fn is_unshared(tx: &mut Tx, entry: &Entry, share: Share) -> Result<bool> {
    Ok(match (share, &entry.submission.tree) {
        (Share::All, _) => false,
        (Share::Accepted, _) => !entry.is_baseline && !entry.was_accepted,
        // A later round's baseline may be a participant's entry again.
        (Share::AfterClose, Some(tree)) if entry.is_baseline => {
            tx.first_with_tree(tree).await?.is_some_and(|first| !first.is_baseline)
        }
        (Share::AfterClose, _) => true,
    })
}

/// The incumbent; or if `caller` may not read that, the latest round's smallest accepted entry that they may.
pub async fn starting_point(tx: &mut Tx, caller: &Caller, share: Share) -> Result<Entry> {
    let incumbent = tx.entry(tx.head.incumbent).await?;
    if hidden_source(tx, &incumbent, caller, share).await?.is_none() {
        return Ok(incumbent);
    }
    let mut accepted = tx.incumbents().await?;
    accepted.sort_by_key(|entry| (std::cmp::Reverse(entry.submission.round), entry.score()));
    for entry in accepted {
        if hidden_source(tx, &entry, caller, share).await?.is_none() {
            return Ok(entry);
        }
    }
    tx.entry(0).await
}

/// The entry, or one whose code it holds, that was never public and is not `caller`'s.
pub async fn hidden_source(
    tx: &mut Tx,
    entry: &Entry,
    caller: &Caller,
    share: Share,
) -> Result<Option<Entry>> {
    if !caller.owns(entry) && is_unshared(tx, entry, share).await? {
        return Ok(Some(entry.clone()));
    }
    if caller.owns(entry) || entry.is_baseline || entry.was_accepted {
        return Ok(None);
    }
    // A refused entry has no sources, but its refusal may quote its base's.
    let is_hidden =
        |entry: &Entry| !entry.published && entry.status != Status::Refused && !caller.owns(entry);
    if is_hidden(entry) {
        return Ok(Some(entry.clone()));
    }
    let mut sources = tx.notable_ancestors(entry).await?;
    let line = sources.iter().chain([entry]);
    let kept: BTreeSet<EntryId> = line.flat_map(|entry| entry.private_sources.clone()).collect();
    for id in kept {
        sources.push(tx.entry(id).await?);
    }
    Ok(sources.into_iter().find(is_hidden))
}

pub async fn check_readable(tx: &mut Tx, entry: &Entry, caller: &Caller, share: Share) -> Result<()> {
    let Some(hidden) = hidden_source(tx, entry, caller, share).await? else { return Ok(()) };
    if share == Share::AfterClose {
        let id = entry.id;
        return Err(Error::Forbidden(format!(
            "until the close, only its author and the owner can read entry {id}"
        )));
    }
    let through = match hidden.id == entry.id {
        true => String::new(),
        false => format!("built on entry {}, which is ", hidden.id),
    };
    Err(Error::Forbidden(format!(
        "entry {} is {through}{}, so only its author and the owner can read it",
        entry.id, hidden.status
    )))
}
