//! The gate's run on the held-out files. Of all that the codec does there, only the verdict gets out.

use std::cell::RefCell;

use arh_contract::{Failure, HostError, HostErrorKind, RunResult, Stage, Watch};
use arh_engine::hidden::{Silent, run_hidden};
use arh_engine::{Built, Challenge, Data, Floors, Input, Job, Subject, evaluate};
use arh_grader::Dataset;

/// Gives the result with its real cause of failure, which is for the owner alone. The archives are not kept.
pub fn run(
    challenge: &Challenge,
    built: &Built,
    floors: Floors,
    watch: &dyn Watch,
) -> Result<Result<RunResult, Failure>, HostError> {
    on_files(challenge, watch, |files, watch| {
        let job = Job { floors, ..Job::official(challenge, Subject::Built(built), Input::Set(files)) };
        let evaluation = evaluate(&job, watch)?;
        Ok(evaluation.result.expect("an official job skips nothing"))
    })
}

/// Does `work` with the held-out files. The outer error never depends on what the codec did, and names no file.
pub fn on_files<T>(
    challenge: &Challenge,
    watch: &dyn Watch,
    work: impl Fn(&Dataset, &dyn Watch) -> Result<T, Failure>,
) -> Result<Result<T, Failure>, HostError> {
    watch.progress(Stage::HeldOut, None);
    let files = challenge.dataset(&Data::HeldOut, watch).map_err(|_| unusable())?;
    let last_failure = RefCell::new(None);
    let answers = run_hidden(&[&files], arh_audit::job_deadline(&challenge.config.limits), watch, |files| {
        work(files, &Silent(watch)).inspect_err(|failure| drop(last_failure.replace(Some(failure.clone()))))
    })?;
    // No codec can change them, so this is the owner's doing.
    files.check_unchanged().map_err(|_| unusable())?;
    let answer = answers.into_iter().flatten().next();
    Ok(answer.ok_or_else(|| last_failure.take().expect("only a failure gives no answer")))
}

fn unusable() -> HostError {
    let detail = "the held-out files are missing or have changed; `arh doctor` tells the owner more";
    HostError::of_kind(HostErrorKind::InvalidSet, detail)
}
