//! The one `try`, which the command line and MCP share.

use arh_api::{Client, Content, EntryId, Error, Sources};
use arh_contract::{Failure, Tree, Watch};
use arh_engine::trial::{Sweep, Trial, TrialReport};
use arh_engine::{Challenge, Data};

use crate::change::{Change, Remarks};

pub struct TrialRequest {
    pub change: Change,
    /// The entry to compare with; the incumbent by default.
    pub beside: Option<EntryId>,
    pub data: Data,
    /// Empty for the default.
    pub prefixes: Vec<u64>,
    /// Each is `NAME` or `NAME=a,b,c`.
    pub defines: Vec<String>,
    /// Change one macro at a time, and do not combine them.
    pub each: bool,
    pub compress_only: bool,
    /// Build with the checks for undefined behaviour.
    pub check: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TrialError {
    /// The diff or the folder gives no tree, or none that can be studied.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Request(#[from] Error),
}

impl From<Failure> for TrialError {
    fn from(failure: Failure) -> Self {
        Self::Request(Error::Host(failure.to_string()))
    }
}

impl From<TrialError> for Error {
    fn from(error: TrialError) -> Self {
        match error {
            TrialError::Refused(reason) => Self::Usage(reason),
            TrialError::Request(error) => error,
        }
    }
}

impl TrialRequest {
    /// A folder can be tried without a history; there is then nothing to compare it with.
    pub fn run(
        &self,
        challenge: &Challenge,
        history: Option<&dyn Client>,
        watch: &dyn Watch,
        remarks: Remarks,
    ) -> Result<TrialReport, TrialError> {
        let sweep = if self.each { Sweep::one_at_a_time } else { Sweep::new };
        let sweep = sweep(&self.defines).map_err(Error::Usage)?;
        let (tree, beside) = trees(&self.change, self.beside, challenge, history, remarks)?;
        let trial = Trial {
            tree: &tree,
            incumbent: beside.as_ref().map(|sources| (sources.id, &sources.tree)),
            data: &self.data,
            prefixes: &self.prefixes,
            sweep: &sweep,
            compress_only: self.compress_only,
            check: self.check,
        };
        Ok(challenge.trial(&trial, watch)?)
    }
}

/// The changed sources, and those of the entry `beside_id` or the incumbent.
pub(crate) fn trees(
    change: &Change,
    beside_id: Option<EntryId>,
    challenge: &Challenge,
    history: Option<&dyn Client>,
    remarks: Remarks,
) -> Result<(Tree, Option<Sources>), TrialError> {
    let rules = &challenge.config.submission;
    let beside = history.map(|client| client.sources(beside_id)).transpose()?;
    let files = match (&change.content, history.zip(beside.as_ref())) {
        (Content::Files(files), _) => files.clone(),
        (Content::Unreadable(reason), _) => return Err(TrialError::Refused(reason.clone())),
        (Content::Diff(_), None) => {
            return Err(Error::Usage("a diff needs a base; start a history with `arh init`".into()).into());
        }
        (Content::Diff(diff), Some((client, beside))) => {
            let id = change.choose_base(client, remarks)?;
            let is_fetched = id == beside_id || id == Some(beside.id);
            let base = if is_fetched { &beside.tree } else { &client.sources(id)?.tree };
            arh_patch::apply(diff, base, rules).map_err(TrialError::Refused)?
        }
    };
    let tree =
        Tree::new(files, rules.max_tree_bytes).map_err(|error| TrialError::Refused(error.to_string()))?;
    Ok((tree, beside))
}
