//! What is tried or submitted, and the one rule for its base.

use arh_api::{Client, Content, EntryId, EntryView, Error, Result};
use arh_contract::tree::TreeError;
use arh_engine::Challenge;

use crate::folder::Folder;
use crate::lineage::{Lineage, nearest};
use crate::parent::{Origin, Parent};

/// Hears what the user should know, though it stops nothing.
pub type Remarks<'a> = &'a dyn Fn(&str);

#[derive(Clone, Debug)]
pub struct Change {
    pub content: Content,
    /// Where the files were read. For a diff, the default folder.
    pub folder: Folder,
    /// The base that the user named.
    pub base: Option<EntryId>,
}

impl Change {
    /// A folder that is no tree is a change too, so that its refusal is on record.
    pub fn of_folder(challenge: &Challenge, folder: Folder, base: Option<EntryId>) -> Result<Self> {
        let content = match challenge.load_tree(&folder.path) {
            Ok(tree) => Content::Files(tree.into_files()),
            Err(TreeError::Refused(reason)) => Content::Unreadable(reason),
            Err(unreadable) => return Err(Error::Usage(unreadable.to_string())),
        };
        Ok(Self { content, folder, base })
    }

    pub fn of_diff(challenge: &Challenge, diff: Vec<u8>, base: Option<EntryId>) -> Self {
        Self { content: Content::Diff(diff), folder: Folder::default_for(challenge), base }
    }

    pub fn is_diff(&self) -> bool {
        matches!(self.content, Content::Diff(_))
    }

    /// `None` leaves it to the ledger, which takes the incumbent, and knows a diff that is sent again.
    pub(crate) fn choose_base(&self, client: &dyn Client, remarks: Remarks) -> Result<Option<EntryId>> {
        match self.base {
            Some(named) => Ok(Some(named)),
            None if self.is_diff() => base_of_diff(client, &self.folder, remarks),
            None => base_of_folder(client, &self.folder, remarks),
        }
    }
}

/// The entry that `checkout` or `rebase` put in the default folder, if nothing has been submitted from it since.
pub fn base_of_diff(client: &dyn Client, folder: &Folder, remarks: Remarks) -> Result<Option<EntryId>> {
    let checkout = folder.parent()?.filter(|parent| parent.origin == Origin::Checkout);
    let Some(entry) = find(client, folder, checkout, remarks)? else { return Ok(None) };
    let id = entry.summary.id;
    if !entry.incumbent {
        remarks(&format!(
            "a diff's base is entry {id}, which is not the incumbent, because that was checked out to {folder}; \
             name another base, or see `arh rebase`"
        ));
    }
    Ok(Some(id))
}

fn base_of_folder(client: &dyn Client, folder: &Folder, remarks: Remarks) -> Result<Option<EntryId>> {
    let Some(parent) = find(client, folder, folder.parent()?, remarks)? else { return Ok(None) };
    // The folder may have been submitted under another's token, and that entry is not public yet.
    let base = nearest(client, parent, |entry| entry.readable)?;
    let id = base.summary.id;
    if let Some(incumbent) = incumbent_ahead_of(client, &base)? {
        remarks(&format!(
            "its base is entry {id}, which is not the incumbent; `arh rebase` merges entry {incumbent} into {folder}"
        ));
    }
    Ok(Some(id))
}

fn find(
    client: &dyn Client,
    folder: &Folder,
    parent: Option<Parent>,
    remarks: Remarks,
) -> Result<Option<EntryView>> {
    let Some(parent) = parent else { return Ok(None) };
    let entry = parent.find(client)?;
    if entry.is_none() {
        remarks(&format!("this history does not have the parent of {folder}, so the base is the incumbent"));
    }
    Ok(entry)
}

/// The incumbent, unless `entry` is it or builds on it.
fn incumbent_ahead_of(client: &dyn Client, entry: &EntryView) -> Result<Option<EntryId>> {
    if entry.incumbent {
        return Ok(None);
    }
    let Some(incumbent) = client.incumbents()?.pop() else { return Ok(None) };
    // Any point of a frontier is a good base, and nobody can merge what they may not read.
    if incumbent.time_ratio.is_some() || !client.show(incumbent.id)?.readable {
        return Ok(None);
    }
    if Lineage::of(client, entry).go_back_to(incumbent.id)? == Some(incumbent.id) {
        return Ok(None);
    }
    Ok(Some(incumbent.id))
}
