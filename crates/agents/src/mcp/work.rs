//! What the tools do. Each call blocks, and answers as the verb of the same name does with `--json`.

use std::path::PathBuf;
use std::time::Duration;

use arh_api::{Content, EntryId, EntryView, Error, LogQuery, Result, Status, SubmitRequest};
use arh_client::workdir;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;
use arh_contract::{Tree, Watch};
use arh_engine::Data;
use arh_engine::trial::{Sweep, Trial};
use serde_json::{Value, json};

use super::arguments::{Change, History, Show, Sources, Submit, Try};
use crate::Workplace;

/// Under the minute after which many clients give up on a call.
const DEFAULT_TIMEOUT_S: u32 = 45;
/// More than this would crowd out an agent's own work, so further files are only named.
const MAX_SOURCE_BYTES: usize = 200_000;

impl Workplace {
    pub(super) fn status(&self) -> Result<Value> {
        // The first status has the baseline measured, which can outlast a call.
        let accepted = LogQuery { status: Some(Status::Accepted), limit: Some(1), ..LogQuery::default() };
        if self.client.log(&accepted)?.is_empty() {
            let baseline = self.wait(self.client.sources(None)?.id, None)?;
            if baseline.summary.pending {
                return Ok(json!({"incumbent": baseline, "to_beat": null}));
            }
        }
        Ok(json!(self.client.status()?))
    }

    pub(super) fn history(
        &self,
        History { grep, status, author, before, limit, frontier }: History,
    ) -> Result<Value> {
        Ok(json!(self.client.log(&LogQuery { grep, status, author, tree: None, before, limit, frontier })?))
    }

    pub(super) fn show(&self, Show { id, diff }: Show) -> Result<Value> {
        let mut entry = json!(self.client.show(id)?);
        if diff {
            entry["diff"] = String::from_utf8_lossy(&self.client.diff(id)?).into();
        }
        Ok(entry)
    }

    pub(super) fn sources(&self, Sources { id, path }: Sources) -> Result<String> {
        let (sources, wanted) = (self.client.sources(id)?, path.unwrap_or_default());
        let mut text = String::new();
        for (path, content) in sources.tree.files() {
            let path = format!("{FOLDER}/{path}");
            if !path.starts_with(&wanted) {
                continue;
            }
            let size = commas(content.len());
            text += &if content.contains(&0) {
                format!("\n==> {path}: {size} bytes, binary <==\n")
            } else if text.len() + content.len() > MAX_SOURCE_BYTES && path != wanted {
                format!("\n==> {path}: {size} bytes; ask for it by its path <==\n")
            } else {
                format!("\n==> {path} <==\n{}", String::from_utf8_lossy(content))
            };
        }
        if text.is_empty() {
            return Err(Error::NotFound(format!(
                "entry {} has no path that starts with {wanted:?}",
                sources.id
            )));
        }
        Ok(format!("Entry {}\n{text}", sources.id))
    }

    pub(super) fn trial(&self, trial: Try, watch: &dyn Watch) -> Result<Value> {
        let (incumbent, rules) = (self.client.sources(None)?, &self.challenge.config.submission);
        let tree = match (self.folder(&trial.change)?, &trial.change.diff) {
            (Some(folder), _) => self.challenge.load_tree(&folder),
            (None, diff) => {
                let base = self.client.sources(trial.change.base.or(Some(incumbent.id)))?.tree;
                let files = arh_patch::apply(diff.as_deref().unwrap_or_default().as_bytes(), &base, rules);
                Tree::new(files.map_err(Error::Usage)?, rules.max_tree_bytes)
            }
        };
        let trial = Trial {
            tree: &tree.map_err(|error| Error::Usage(error.to_string()))?,
            incumbent: Some((incumbent.id, &incumbent.tree)),
            data: &Data::Pinned,
            prefixes: &trial.bytes.iter().map(|bytes| bytes.get()).collect::<Vec<_>>(),
            sweep: &Sweep::new(&trial.defines).map_err(Error::Usage)?,
            compress_only: trial.compress_only,
        };
        Ok(json!(self.challenge.trial(&trial, watch)?))
    }

    pub(super) fn submit(&self, Submit { change, note, timeout_s }: Submit) -> Result<Value> {
        let (content, recorded) = match self.folder(&change)? {
            Some(folder) => {
                let max_bytes = self.challenge.config.submission.max_tree_bytes;
                (workdir::content(&folder, max_bytes)?, workdir::recorded_base(&folder)?)
            }
            None => (Content::Diff(change.diff.unwrap_or_default().into_bytes()), None),
        };
        let submitted =
            self.client.submit(SubmitRequest { content, note, base: change.base.or(recorded) })?;
        Ok(json!(EntryView { repeat: submitted.repeat, ..self.wait(submitted.summary.id, timeout_s)? }))
    }

    pub(super) fn wait(&self, id: EntryId, timeout_s: Option<u32>) -> Result<EntryView> {
        self.client.wait(id, Some(Duration::from_secs(timeout_s.unwrap_or(DEFAULT_TIMEOUT_S).into())))
    }

    /// `None` if the change is a diff.
    fn folder(&self, change: &Change) -> Result<Option<PathBuf>> {
        match (&change.diff, &change.src) {
            (Some(_), Some(_)) => Err(Error::Usage("give `diff` or `src`, not both".into())),
            (Some(_), None) => Ok(None),
            (None, Some(folder)) => Ok(Some(self.challenge.root.join(folder))),
            (None, None) => Ok(Some(crate::default_sources(&self.challenge))),
        }
    }
}
