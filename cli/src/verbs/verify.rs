use std::fs::File;
use std::path::{Path, PathBuf};

use arh_engine::{Subject, score};

use crate::context::{Context, DataOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    decompressor: PathBuf,
    archive: PathBuf,
    #[command(flatten)]
    data: DataOptions,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let challenge = context.challenge_or_default()?;
    let open = |path: &Path| {
        File::open(path).map_err(|error| Stop::usage(format!("cannot read {}: {error}", path.display())))
    };
    let files =
        Subject::Files { decompressor: &open(&options.decompressor)?, archive: &open(&options.archive)? };
    let scored = score(&challenge, files, &options.data.data(), &context.ui.progress);
    Ok(super::run::report(&scored.result, context))
}
