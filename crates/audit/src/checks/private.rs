//! The private sets, for a reader who may learn only whether each passed.
//!
//! A codec could spell out a file in how long it runs, or in whether the host is blamed: an error is public, and
//! earns another run. So once a codec has seen a private file, an error counts as failing, and the time is rounded.

use std::time::{Duration, Instant};

use arh_contract::{Failure, HostError, Watch};
use arh_grader::Corpus;

use super::pair::Pair;
use super::samples;
use super::sets::Set;
use crate::report::Part;

const SHORTEST_TIME: Duration = Duration::from_secs(1);
const CANCEL_CHECK: Duration = Duration::from_millis(100);
/// So that a passing trouble of the host seldom holds an entry.
const TRIES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Pass,
    /// Only where the codec beside it fails too.
    InheritedFail,
    Fail,
}

/// Adds a row for each set to `part`.
pub fn check(pair: &Pair, sets: &[Set], part: &mut Part) -> Result<(), HostError> {
    if sets.is_empty() {
        return Ok(());
    }
    // The owner's mistakes show now, while an error says nothing of the files.
    let inputs = sets.iter().map(samples::read).collect::<Result<Vec<_>, _>>()?;
    let time_left = pair.bench.deadline.time_left();
    let started = Instant::now();
    for (set, inputs) in sets.iter().zip(&inputs) {
        let verdict = judge(pair, set, inputs);
        let result = if verdict == Verdict::Pass { "pass" } else { "fail" };
        part.row(&[&set.label(), &result, &"-", &"-", &"-", &"-", &"-"]);
        if verdict != Verdict::Pass {
            let message = format!(
                "a file of the private set `{}` fails its round trip, grows too much or could not be run",
                set.category
            );
            part.find(set.key(), verdict == Verdict::Fail, message);
        }
    }
    wait_until(started + round_up(started.elapsed(), time_left), pair.bench)
}

fn judge(pair: &Pair, set: &Set, inputs: &[(&str, Corpus)]) -> Verdict {
    let max_harm_percent = pair.bench.audit.challenge.config.audit.max_harm_percent;
    for _ in 0..TRIES {
        let samples = match samples::measure(pair, set, inputs) {
            Ok(samples) => samples,
            Err(Failure::Host(_)) => continue,
            Err(Failure::Fault(_)) => break,
        };
        let flaws = samples.iter().filter_map(|sample| sample.flaw(max_harm_percent));
        let verdicts = flaws.map(|flaw| if flaw.new { Verdict::Fail } else { Verdict::InheritedFail });
        return verdicts.max().unwrap_or(Verdict::Pass);
    }
    Verdict::Fail
}

/// To a power of four seconds, or to the deadline if that is sooner. Only a busy host leads past the deadline.
fn round_up(time: Duration, time_left: Duration) -> Duration {
    let mut rounded = SHORTEST_TIME;
    while rounded < time {
        rounded *= 4;
    }
    if time <= time_left { rounded.min(time_left) } else { rounded }
}

fn wait_until(end: Instant, watch: &dyn Watch) -> Result<(), HostError> {
    while !watch.cancelled() {
        let Some(left) = end.checked_duration_since(Instant::now()) else { return Ok(()) };
        std::thread::sleep(left.min(CANCEL_CHECK));
    }
    Err(HostError::cancelled())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn any_time_within_the_deadline_is_rounded_up_to_one_of_a_few() {
        let rounded_s = |left_s: u64| {
            let times = (0..=10 * left_s).map(|tenths| Duration::from_millis(100 * tenths));
            let round = |time| {
                let rounded = round_up(time, Duration::from_secs(left_s));
                assert!(rounded >= time);
                rounded.as_secs()
            };
            Vec::from_iter(times.map(round).collect::<BTreeSet<_>>())
        };
        assert_eq!(rounded_s(30), [1, 4, 16, 30]);
        assert_eq!(rounded_s(9000), [1, 4, 16, 64, 256, 1024, 4096, 9000]);
    }
}
