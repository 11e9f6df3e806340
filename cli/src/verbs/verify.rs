use std::fs::File;
use std::path::{Path, PathBuf};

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
    let (decompressor, archive) = (open(&options.decompressor)?, open(&options.archive)?);
    let scored = challenge.score_files(decompressor, archive, &options.data.data(), &context.ui.progress);
    Ok(super::run::report(&scored.result, context))
}
