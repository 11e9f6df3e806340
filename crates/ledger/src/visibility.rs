//! Who may read an entry's sources, and all that quotes them or is built from them.

use std::collections::BTreeSet;

use arh_api::{Caller, EntryId, Error, Result, Status};
use arh_gate::Entry;
use arh_store::Tx;

/// The entry, or one whose code it holds, that was never public and is not `caller`'s.
pub async fn hidden_source(tx: &mut Tx, entry: &Entry, caller: &Caller) -> Result<Option<Entry>> {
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

pub async fn check_readable(tx: &mut Tx, entry: &Entry, caller: &Caller) -> Result<()> {
    let Some(hidden) = hidden_source(tx, entry, caller).await? else { return Ok(()) };
    let through = match hidden.id == entry.id {
        true => String::new(),
        false => format!("built on entry {}, which is ", hidden.id),
    };
    Err(Error::Forbidden(format!(
        "entry {} is {through}{}, so only its author and the owner can read it",
        entry.id, hidden.status
    )))
}
