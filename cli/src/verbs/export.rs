use std::path::PathBuf;

use arh_api::EntryId;
use arh_client::{Session, export};
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// [default: the incumbent]
    id: Option<EntryId>,
    /// A new or empty folder [default: export-ID, or export-git]
    #[arg(long, alias = "out", value_name = "DIR")]
    to: Option<PathBuf>,
    /// Write the line of incumbents as a git repository, one commit each
    #[arg(long)]
    git: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let Session { challenge, client, .. } = context.session()?;
    let id = options.id.map_or_else(|| client.status().map(|overview| overview.incumbent.id), Ok)?;
    let folder = options
        .to
        .unwrap_or_else(|| if options.git { "export-git".into() } else { format!("export-{id}").into() });
    let what = if options.git {
        format!("{} incumbents, up to entry {id}", export::export_git(&*client, id, &folder)?)
    } else {
        export::export(&*client, &challenge, id, &folder, &context.ui.progress)?;
        format!("entry {id}")
    };
    let folder = folder.display().to_string();
    context.ui.answer(&json!({"id": id, "folder": folder}), |_| format!("{folder} holds {what}"));
    Ok(Exit::Good)
}
