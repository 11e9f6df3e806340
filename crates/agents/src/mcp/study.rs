//! The tools that study a codec on the public files. Each blocks, and answers as its verb does with `--json`.

use std::path::PathBuf;
use std::time::Duration;

use arh_api::{EntryId, Error, Result};
use arh_client::{ExplainRequest, Folder, Session, TuneRequest};
use arh_contract::Watch;
use arh_study::explain::{self, By, DEFAULT_ROWS};
use arh_study::tune;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::json;
use strum::VariantNames;

use super::answer::Answer;
use super::arguments::Change;
use super::work::change;

/// With the first build, it is under the minute after which many clients give up on a call.
const DEFAULT_SECONDS: u32 = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    #[serde(flatten)]
    pub change: Change,
    /// How to divide the data: any of category, file, column, key, line and token. By default, as suits each file.
    pub by: Option<Vec<String>>,
    /// About how much of the public files to take; 300000 by default.
    pub bytes: Option<std::num::NonZeroU64>,
    /// The most rows in a table; 20 by default. Each takes a run.
    pub rows: Option<usize>,
    /// The entry to compare with; the incumbent by default.
    pub beside: Option<EntryId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tune {
    /// A folder shaped like `src/`, from the challenge's folder; `src` itself by default.
    pub src: Option<PathBuf>,
    /// The constants to search; by default all that are marked.
    pub names: Option<Vec<String>>,
    /// How long to search; 40 by default.
    pub seconds: Option<u32>,
    /// Stop sooner, after this many settings.
    pub runs: Option<usize>,
    /// About how much of the public files the first stage takes; by default what the time allows.
    pub bytes: Option<std::num::NonZeroU64>,
    /// Another number tries other settings.
    pub seed: Option<u64>,
    /// Give the best values, and leave the sources as they are.
    pub dry_run: Option<bool>,
}

pub fn explain(session: &Session, arguments: Explain, watch: &dyn Watch) -> Result<Answer> {
    let way = |name: String| {
        name.parse()
            .map_err(|_| Error::Usage(format!("`by` takes {}, and not {name:?}", By::VARIANTS.join(", "))))
    };
    let options = explain::Options {
        bytes: arguments.bytes.map(u64::from),
        by: arguments.by.into_iter().flatten().map(way).collect::<Result<_>>()?,
        rows: arguments.rows.unwrap_or(DEFAULT_ROWS),
    };
    let request =
        ExplainRequest { change: change(session, arguments.change)?, beside: arguments.beside, options };
    Answer::with_remarks(|remarks| {
        let explanation = request.run(&session.challenge, Some(&*session.client), watch, remarks)?;
        Ok(Answer::json(json!(explanation), "The costliest rows come first. Ask for one `by` at a time."))
    })
}

pub fn tune(session: &Session, arguments: Tune, watch: &dyn Watch) -> Result<Answer> {
    let challenge = &session.challenge;
    let named = arguments.src.map(|path| Folder::new(challenge.root.join(path)));
    let request = TuneRequest {
        folder: named.unwrap_or_else(|| Folder::default_for(challenge)),
        options: tune::Options {
            only: arguments.names.unwrap_or_default(),
            time: Duration::from_secs(arguments.seconds.unwrap_or(DEFAULT_SECONDS).into()),
            runs: arguments.runs,
            bytes: arguments.bytes.map(u64::from),
            seed: arguments.seed.unwrap_or_default(),
        },
        dry_run: arguments.dry_run.unwrap_or(false),
    };
    Answer::with_remarks(|remarks| {
        let mut tuning = request.run(challenge, watch, &|_| {}, remarks)?;
        // A list is cut from its end.
        tuning.constants.sort_by_key(|constant| constant.before == constant.after);
        Ok(Answer::json(json!(tuning), "The constants that changed come first."))
    })
}
