//! Carries a folder's work onto the incumbent.

use std::collections::{BTreeMap, BTreeSet};

use arh_api::{Client, EntryId, EntryView, Error, Result, Sources, Status};
use arh_contract::Tree;
use arh_patch::Merged;
use serde::Serialize;

use crate::folder::Folder;
use crate::lineage::{Lineage, nearest};
use crate::parent::Origin;

pub struct Rebase<'a> {
    pub client: &'a dyn Client,
    pub folder: &'a Folder,
    /// In place of the folder's parent.
    pub parent: Option<EntryId>,
    /// In place of the common ancestor: carry over only what the folder has changed since this entry.
    pub since: Option<EntryId>,
}

#[derive(Debug, Serialize)]
pub struct Rebased {
    /// The folder's parent until now.
    pub from: EntryId,
    pub onto: EntryId,
    /// The entry that the merge was made from.
    pub ancestor: EntryId,
    /// The entries between that and the parent, nearest first. The folder keeps their changes.
    pub carried: Vec<Carried>,
    /// Files where the ancestor, which was never accepted, made a change that the incumbent had taken out again.
    /// The folder keeps that change.
    pub restored: Vec<String>,
    /// The other files where the incumbent changed such an ancestor's work. The incumbent's version counts.
    pub superseded: Vec<String>,
    /// Text files among these hold conflict markers; for the rest, the folder's own version was kept.
    pub conflicts: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Carried {
    pub id: EntryId,
    pub status: Status,
}

/// The incumbent's side of the merge.
struct Target {
    tree: Tree,
    restored: Vec<String>,
    superseded: Vec<String>,
}

impl Target {
    fn unchanged(incumbent: &Sources) -> Self {
        Self { tree: incumbent.tree.clone(), restored: Vec::new(), superseded: Vec::new() }
    }
}

impl Rebase<'_> {
    /// The folder is changed only once the whole merge is known.
    pub fn run(&self) -> Result<Rebased> {
        let parent = self.parent()?;
        let ours = self.folder.load()?;
        let incumbent = self.client.sources(None)?;
        let ancestor = match self.since {
            Some(id) => self.client.show(id)?,
            None => self.common_ancestor(&parent, incumbent.id)?,
        };
        let ancestor_id = ancestor.summary.id;
        let from = parent.summary.id;

        let is_incumbent = ancestor_id == incumbent.id;
        let before = if is_incumbent { &incumbent.tree } else { &self.tree(ancestor_id)? };
        let target = if is_incumbent || self.since.is_some() {
            Target::unchanged(&incumbent)
        } else {
            self.with_ancestors_work(ancestor, before, &incumbent)?
        };
        let Merged { files, conflicts } = merge(before, &ours, &target.tree, incumbent.id)?;
        let merged = new_tree(files)?;
        let carried = self.carried(parent, ancestor_id)?;

        self.folder.replace(&ours, &merged, &incumbent, Origin::Checkout)?;
        let Target { restored, superseded, .. } = target;
        Ok(Rebased {
            from,
            onto: incumbent.id,
            ancestor: ancestor_id,
            carried,
            restored,
            superseded,
            conflicts,
        })
    }

    fn parent(&self) -> Result<EntryView> {
        if let Some(id) = self.parent {
            return self.client.show(id);
        }
        let found = match self.folder.parent()? {
            Some(parent) => parent.find(self.client)?,
            None => None,
        };
        match (found, self.since) {
            (Some(parent), _) => Ok(parent),
            (None, Some(id)) => self.client.show(id),
            (None, None) => Err(Error::Usage(format!(
                "{} has no parent in this history; say which entry it started from with --base ID",
                self.folder
            ))),
        }
    }

    fn common_ancestor(&self, parent: &EntryView, incumbent: EntryId) -> Result<EntryView> {
        let ours = Lineage::of(self.client, parent);
        let theirs = Lineage::of(self.client, &self.client.show(incumbent)?);
        let Some(id) = ours.common_ancestor(theirs)? else {
            return Err(Error::Conflict(format!(
                "entries {} and {incumbent} have no common ancestor; name one to merge from with --since ID",
                parent.summary.id
            )));
        };
        nearest(self.client, self.client.show(id)?, |entry| entry.readable)
    }

    /// Someone who submits one idea, undoes it, and wins with the next has the first as an ancestor. A plain merge
    /// would take that idea from everyone who builds on it.
    fn with_ancestors_work(&self, ancestor: EntryView, tree: &Tree, incumbent: &Sources) -> Result<Target> {
        let id = ancestor.summary.id;
        let is_faulty =
            matches!(ancestor.summary.status, Status::Invalid | Status::Rejected | Status::Revoked);
        let accepted = nearest(self.client, ancestor, |entry| entry.summary.status == Status::Accepted)?;
        if accepted.summary.id == id {
            return Ok(Target::unchanged(incumbent));
        }
        let both = merge(&self.tree(accepted.summary.id)?, tree, &incumbent.tree, incumbent.id)?;
        let mut files = incumbent.tree.files().clone();
        let paths: BTreeSet<String> = files.keys().chain(both.files.keys()).cloned().collect();
        let mut superseded: BTreeSet<String> = both.conflicts.into_iter().collect();
        let mut restored = Vec::new();
        for path in paths {
            let with_work = both.files.get(&path);
            if superseded.contains(&path) || with_work == files.get(&path) {
                continue;
            }
            if is_faulty {
                superseded.insert(path);
                continue;
            }
            match with_work {
                Some(content) => files.insert(path.clone(), content.clone()),
                None => files.remove(&path),
            };
            restored.push(path);
        }
        Ok(Target { tree: new_tree(files)?, restored, superseded: superseded.into_iter().collect() })
    }

    fn carried(&self, parent: EntryView, ancestor: EntryId) -> Result<Vec<Carried>> {
        let mut carried = Vec::new();
        let mut entry = parent.summary;
        while entry.id > ancestor {
            carried.push(Carried { id: entry.id, status: entry.status });
            match entry.base {
                Some(base) if ancestor < base && base < entry.id => entry = self.client.show(base)?.summary,
                _ => break,
            }
        }
        Ok(carried)
    }

    fn tree(&self, id: EntryId) -> Result<Tree> {
        Ok(self.client.sources(Some(id))?.tree)
    }
}

fn merge(ancestor: &Tree, ours: &Tree, theirs: &Tree, incumbent: EntryId) -> Result<Merged> {
    arh_patch::merge(ancestor, ours, theirs, &format!("entry {incumbent}")).map_err(Error::Conflict)
}

fn new_tree(files: BTreeMap<String, Vec<u8>>) -> Result<Tree> {
    Tree::new(files, u64::MAX)
        .map_err(|error| Error::Conflict(format!("nothing was changed, because {error}")))
}
