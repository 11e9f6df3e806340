//! The one `explain` and the one `tune`, which the command line and MCP share.

use arh_api::{Client, EntryId, Error};
use arh_contract::tree::TreeError;
use arh_contract::{Failure, OrHost, Watch};
use arh_engine::Challenge;
use arh_study::explain::{Explain, Explanation, Options as ExplainOptions};
use arh_study::tune::{Options as TuneOptions, Tune, TuneError, Tuning};

use crate::change::{Change, Remarks};
use crate::folder::Folder;
use crate::trial::{TrialError, trees};

/// Where the bytes of a change's archive go.
pub struct ExplainRequest {
    pub change: Change,
    /// The entry to compare with; the incumbent by default.
    pub beside: Option<EntryId>,
    pub options: ExplainOptions,
}

impl ExplainRequest {
    /// Without a history there is nothing to compare with.
    pub fn run(
        &self,
        challenge: &Challenge,
        history: Option<&dyn Client>,
        watch: &dyn Watch,
        remarks: Remarks,
    ) -> Result<Explanation, TrialError> {
        self.options.check().map_err(Error::Usage)?;
        let (tree, beside) = trees(&self.change, self.beside, challenge, history, remarks)?;
        let incumbent = beside.as_ref().map(|sources| (sources.id, &sources.tree));
        Explain { tree: &tree, incumbent, options: &self.options }.run(challenge, watch).map_err(blamed)
    }
}

/// The best values of a folder's constants.
pub struct TuneRequest {
    pub folder: Folder,
    pub options: TuneOptions,
    /// Leave the folder as it is.
    pub dry_run: bool,
}

impl TuneRequest {
    /// `on_gain` hears of each better setting.
    pub fn run(
        &self,
        challenge: &Challenge,
        watch: &dyn Watch,
        on_gain: &(dyn Fn(&str) + Sync),
        remarks: Remarks,
    ) -> Result<Tuning, TrialError> {
        let folder = &self.folder;
        let tree = challenge.load_tree(&folder.path).map_err(|error| match error {
            TreeError::Refused(reason) => TrialError::Refused(reason),
            unreadable => Error::Usage(unreadable.to_string()).into(),
        })?;
        let tune = Tune { tree: &tree, options: &self.options, on_gain };
        let (mut tuning, tuned) = tune.run(challenge, watch).map_err(|error| match error {
            TuneError::Usage(reason) => Error::Usage(reason).into(),
            TuneError::Failure(failure) => blamed(failure),
        })?;
        if self.dry_run || tuned == tree {
            return Ok(tuning);
        }
        if folder.load().is_ok_and(|now| now == tree) {
            folder
                .write_changes(&tree, &tuned)
                .or_host(format_args!("write to {folder}"))
                .map_err(Error::from)?;
            tuning.written = true;
        } else {
            remarks(&format!(
                "{folder} changed during the search, so it was left as it is; copy the values by hand"
            ));
        }
        Ok(tuning)
    }
}

fn blamed(failure: Failure) -> TrialError {
    match failure {
        Failure::Fault(fault) => TrialError::Refused(fault.to_string()),
        Failure::Host(error) => Error::from(error).into(),
    }
}
