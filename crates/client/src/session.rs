//! The one `submit`, which the command line, MCP and the loop share.

use std::time::Duration;

use arh_api::{Client, EntryId, EntryView, Result, SubmitRequest};
use arh_engine::Challenge;

use crate::change::{Change, Remarks, base_of_diff};
use crate::folder::Folder;
use crate::parent::Origin;

/// A challenge, and the client that takes its submissions.
pub struct Session {
    pub challenge: Challenge,
    pub client: Box<dyn Client>,
    /// Whether the history and the rules are a server's.
    pub is_remote: bool,
}

impl Session {
    /// Returns once the entry is on record. It is then the parent of the folder that it came from.
    pub fn submit(&self, change: &Change, note: &str, remarks: Remarks) -> Result<EntryView> {
        let base = change.choose_base(&*self.client, remarks)?;
        let request = SubmitRequest { content: change.content.clone(), note: note.into(), base };
        let entry = self.client.submit(request)?;
        if let Some(quota) = &entry.quota {
            remarks(&quota.to_string());
        }
        if !change.is_diff()
            && let Err(error) = change.folder.set_parent(&entry, Origin::Submit)
        {
            let id = entry.summary.id;
            remarks(&format!("entry {id} is not recorded as the folder's parent: {}", error.detail()));
        }
        Ok(entry)
    }

    /// As [`Client::wait_with_follow_ups`], for the answer to [`Self::submit`].
    pub fn verdict(&self, submitted: &EntryView, timeout: Option<Duration>) -> Result<EntryView> {
        let entry = self.client.wait_with_follow_ups(submitted.summary.id, timeout)?;
        Ok(EntryView { repeat: submitted.repeat, ..entry })
    }

    /// `id`, or else the incumbent; where a contest hides that, the best entry that the caller may read.
    pub fn entry_or_best(&self, id: Option<EntryId>) -> Result<EntryView> {
        if let Some(id) = id {
            return self.client.show(id);
        }
        let incumbent = self.client.show(self.client.status()?.incumbent.id)?;
        if incumbent.readable { Ok(incumbent) } else { self.client.show(self.client.sources(None)?.id) }
    }

    /// What a diff that names no base would be applied to; `None` for the incumbent.
    pub fn base_of_diff(&self, remarks: Remarks) -> Result<Option<EntryId>> {
        base_of_diff(&*self.client, &Folder::default_for(&self.challenge), remarks)
    }
}
