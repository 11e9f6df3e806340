use arh_contract::Failure;
use arh_engine::trial::{Sweep, Trial};

use crate::context::{Context, DataOptions, SourceOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sources: SourceOptions,
    #[command(flatten)]
    data: DataOptions,
    /// The prefixes' lengths [default: 100k,1M,3M]
    #[arg(long, value_name = "N,N…", value_delimiter = ',', value_parser = crate::args::byte_count)]
    bytes: Vec<u64>,
    /// Build with each of a macro's values; several of these give every combination
    #[arg(short = 'D', value_name = "NAME=a,b,c")]
    defines: Vec<String>,
    /// Change one macro at a time, and do not combine them
    #[arg(long, requires = "defines")]
    each: bool,
    /// Compare with this entry [default: the incumbent]
    #[arg(long, value_name = "ID")]
    beside: Option<arh_api::EntryId>,
    /// Skip the decompressor, and spread the runs over the cores
    #[arg(long)]
    compress_only: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let challenge = context.challenge_for(&options.sources)?;
    let sweep = if options.each { Sweep::one_at_a_time } else { Sweep::new };
    let sweep = &sweep(&options.defines).map_err(Stop::usage)?;
    let tree = options.sources.load(&challenge)??;
    let incumbent = match options.beside {
        Some(id) => Some(context.any_client()?.sources(Some(id))?),
        None => context.incumbent(&challenge)?,
    };
    let trial = Trial {
        tree: &tree,
        incumbent: incumbent.as_ref().map(|sources| (sources.id, &sources.tree)),
        data: &options.data.data(),
        prefixes: &options.bytes,
        sweep,
        compress_only: options.compress_only,
    };
    let mut report = challenge.trial(&trial, &context.ui.progress)?;
    for look in &mut report.looks {
        let failure = look.failure.zip(look.detail.take()).map(|(kind, detail)| Failure::new(kind, detail));
        look.detail =
            failure.map(|failure| options.sources.with_real_paths(&challenge, failure).detail().into());
    }
    context.ui.answer(&report, crate::ui::trial::describe);
    Ok(if report.looks.iter().all(|look| look.failure.is_none()) { Exit::Good } else { Exit::Bad })
}
