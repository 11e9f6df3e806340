use std::time::Duration;

use arh_client::{Folder, TuneRequest};
use arh_study::tune;

use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// The constants to search [default: all that the sources mark, as in `#define NAME 12 /* tune 4..20 */`]
    #[arg(value_name = "NAME")]
    only: Vec<String>,
    #[command(flatten)]
    sources: SourceOptions,
    /// How long to search, such as 90s or 8h
    #[arg(long = "for", value_name = "TIME", default_value = "5m", value_parser = crate::units::duration)]
    time: Duration,
    /// Stop sooner, after this many settings
    #[arg(long, value_name = "N")]
    runs: Option<usize>,
    /// About how much of the public files the first stage takes [default: what the time allows]
    #[arg(long, value_name = "N", value_parser = crate::units::byte_count)]
    bytes: Option<u64>,
    /// Another number tries other settings
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Show the best values, and leave the sources as they are
    #[arg(long)]
    dry_run: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let Options { only, sources, time, runs, bytes, seed, dry_run } = options;
    let challenge = context.challenge()?;
    let request = TuneRequest {
        folder: Folder::new(sources.folder(&challenge)),
        options: tune::Options { only, time, runs, bytes, seed },
        dry_run,
    };
    let note = |text: &str| context.ui.note_midway(text);
    let tuning = request.run(&challenge, &context.ui.progress, &note, &note)?;
    context.ui.answer(&tuning, |tuning| crate::ui::tuning::describe(tuning, &request.folder));
    Ok(Exit::Good)
}
