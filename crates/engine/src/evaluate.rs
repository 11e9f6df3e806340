//! The engine's two entry points.

use arh_contract::{HostError, Watch};

use crate::cache::CacheEntry;
use crate::challenge::{Challenge, Data};
use crate::evaluation::{Evaluation, Scored};
use crate::job::{Input, Job, Subject};
use crate::run::measure;

/// Blocks. The codec's own fault is part of the evaluation.
pub fn evaluate(job: &Job, watch: &dyn Watch) -> Result<Evaluation, HostError> {
    let entry = CacheEntry::of(job)?;
    if let Some(known) = entry.as_ref().and_then(CacheEntry::recall) {
        return Ok(known);
    }
    let evaluation = measure(job, watch).map_err(|unfinished| unfinished.error)?;
    if let Some(entry) = entry {
        entry.remember(&evaluation);
    }
    Ok(evaluation)
}

/// The official job, for a caller that writes a result.json even when the host is at fault.
pub fn score(challenge: &Challenge, subject: Subject, data: &Data, watch: &dyn Watch) -> Scored {
    match measure(&Job::official(challenge, subject, Input::Named(data)), watch) {
        Ok(Evaluation { result, files, .. }) => {
            Scored { result: result.expect("an official job skips nothing"), files }
        }
        Err(unfinished) => Scored { result: *unfinished.result, files: None },
    }
}
