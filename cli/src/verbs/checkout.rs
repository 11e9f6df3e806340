//! checkout and rebase.

use std::path::PathBuf;

use arh_api::EntryId;
use arh_client::workdir;
use serde_json::json;

use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// [default: the incumbent]
    id: Option<EntryId>,
    /// A new folder, or one whose sources some entry already has
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct RebaseOptions {
    #[command(flatten)]
    sources: SourceOptions,
    /// The entry that the sources started from [default: the one that `checkout` recorded]
    #[arg(long, value_name = "ID")]
    base: Option<EntryId>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let id = workdir::checkout(&*context.any_client()?, options.id, &options.to)?.id;
    let folder = options.to.display().to_string();
    context.ui.answer(&json!({"id": id, "folder": folder}), |_| format!("{folder} holds entry {id}"));
    Ok(Exit::Good)
}

pub fn rebase(options: RebaseOptions, context: &Context) -> Result<Exit, Stop> {
    let (challenge, client) = context.client()?;
    let rebased = workdir::rebase(&*client, &options.sources.folder(&challenge), options.base)?;
    context.ui.answer(&rebased, |rebased| {
        let conflicts: String = rebased
            .conflicts
            .iter()
            .map(|path| format!("conflict in {path}: mend it before you submit\n"))
            .collect();
        format!("moved from entry {} onto entry {}\n{conflicts}", rebased.from, rebased.onto)
    });
    Ok(if rebased.conflicts.is_empty() { Exit::Good } else { Exit::Bad })
}
