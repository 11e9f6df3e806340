//! The gate's run on the held-out files. Of all that the codec does there, only the verdict gets out.

use std::cell::RefCell;

use arh_contract::{Failure, HostError, HostErrorKind, RunResult, Stage, Watch};
use arh_engine::hidden::{Silent, run_hidden};
use arh_engine::{Built, Challenge, Data, Floors, Input, Job, Subject, evaluate};

/// Gives the result with its real cause of failure, which is for the owner alone. The archives are not kept.
///
/// An error never depends on what the codec did, and names no file.
pub fn run(
    challenge: &Challenge,
    built: &Built,
    floors: Floors,
    watch: &dyn Watch,
) -> Result<Result<RunResult, Failure>, HostError> {
    watch.progress(Stage::HeldOut, None);
    let files = challenge.dataset(&Data::HeldOut, watch).map_err(|_| unusable())?;
    let job = Job { floors, ..Job::official(challenge, Subject::Built(built), Input::Set(&files)) };
    let last_error = RefCell::new(None);
    let answers = run_hidden(&[job], arh_audit::job_deadline(&job.limits), watch, |job| {
        let evaluation = evaluate(job, &Silent(watch))
            .inspect_err(|error| drop(last_error.replace(Some(error.clone()))))?;
        Ok(evaluation.result.expect("an official job skips nothing"))
    })?;
    // No codec can change them, so this is the owner's doing.
    files.check_unchanged().map_err(|_| unusable())?;
    let result = answers.into_iter().flatten().next();
    Ok(result.ok_or_else(|| last_error.take().expect("only an error gives no answer").into()))
}

fn unusable() -> HostError {
    let detail = "the held-out files are missing or have changed; `arh doctor` tells the owner more";
    HostError::of_kind(HostErrorKind::InvalidSet, detail)
}
