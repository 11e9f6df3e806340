use arh_contract::text::commas;
use arh_ledger::Pruned;
use serde_json::json;

use super::serve::Database;
use crate::context::Context;
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    database: Database,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    options.database.with_existing_ledger(context, async |ledger| {
        let Pruned { files, bytes } = ledger.prune().await?;
        context.ui.answer(&json!({"files": files, "bytes": bytes}), |_| {
            format!(
                "freed {} bytes in {} {}",
                commas(bytes),
                commas(files),
                if files == 1 { "file" } else { "files" }
            )
        });
        Ok(())
    })
}
