//! Revoking a change, and undoing that.

use std::collections::HashMap;

use arh_api::{Caller, EntryId, Error, Result, Revocation, RevokeRequest, Status, Summary};
use arh_gate::{Additions, Change, Entry, Kept, Recovery};
use arh_store::Tx;

use crate::ledger::Ledger;
use crate::origins::first_additions;
use crate::owner::{clean_note, clean_reason};
use crate::rounds::Start;
use crate::waiting::requeue;

/// The search for the entries that keep a change. It can go on where it stopped, when more have come.
struct Search {
    additions: Additions,
    /// By a file's path and hash. Most files are the same in many entries.
    files: HashMap<(String, String), Kept>,
    /// By a tree's hash.
    trees: HashMap<String, bool>,
}

impl Search {
    async fn is_kept_by(&mut self, tx: &mut Tx, entry: &Entry) -> Result<bool> {
        let Some(tree) = &entry.submission.tree else { return Ok(false) };
        if self.additions.is_empty() {
            return Ok(false);
        }
        if let Some(known) = self.trees.get(tree) {
            return Ok(*known);
        }
        let files: Vec<(String, String)> = tx.listing(tree).await?.into_iter().collect();
        for file @ (path, hash) in &files {
            if !self.files.contains_key(file) {
                let kept = self.additions.find_in(path, &tx.bytes(hash).await?);
                self.files.insert(file.clone(), kept);
            }
        }
        let kept: Vec<&Kept> = files.iter().map(|file| &self.files[file]).collect();
        let is_kept = self.additions.is_real_part(&kept);
        self.trees.insert(tree.clone(), is_kept);
        Ok(is_kept)
    }

    /// The revoked entry and the later ones that go with it.
    async fn holders(&mut self, tx: &mut Tx, entries: &[Entry], revoked: EntryId) -> Result<Vec<Entry>> {
        let (earlier, [root, later @ ..]) = entries.split_at(revoked as usize) else { return Ok(Vec::new()) };
        // If it only copied another's sources or executables, those stay honest work.
        let is_copy = earlier.iter().any(|other| is_same_code(root, other) && !other.is_draft_of(root));
        let mut holders = vec![root.clone()];
        for entry in later {
            let is_twin = !is_copy && is_same_code(root, entry);
            if is_twin
                || arh_gate::original(entries, entry.id).id == revoked
                || self.is_kept_by(tx, entry).await?
            {
                holders.push(entry.clone());
            }
        }
        Ok(holders)
    }
}

fn is_same_code(one: &Entry, other: &Entry) -> bool {
    one.submission.tree == other.submission.tree
        || (one.programs().is_some() && one.programs() == other.programs())
}

impl Ledger {
    /// Takes out what the entry was the first to add, with every entry that keeps it, and lets the best survivor in.
    pub async fn revoke(&self, caller: &Caller, id: EntryId, request: &RevokeRequest) -> Result<Revocation> {
        caller.must_be_owner()?;
        let reason =
            if request.dry_run { clean_note(&request.reason) } else { clean_reason(&request.reason) }?;

        // Reading every tree takes long, so it is done before the write, which then only reads what has come since.
        let mut tx = self.store.read().await?;
        tx.entry(id).await?;
        let entries = tx.entries_from(0).await?;
        let root = arh_gate::original(&entries, id).clone();
        check_revocable(&root)?;
        let (additions, earlier_sources) = first_additions(&mut tx, &root, &entries).await?;
        let mut search = Search { additions, files: HashMap::new(), trees: HashMap::new() };
        search.holders(&mut tx, &entries, root.id).await?;
        drop(tx);

        let mut tx = self.write_decided().await?;
        let mut entries = tx.entries_from(0).await?;
        check_revocable(&entries[root.id as usize])?;
        let mut taken = search.holders(&mut tx, &entries, root.id).await?;
        tx.put_first_additions(root.id, &search.additions).await?;
        for entry in &taken {
            let through = match entry.id == root.id {
                true => String::new(),
                false => format!("it keeps the change of entry {}, which was ", root.id),
            };
            let change = Change::revoked(root.id, format!("{through}revoked by {}: {reason}", caller.name));
            entries[entry.id as usize] = tx.append(entry.id, change).await?;
        }
        taken.retain(|entry| entry.status != Status::Revoked);
        let recovery = arh_gate::after_revoking(&tx.head, &entries, &taken);
        self.recover(&mut tx, recovery, &format!("entry {} was revoked", root.id)).await?;

        let revocation = Revocation {
            entry: self.view(&mut tx, caller, id).await?,
            affected: taken.iter().map(Summary::from).collect(),
            earlier_sources,
            new_incumbent: incumbents_codec(&mut tx).await?,
            contenders: contenders(&mut tx).await?,
            dry_run: request.dry_run,
        };
        if !request.dry_run {
            tx.commit().await?;
        }
        Ok(revocation)
    }

