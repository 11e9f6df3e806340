use arh_client::{TrialError, TrialRequest};
use arh_contract::Failure;

use super::build::warnings_with_real_paths;
use crate::context::{ChangeOptions, Context, DataOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    change: ChangeOptions,
    #[command(flatten)]
    data: DataOptions,
    /// The prefixes' lengths, or about how much of a folder to take [default: 100k,1M,3M; or all of a small corpus, last]
    #[arg(long, value_name = "N,N…", value_delimiter = ',', value_parser = crate::units::byte_count)]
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
    /// Build with checks that stop a program at its first undefined behaviour, and name the line
    #[arg(long)]
    check: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let sources = &options.change.sources;
    let (challenge, history) = context.for_change(&options.change, options.beside)?;
    let request = TrialRequest {
        change: options.change.load(&challenge)?,
        beside: options.beside,
        data: options.data.data(&challenge, context),
        prefixes: options.bytes,
        defines: options.defines,
        each: options.each,
        compress_only: options.compress_only,
        check: options.check,
    };
    let remarks = |remark: &str| context.ui.note(remark);
    let mut report = request.run(&challenge, history.as_deref(), &context.ui.progress, &remarks)?;
    for look in &mut report.looks {
        look.warnings = warnings_with_real_paths(sources, &challenge, &look.warnings);
        for frame in look.crash.iter_mut().flat_map(|crash| &mut crash.frames) {
            frame.file = warnings_with_real_paths(sources, &challenge, &frame.file).trim_end().into();
        }
        let failure = look.failure.zip(look.detail.take()).map(|(kind, detail)| Failure::new(kind, detail));
        look.detail = failure.map(|failure| sources.with_real_paths(&challenge, failure).detail().into());
    }
    context.ui.answer(&report, crate::ui::trial::describe);
    Ok(if report.looks.iter().all(|look| look.failure.is_none()) { Exit::Good } else { Exit::Bad })
}

impl From<TrialError> for Stop {
    fn from(error: TrialError) -> Self {
        match error {
            TrialError::Refused(message) => Self { status: Exit::Bad, message },
            TrialError::Request(error) => error.into(),
        }
    }
}
