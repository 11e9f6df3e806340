use std::path::PathBuf;

use arh_contract::{Failure, Outcome, RunResult, separate};
use arh_engine::{Scored, Subject, score};
use arh_grader::{ResultFolder, WorkerClient};

use crate::context::{Context, DataOptions, SourceOptions};
use crate::docker;
use crate::exit::{Exit, Stop};
use crate::ui::result::describe;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sources: SourceOptions,
    #[command(flatten)]
    data: DataOptions,
    /// Keep result.json, items.json, `archive` and `decompress` here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Grade a running arh-worker
    #[arg(long, value_name = "URL", conflicts_with = "src")]
    worker: Option<WorkerClient>,
    /// Build and score in two containers, through docker compose
    #[arg(long, conflicts_with = "worker")]
    docker: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let watch = &context.ui.progress;
    let challenge = if options.worker.is_some() {
        context.challenge_or_default()
    } else {
        context.challenge_for(&options.sources)
    }?;
    let data = options.data.data(&challenge, context);
    let out = options.out.as_deref().map(ResultFolder::clear_with_files).transpose()?;

    let Scored { mut result, files } = match &options.worker {
        Some(worker) => score(&challenge, Subject::Worker(worker), &data, watch),
        None => {
            let tree = separate(options.sources.load(&challenge)?)?;
            if options.docker {
                docker::Run { challenge: &challenge, with_files: out.is_some(), ui: &context.ui }
                    .score(tree.as_ref(), &data)
            } else {
                score(&challenge, tree.as_ref().map_or_else(Subject::Refused, Subject::Sources), &data, watch)
            }
        }
    };
    if let Some(failure) = result.failure() {
        result.fail(&options.sources.with_real_paths(&challenge, failure));
    }
    if let Some(out) = out {
        let kept = files.map_or(Ok(()), |files| out.keep(&files.archive, &files.decompressor));
        if let Err(failure) = kept.and_then(|()| out.write(&result)) {
            // The run may have taken an hour, so its figures are still shown.
            if result.outcome == Outcome::Valid {
                context.ui.note(&describe(&result));
            }
            result.fail(&failure.into());
        }
    }
    Ok(report(&result, context))
}

/// An error is no answer, so without --json it goes to stderr.
pub fn report(result: &RunResult, context: &Context) -> Exit {
    match result.failure() {
        Some(Failure::Host(error)) if !context.ui.json => context.ui.note(&error.to_string()),
        _ => context.ui.answer(result, describe),
    }
    result.outcome.into()
}
