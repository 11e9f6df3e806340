use std::fs::File;
use std::path::{Path, PathBuf};

use arh_contract::config::Format;
use arh_engine::{Subject, score};

use crate::context::{Context, DataOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// With the format gzip there is none, and the archive stands alone
    decompressor: PathBuf,
    /// For a folder, a tar with each file's archive under its name
    archive: Option<PathBuf>,
    /// Run this too, and check that it makes ARCHIVE. The metric hutter_bytes needs it
    #[arg(long, value_name = "FILE")]
    compressor: Option<PathBuf>,
    #[command(flatten)]
    data: DataOptions,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let challenge = context.challenge_or_default()?;
    let metric = challenge.config.metric.name;
    if metric.counts_compressor() && options.compressor.is_none() {
        return Err(Stop::usage(format!(
            "the metric {metric} counts the compressor; name it with --compressor"
        )));
    }
    let (decompressor, archive) = match (challenge.config.metric.format, options.archive) {
        (Format::Own, Some(archive)) => (options.decompressor, archive),
        (Format::Own, None) => return Err(Stop::usage("name the decompressor, and then the archive")),
        (Format::Gzip, archive) => ("/dev/null".into(), archive.unwrap_or(options.decompressor)),
    };
    let open = |path: &Path| {
        File::open(path).map_err(|error| Stop::usage(format!("cannot read {}: {error}", path.display())))
    };
    let compressor = options.compressor.as_deref().map(open).transpose()?;
    let files = Subject::Files {
        decompressor: &open(&decompressor)?,
        archive: &open(&archive)?,
        compressor: compressor.as_ref(),
    };
    let scored = score(&challenge, files, &options.data.data(&challenge, context), &context.ui.progress);
    Ok(super::run::report(&scored.result, context))
}
