//! Running a codec on data that its author may not see, so that only the answers get out.
//!
//! A codec could spell out a file in how long it runs, or in whether the host is blamed: an error is public, and
//! earns another run. So once a codec has seen hidden data, an error counts as failing, and the time is rounded.

use std::time::{Duration, Instant};

use arh_contract::{Failure, HostError, Watch};

const SHORTEST_TIME: Duration = Duration::from_secs(1);
const CANCEL_CHECK: Duration = Duration::from_millis(100);
/// So that a passing trouble of the host seldom counts against a codec.
const TRIES: usize = 2;

/// Gives `work`'s answer for each set, or `None` for a failure of any kind. The only error is being cancelled.
///
/// Open the sets first, while an error still says nothing of them. `work` must not report progress, use the cache of
/// runs, or spend time that later work would have had.
pub fn run_hidden<S, T>(
    sets: &[S],
    time_left: Duration,
    watch: &dyn Watch,
    work: impl Fn(&S) -> Result<T, Failure>,
) -> Result<Vec<Option<T>>, HostError> {
    if sets.is_empty() {
        return Ok(Vec::new());
    }
    let started = Instant::now();
    let answers = sets.iter().map(|set| without_errors(|| work(set))).collect();
    wait_until(started + round_up(started.elapsed(), time_left), watch)?;
    Ok(answers)
}

/// Passes on cancellation, but no progress, which would tell the files' sizes and the codec's times.
pub struct Silent<'a>(pub &'a dyn Watch);

impl Watch for Silent<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

fn without_errors<T>(work: impl Fn() -> Result<T, Failure>) -> Option<T> {
    for _ in 0..TRIES {
        match work() {
            Ok(answer) => return Some(answer),
            Err(Failure::Host(_)) => continue,
            Err(Failure::Fault(_)) => break,
        }
    }
    None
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
