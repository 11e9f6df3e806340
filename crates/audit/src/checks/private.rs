//! The private sets, for a reader who may learn only whether each passed.

use arh_contract::{Failure, HostError};
use arh_engine::hidden::run_hidden;

use super::pair::Pair;
use super::samples::{self, Inputs};
use super::sets::Set;
use crate::files::SetKind;
use crate::report::Part;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Pass,
    /// Only where the codec beside it fails too.
    InheritedFail,
    Fail,
}

/// Adds a row for each set to `part`.
pub fn check(pair: &Pair, sets: &[Set], part: &mut Part) -> Result<(), HostError> {
    let read = sets.iter().map(samples::read).collect::<Result<Vec<_>, _>>()?;
    let time_left = pair.bench.deadline.time_left();
    let verdicts = run_hidden(&read, time_left, pair.bench, |inputs| judge(pair, inputs))?;
    for (inputs, verdict) in read.iter().zip(verdicts) {
        let set = inputs.set;
        let verdict = verdict.unwrap_or(Verdict::Fail);
        let result = if verdict == Verdict::Pass { "pass" } else { "fail" };
        part.row(&[&set.label(), &result, &"-", &"-", &inputs.share_read(), &"-", &"-", &"-"]);
        if verdict != Verdict::Pass {
            part.find(set.key(), verdict == Verdict::Fail, failure(set));
        }
    }
    Ok(())
}

fn judge(pair: &Pair, inputs: &Inputs) -> Result<Verdict, Failure> {
    let samples = samples::measure(pair, inputs)?;
    let flaws = samples.iter().filter_map(|sample| sample.flaw(inputs.set.max_harm_percent));
    let verdicts = flaws.map(|flaw| if flaw.new { Verdict::Fail } else { Verdict::InheritedFail });
    Ok(verdicts.max().unwrap_or(Verdict::Pass))
}

fn failure(set: &Set) -> String {
    let subject = match set.kind {
        SetKind::Rest => "a private piece of the file that the corpus was cut from".into(),
        _ => format!("a file of the private set `{}`", set.category),
    };
    let grows = if set.max_harm_percent.is_some() { ", grows too much" } else { "" };
    format!("{subject} fails its round trip{grows} or could not be run")
}
