//! The answer to `show` with a diff, as JSON.

use arh_api::{Client, EntryView, Result};
use serde::Serialize;

use crate::text;

#[derive(Debug, Serialize)]
pub struct EntryWithDiff {
    #[serde(flatten)]
    pub entry: EntryView,
    /// Against its base, as [`text::encode`] writes it.
    pub diff: String,
}

impl EntryWithDiff {
    pub fn fetch(client: &dyn Client, entry: EntryView) -> Result<Self> {
        let diff = text::encode(&client.diff(entry.summary.id)?);
        Ok(Self { entry, diff })
    }
}