    /// Undoes the entry's revocation. If it only went with another's change, it alone comes back.
    pub async fn reinstate(&self, caller: &Caller, id: EntryId, reason: &str) -> Result<Revocation> {
        caller.must_be_owner()?;
        let reason = clean_note(reason)?;
        let mut tx = self.write_decided().await?;
        let status = tx.entry(id).await?.status;
        if status != Status::Revoked {
            return Err(Error::Conflict(format!(
                "entry {id} is {status}, and only a revoked entry can be reinstated"
            )));
        }
        let mut entries = tx.entries_from(0).await?;
        let original = arh_gate::original(&entries, id);
        let root = if original.status == Status::Revoked { original.id } else { id };
        let cause = entries[root as usize].is_banned().then_some(root);
        let goes_with_root = |entry: &&Entry| {
            let is_root = entry.id == root || arh_gate::original(&entries, entry.id).id == root;
            entry.revoked_for.contains(&root) || (is_root && entry.status == Status::Revoked)
        };
        let revoked: Vec<Entry> = entries.iter().filter(goes_with_root).cloned().collect();

        let mut returned = Vec::new();
        let mut unfinished = Vec::new();
        for before in revoked {
            let change = Change::Reinstated { cause, by: caller.name.clone(), reason: reason.clone() };
            let entry = tx.append(before.id, change).await?;
            if entry.status != Status::Revoked {
                returned.push(entry.clone());
                if before.was_revoked_waiting() && !entry.is_baseline {
                    unfinished.push(entry.id);
                }
            }
            entries[before.id as usize] = entry;
        }
        let mut recovery = arh_gate::after_reinstating(&tx.head, &entries, &returned);
        recovery.carried.extend(unfinished);
        self.recover(&mut tx, recovery, &format!("entry {root} was reinstated")).await?;

        let mut affected = Vec::new();
        for entry in returned {
            affected.push(Summary::from(&tx.entry(entry.id).await?));
        }
        let revocation = Revocation {
            entry: self.view(&mut tx, caller, id).await?,
            affected,
            earlier_sources: Vec::new(),
            new_incumbent: incumbents_codec(&mut tx).await?,
            contenders: contenders(&mut tx).await?,
            dry_run: false,
        };
        tx.commit().await?;
        Ok(revocation)
    }

    async fn recover(&self, tx: &mut Tx, recovery: Recovery, because: &str) -> Result<()> {
        for (id, change) in recovery.replay {
            tx.append(id, change).await?;
        }
        if let Some(id) = recovery.new_baseline {
            let baseline = tx.entry(id).await?;
            let start =
                Start::from_entry(tx, &baseline, format!("Entry {id} again, because {because}")).await?;
            self.begin_round(tx, start, &recovery.carried).await?;
        } else {
            for id in recovery.carried {
                let entry = tx.entry(id).await?;
                requeue(tx, &entry).await?;
            }
        }
        self.advance(tx).await
    }
}

fn check_revocable(entry: &Entry) -> Result<()> {
    let id = entry.id;
    match entry.status {
        _ if id == 0 => Err(Error::Conflict("entry 0 cannot be revoked".into())),
        Status::Refused => Err(Error::Conflict(format!("entry {id} was refused, and has no sources"))),
        Status::Revoked if entry.is_banned() => {
            Err(Error::Conflict(format!("entry {id} is revoked already")))
        }
        _ => Ok(()),
    }
}

/// The incumbent; for a new round's baseline that has yet to be measured, the entry that it repeats.
async fn incumbents_codec(tx: &mut Tx) -> Result<EntryId> {
    let incumbent = tx.entry(tx.head.incumbent).await?;
    Ok(if incumbent.pending { incumbent.submission.base.unwrap_or(incumbent.id) } else { incumbent.id })
}

async fn contenders(tx: &mut Tx) -> Result<Vec<EntryId>> {
    let queue = tx.queue(u64::MAX).await?;
    let is_contender = |entry: &&Entry| entry.decided_at.is_some() && entry.wants_work();
    Ok(queue.iter().filter(is_contender).map(|entry| entry.id).collect())
}
