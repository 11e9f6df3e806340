//! A folder's parent: the entry that was last checked out to it or submitted from it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use arh_api::{Client, EntryId, EntryView, Error, LogQuery, Result, Status};
use arh_contract::tree::PARENT_FILE;
use arh_contract::{HostError, OrHost};
use arh_grader::write_atomically;
use serde::{Deserialize, Serialize};

const MAX_RECORD_BYTES: u64 = 4096;

/// What made an entry the parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Init,
    /// `checkout` or `rebase`.
    Checkout,
    Submit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub id: EntryId,
    /// Absent from a record that holds only an id.
    pub tree_sha256: Option<String>,
    pub origin: Origin,
}

impl Parent {
    /// The entry in `client`'s history. Another history, or a restored one, may have it under another id, or lack it.
    pub fn find(&self, client: &dyn Client) -> Result<Option<EntryView>> {
        match client.show(self.id) {
            Ok(entry) if self.has_tree_of(&entry) => return Ok(Some(entry)),
            Ok(_) | Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
        if self.tree_sha256.is_none() {
            return Ok(None);
        }
        let twins = client.log(&LogQuery { tree: self.tree_sha256.clone(), ..LogQuery::default() })?;
        let accepted = twins.iter().find(|twin| twin.status == Status::Accepted);
        accepted.or(twins.first()).map(|twin| client.show(twin.id)).transpose()
    }

    fn has_tree_of(&self, entry: &EntryView) -> bool {
        match &self.tree_sha256 {
            Some(_) => entry.tree_sha256 == self.tree_sha256,
            None => entry.tree_sha256.is_some(),
        }
    }

    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(PARENT_FILE);
        // Opening a named pipe would wait for ever.
        if !path.is_file() {
            return Ok(None);
        }
        let mut record = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_RECORD_BYTES).read_to_end(&mut record))
            .or_host(format_args!("read {}", path.display()))?;
        match Self::parse(&String::from_utf8_lossy(&record)) {
            Some(parent) => Ok(Some(parent)),
            None => Err(Error::Usage(format!(
                "{} should name the folder's parent, but is damaged; remove it, or give --base",
                path.display()
            ))),
        }
    }

    fn parse(record: &str) -> Option<Self> {
        let record = record.trim_start_matches('\u{feff}').trim();
        match record.parse() {
            // As arh 0.1 wrote it.
            Ok(id) => Some(Self { id, tree_sha256: None, origin: Origin::Checkout }),
            Err(_) => serde_json::from_str(record).ok(),
        }
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<(), HostError> {
        let path = folder.join(PARENT_FILE);
        let record = format!("{}\n", serde_json::json!(self));
        write_atomically(&path, record.as_bytes(), 0o666).or_host(format_args!("write {}", path.display()))
    }
}
