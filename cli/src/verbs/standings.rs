use std::path::PathBuf;

use arh_api::standings_csv;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::standings::{describe, describe_rescored};

#[derive(clap::Args)]
pub struct Options {
    /// Print them for a spreadsheet
    #[arg(long, conflicts_with_all = ["json", "rescore"])]
    csv: bool,
    /// Run the frontier on these unrelated files, and say how much of each gain carries over
    #[arg(long, value_name = "FOLDER")]
    rescore: Option<PathBuf>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    if let Some(folder) = &options.rescore {
        context.ui.answer(&context.session()?.rescore(folder, &context.ui.progress)?, describe_rescored);
        return Ok(Exit::Good);
    }
    let standings = context.any_client()?.standings()?;
    match options.csv {
        true => context.ui.file(standings_csv(&standings).as_bytes()),
        false => context.ui.answer(&standings, describe),
    }
    Ok(Exit::Good)
}
