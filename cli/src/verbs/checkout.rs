//! checkout and rebase.

use std::path::PathBuf;

use arh_api::{EntryId, Status};
use arh_client::{Folder, Origin, Rebase, Rebased};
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
    /// The entry that the sources started from [default: the folder's parent]
    #[arg(long, value_name = "ID")]
    base: Option<EntryId>,
    /// Carry over only what you changed since this entry, and leave that entry's own work behind
    #[arg(long, value_name = "ID", conflicts_with = "base")]
    since: Option<EntryId>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let folder = Folder::new(options.to);
    let id = folder.checkout(&*context.any_client()?, options.id, Origin::Checkout)?.id;
    let document = json!({"id": id, "folder": folder.to_string()});
    context.ui.answer(&document, |_| format!("{folder} holds entry {id}"));
    Ok(Exit::Good)
}

pub fn rebase(options: RebaseOptions, context: &Context) -> Result<Exit, Stop> {
    let session = context.session()?;
    let folder = Folder::new(options.sources.folder(&session.challenge));
    let rebase =
        Rebase { client: &*session.client, folder: &folder, parent: options.base, since: options.since };
    let rebased = rebase.run()?;
    context.ui.answer(&rebased, describe);
    Ok(if rebased.conflicts.is_empty() { Exit::Good } else { Exit::Bad })
}

fn describe(rebased: &Rebased) -> String {
    let Rebased { from, onto, ancestor, .. } = rebased;
    let mut lines = vec![format!("moved from entry {from} onto entry {onto}")];
    for entry in &rebased.carried {
        let id = entry.id;
        let warning = match entry.status {
            Status::Held | Status::Rejected | Status::Revoked => {
                format!("; the gate holds what has that code, and `arh rebase --since {id}` takes it out")
            }
            _ => String::new(),
        };
        lines.push(format!("kept the change of entry {id}, which is {}{warning}", entry.status));
    }
    for path in &rebased.restored {
        lines.push(format!("kept what entry {ancestor} did to {path}, which entry {onto} had taken out"));
    }
    for path in &rebased.superseded {
        lines.push(format!("entry {onto} replaced some of what entry {ancestor} did to {path}"));
    }
    for path in &rebased.conflicts {
        lines.push(format!("conflict in {path}: mend it before you submit"));
    }
    lines.join("\n")
}
