use std::path::PathBuf;

use arh_api::EntryId;
use arh_client::export;
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Stop};

static TOOL: &[u8] = arh_pack_tool::executable!();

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
    let session = context.session()?;
    let client = &*session.client;
    let entry = session.entry_or_best(options.id)?;
    let id = entry.summary.id;
    let folder = options
        .to
        .unwrap_or_else(|| if options.git { "export-git".into() } else { format!("export-{id}").into() });
    let (what, warnings) = if options.git {
        (format!("{} incumbents, up to entry {id}", export::export_git(client, id, &folder)?), Vec::new())
    } else {
        (format!("entry {id}"), export::export(&session, &entry, &folder, TOOL, &context.ui.progress)?)
    };
    warnings.iter().for_each(|warning| context.ui.note(warning));
    let folder = folder.display().to_string();
    context.ui.answer(&json!({"id": id, "folder": folder, "warnings": warnings}), |_| {
        format!("{folder} holds {what}")
    });
    Ok(Exit::Good)
}
