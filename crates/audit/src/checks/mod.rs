//! The checks that run the codecs.

mod changed;
mod determinism;
mod ladder;
mod pair;
mod private;
mod samples;
mod scale;
mod sets;
mod tails;
mod unrelated;

use arh_contract::{Failure, HostError, separate};
use arh_engine::Built;
use arh_harness::in_parallel;

use crate::bench::Bench;
use crate::files::SetKind;
use crate::report::{Check, Part};
use pair::Pair;
use sets::Set;

type RunCheck<'a> = dyn Fn() -> Result<Part, Failure> + Sync + 'a;

pub fn run(bench: &Bench, subject: Built) -> Result<Vec<Part>, HostError> {
    let mut parts = Vec::new();
    if let Err(missed) = separate(run_in_time(bench, subject, &mut parts))? {
        parts.push(Part::unfinished("deadline", &missed));
    }
    Ok(parts)
}

/// That check alone.
pub fn run_determinism(bench: &Bench, subject: Built) -> Result<Part, Failure> {
    determinism::check(&Pair::new(bench, subject)?)
}

/// Adds the checks that finish to `parts`. A fault is the missed deadline.
fn run_in_time(bench: &Bench, subject: Built, parts: &mut Vec<Part>) -> Result<(), Failure> {
    let sets = sets::find(bench)?;
    let plan = changed::Plan::new(bench)?;
    let rest = sets.iter().find(|set| set.kind == SetKind::Rest);
    let own_bytes = plan.bytes() + rest.map_or(0, Set::bytes_to_read);
    let is_hidden = |set: &Set| set.is_private() && !bench.audit.show_private;
    let (hidden, shown): (Vec<_>, Vec<_>) = sets.into_iter().partition(is_hidden);
    let pair = &Pair::new(bench, subject)?;

    // The owner's data first, in case time runs out. Then the longest, so that the cores finish together.
    let checks: [&RunCheck; 5] = [
        &|| changed::check(pair, &plan),
        &|| scale::check(pair, own_bytes),
        &|| tails::check(pair),
        &|| unrelated::check(pair, &shown),
        &|| determinism::check(pair),
    ];
    let ended = in_parallel(&checks, |check| separate(check()))?;
    let missed = ended.iter().find_map(|ended| ended.as_ref().err()).cloned();
    parts.extend(ended.into_iter().flatten());
    parts.sort_by_key(Part::check);
    if let Some(missed) = missed {
        return Err(missed.into());
    }

    // Alone and last, so that what a codec does with a private file shows in no other time or error.
    if let Some(unrelated) = parts.iter_mut().find(|part| part.check() == Check::Unrelated) {
        private::check(pair, &hidden, unrelated)?;
    }
    Ok(())
}
