use std::path::PathBuf;

use arh_contract::text::commas;
use serde_json::json;

use super::serve::Database;
use crate::context::Context;
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// A new tar file. To restore it, stop arh, put .arh/ aside, and unpack it in the challenge's folder
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    options.database.with_existing_ledger(context, async |ledger| {
        let entries = ledger.back_up(&options.file).await?;
        let file = options.file.display().to_string();
        context.ui.answer(&json!({"file": file, "entries": entries}), |_| {
            let held_out =
                if ledger.challenge().config.held_out.is_some() { " the held-out files," } else { "" };
            format!("{file} holds the history up to entry {},{held_out} and the tokens", commas(entries - 1))
        });
        Ok(())
    })
}
