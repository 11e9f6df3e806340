use arh_client::ExplainRequest;
use arh_study::explain::{self, By, DEFAULT_ROWS};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::context::{ChangeOptions, Context};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    change: ChangeOptions,
    /// How to divide the data [default: as suits each file]
    #[arg(long, value_name = "WAY,…", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(By::VARIANTS).try_map(|way| way.parse::<By>()))]
    by: Vec<By>,
    /// About how much of the public files to take [default: 300k; for the table of files, as `try`]
    #[arg(long, value_name = "N", value_parser = crate::units::byte_count)]
    bytes: Option<u64>,
    /// The most rows in a table; each takes a run
    #[arg(long, value_name = "N", default_value_t = DEFAULT_ROWS)]
    rows: usize,
    /// Compare with this entry [default: the incumbent]
    #[arg(long, value_name = "ID")]
    beside: Option<arh_api::EntryId>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let (challenge, history) = context.for_change(&options.change, options.beside)?;
    let request = ExplainRequest {
        change: options.change.load(&challenge)?,
        beside: options.beside,
        options: explain::Options { bytes: options.bytes, by: options.by, rows: options.rows },
    };
    let remarks = |remark: &str| context.ui.note(remark);
    let explanation = request.run(&challenge, history.as_deref(), &context.ui.progress, &remarks)?;
    context.ui.answer(&explanation, crate::ui::explanation::describe);
    Ok(Exit::Good)
}
