//! Submits work in an agent's name, and finds the entries that came of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use arh_api::{Content, EntryId, EntryView, Error, LogQuery, Result, Sources, SubmitRequest, Summary};
use arh_client::{Change, Folder, Origin, Parent, Remarks};
use arh_contract::Tree;
use arh_contract::text::commas;
use arh_contract::tree::{FOLDER, PARENT_FILE};

use super::access::Access;
use super::schedule::{Reason, Schedule};

pub struct HandIn<'a> {
    pub access: &'a Access,
    pub schedule: &'a Schedule<'a>,
    /// How long past the loop's end a verdict is waited for.
    pub overtime: Duration,
    pub remarks: Remarks<'a>,
}

impl HandIn<'_> {
    /// The entry that holds what a turn left in `scratch`, if that is anything.
    pub fn folder(&self, scratch: &Path, start: &Sources, note: &str) -> Result<Option<EntryView>> {
        let session = &self.access.session;
        let folder = Folder::new(scratch.join(FOLDER));
        // The loop is not confined, so a link must not lead it to what the agent could not read.
        for path in [folder.path.clone(), folder.path.join(PARENT_FILE)] {
            if path.is_symlink() {
                fs::remove_file(&path)
                    .map_err(|error| Error::Host(format!("{} is a link: {error}", path.display())))?;
            }
        }
        // The agent may have submitted, rebased, or damaged the record of the parent.
        let parent = folder.parent().unwrap_or_default();
        let base = if parent.is_some() { None } else { Some(start.id) };
        let content = match session.challenge.load_tree(&folder.path) {
            Ok(tree) => match parent.filter(|parent| parent.tree_sha256 == Some(tree.listing().name)) {
                Some(parent @ Parent { origin: Origin::Submit, .. }) => return parent.find(&*session.client),
                Some(_) => return Ok(None),
                None if tree == start.tree => return Ok(None),
                None => Content::Files(tree.into_files()),
            },
            Err(error) => Content::Unreadable(error.to_string()),
        };
        let change = Change { content, folder, base };
        // Its remarks are advice on a folder that is about to go.
        self.within_quota(|| session.submit(&change, note, &|_| {})).map(Some)
    }

    pub fn tree(&self, tree: &Tree, base: EntryId, note: &str) -> Result<EntryView> {
        let request = SubmitRequest {
            content: Content::Files(tree.files().clone()),
            note: note.into(),
            base: Some(base),
        };
        self.within_quota(|| self.access.client().submit(request.clone()))
    }

    /// A server without runners must not keep a loop past its time.
    pub fn verdict(&self, id: EntryId) -> Result<Summary> {
        let patience = self.schedule.time_left().checked_add(self.overtime);
        Ok(self.access.client().wait_with_follow_ups(id, patience)?.summary)
    }

    /// From entry `first` on and once they are decided: `last`, its ancestors and follow-ups, and all by `author`.
    pub fn new_entries(
        &self,
        first: EntryId,
        last: Option<&EntryView>,
        author: Option<&str>,
    ) -> Result<Vec<Summary>> {
        let client = self.access.client();
        let mut ids: Vec<EntryId> = last.map(|last| last.summary.id).into_iter().collect();
        let Some(last_author) = author.or(last.map(|last| last.summary.author.as_str())) else {
            return Ok(Vec::new());
        };
        ids.extend(last.iter().flat_map(|last| &last.lineage));
        if let Some(author) = author {
            let query = LogQuery { author: Some(author.into()), limit: Some(500), ..LogQuery::default() };
            ids.extend(client.log(&query)?.iter().map(|entry| entry.id));
        }
        let mut entries = BTreeMap::new();
        while let Some(id) = ids.pop() {
            if id < first || entries.contains_key(&id) || client.show(id)?.summary.author != last_author {
                continue;
            }
            self.verdict(id)?;
            let entry = client.show(id)?.summary;
            ids.extend(entry.follow_up);
            entries.insert(id, entry);
        }
        Ok(entries.into_values().collect())
    }

    /// Waits out a quota, if there is time. If there is none, later turns could not submit either.
    fn within_quota(&self, submit: impl Fn() -> Result<EntryView>) -> Result<EntryView> {
        loop {
            match submit() {
                Err(Error::Quota { message, retry_after_s }) => {
                    let wait = Duration::from_secs(retry_after_s);
                    if wait >= self.schedule.time_left() {
                        self.schedule.stop(Reason::Quota);
                        return Err(Error::Quota { message, retry_after_s });
                    }
                    (self.remarks)(&format!("waiting {} s for the quota: {message}", commas(retry_after_s)));
                    std::thread::sleep(wait);
                }
                Err(Error::Forbidden(cause)) if self.schedule.is_closed() => {
                    return Err(Error::Conflict(cause));
                }
                submitted => return submitted,
            }
        }
    }
}
