//! A pass's speed, and the verdict of its floor.
//!
//! Noise only makes a program slower. So one fast pass proves a speed, and one slow pass proves nothing.

use std::sync::OnceLock;

use arh_contract::speed::{self, Floor, figure};
use arh_contract::{Failure, FaultKind, HostError, HostErrorKind, Side};
use arh_sandbox::{Attempt, launch_cpu_s};

use crate::pass::Pass;

const MAX_RERUNS: usize = 5;
/// A busy host does not explain a speed under this share of the floor.
const NEAR_SHARE: f64 = 0.5;
/// Under this, one stall can halve a speed, and another pass costs little.
const SHORT_PASS_S: f64 = 0.25;
/// A pass that waited for more than this share of its CPU time ran on a busy host.
const BUSY_SHARE: f64 = 0.25;
const LEAST_LAUNCHES: usize = 5;
const MOST_LAUNCHES: usize = 25;

/// What a run on the challenge's own files makes of its floors. Other data has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floors {
    /// A side must reach its floor.
    Judged,
    /// These programs have reached them before, so a near miss is noise.
    Proven,
    /// The run is for something else than a verdict.
    Ignored,
}

/// A pass and its speed. A pass that failed has none, unless it failed by its speed.
pub(crate) struct Timed<T> {
    pub attempt: Attempt<T>,
    pub mb_s: Option<f64>,
}

/// What the passes of one side have shown.
#[derive(Clone, Copy, Default)]
struct Evidence {
    best_mb_s: f64,
    passes: usize,
    busy_passes: usize,
    cpu_s: f64,
}

#[derive(Debug, PartialEq)]
enum Verdict {
    FastEnough,
    RunAgain,
    TooSlow,
    HostBusy,
}

impl Evidence {
    fn add(&mut self, mb_s: f64, cpu_s: f64, waited_s: f64) {
        self.best_mb_s = self.best_mb_s.max(mb_s);
        self.passes += 1;
        self.busy_passes += usize::from(waited_s > BUSY_SHARE * cpu_s);
        self.cpu_s = cpu_s;
    }

    fn verdict(self, floor_mb_s: f64, floors: Floors) -> Verdict {
        let is_near = self.best_mb_s >= NEAR_SHARE * floor_mb_s;
        let is_proven = floors == Floors::Proven;
        let was_busy = self.busy_passes > 0;
        let may_be_noise = is_near || is_proven || was_busy || self.passes == 1 || self.cpu_s < SHORT_PASS_S;
        if self.best_mb_s >= floor_mb_s || (is_near && is_proven) {
            Verdict::FastEnough
        } else if self.passes <= MAX_RERUNS && may_be_noise {
            Verdict::RunAgain
        } else if is_near && was_busy {
            Verdict::HostBusy
        } else {
            Verdict::TooSlow
        }
    }
}

impl Pass<'_> {
    /// Calls `run` until the floor is decided. The product is that of the last pass, so a fast pass counts only
    /// with what it made.
    pub fn timed<T>(mut self, floors: Floors, run: impl Fn(&Pass) -> Attempt<T>) -> Timed<T> {
        let floor = self.limits.floor(self.side);
        let Some(floor_mb_s) = floor.mb_s().filter(|_| floors != Floors::Ignored && self.dataset.size() > 0)
        else {
            let attempt = run(&self);
            let launch_s = if attempt.result.is_ok() { self.usual_launch_s() } else { None };
            return Timed { mb_s: launch_s.and_then(|launch_s| self.speed(&attempt, launch_s)), attempt };
        };
        let mut evidence = Evidence::default();
        loop {
            let mut timed = self
                .between_launches(&run)
                .unwrap_or_else(|error| Timed { attempt: Attempt::failed(error.into()), mb_s: None });
            let Some((mb_s, usage)) = timed.mb_s.zip(timed.attempt.usage) else { return timed };
            evidence.add(mb_s, usage.cpu_s, timed.attempt.waited.as_secs_f64());
            match evidence.verdict(floor_mb_s, floors) {
                Verdict::FastEnough => return timed,
                // Items that run side by side slow one another.
                Verdict::RunAgain => self.threads = 1,
                verdict => {
                    timed.attempt.result = Err(self.failure(&verdict, evidence, floor));
                    return Timed { mb_s: Some(evidence.best_mb_s), ..timed };
                }
            }
        }
    }

    /// A launch costs more while the host is busy. The lesser of its costs before and after flatters no codec.
    fn between_launches<T>(&self, run: impl Fn(&Pass) -> Attempt<T>) -> Result<Timed<T>, HostError> {
        let launches = self.dataset.items().len().clamp(LEAST_LAUNCHES, MOST_LAUNCHES);
        let before_s = launch_cpu_s(&self.limits, launches)?;
        let attempt = run(self);
        if attempt.result.is_err() {
            return Ok(Timed { attempt, mb_s: None });
        }
        let launch_s = before_s.min(launch_cpu_s(&self.limits, launches)?);
        Ok(Timed { mb_s: self.speed(&attempt, launch_s), attempt })
    }

    /// For a speed that is only shown. An audit makes thousands of short runs, so it is measured once.
    fn usual_launch_s(&self) -> Option<f64> {
        static LAUNCH_S: OnceLock<Option<f64>> = OnceLock::new();
        *LAUNCH_S.get_or_init(|| launch_cpu_s(&self.limits, LEAST_LAUNCHES).ok())
    }

    fn speed<T>(&self, attempt: &Attempt<T>, launch_s: f64) -> Option<f64> {
        let launches_s = launch_s * self.dataset.items().len() as f64;
        Some(speed::mb_s(self.dataset.size(), attempt.usage?.cpu_s, launches_s))
    }

    fn failure(&self, verdict: &Verdict, evidence: Evidence, floor: Floor) -> Failure {
        let Evidence { best_mb_s, passes, busy_passes, .. } = evidence;
        let side = self.side;
        let measurable = speed::highest_measurable(self.dataset.size(), self.dataset.items().len());
        if best_mb_s > measurable {
            let detail = format!(
                "these files are too small to measure a speed over {} MB/s; lower min_{side}_mb_s",
                figure(measurable)
            );
            return HostError::of_kind(HostErrorKind::InvalidSet, detail).into();
        }
        let runs = if passes > 1 { format!(" in the best of {passes} runs") } else { String::new() };
        let miss = format!("{side} ran at {} MB/s{runs}, and its floor is {floor}", figure(best_mb_s));
        if *verdict == Verdict::HostBusy {
            return Failure::host(format!(
                "the host is too busy to judge a speed: {miss}, but {busy_passes} of them were kept waiting for a \
                 core; run fewer things at once"
            ));
        }
        let kind = if side == Side::Compress { FaultKind::CompressSlow } else { FaultKind::DecompressSlow };
        Failure::new(kind, miss)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict at a floor of 100 on passes at these speeds, the last repeated, and how many it took.
    fn judge(speeds: &[f64], cpu_s: f64, waited_s: f64, floors: Floors) -> (Verdict, usize) {
        let mut evidence = Evidence::default();
        loop {
            evidence.add(speeds[evidence.passes.min(speeds.len() - 1)], cpu_s, waited_s);
            match evidence.verdict(100.0, floors) {
                Verdict::RunAgain => {}
                verdict => return (verdict, evidence.passes),
            }
        }
    }

    #[test]
    fn one_fast_pass_is_enough_even_on_a_busy_host() {
        assert_eq!(judge(&[100.0], 1.0, 9.0, Floors::Judged), (Verdict::FastEnough, 1));
        let late = [90.0, 40.0, 90.0, 90.0, 90.0, 101.0];
        assert_eq!(judge(&late, 1.0, 9.0, Floors::Judged), (Verdict::FastEnough, 6));
    }

    #[test]
    fn a_near_miss_is_a_verdict_only_on_a_quiet_host() {
        assert_eq!(judge(&[99.0], 1.0, 0.1, Floors::Judged), (Verdict::TooSlow, 6));
        assert_eq!(judge(&[99.0], 1.0, 0.5, Floors::Judged), (Verdict::HostBusy, 6));
    }

    #[test]
    fn one_slow_pass_proves_nothing() {
        assert_eq!(judge(&[10.0, 100.0], 1.0, 0.0, Floors::Judged), (Verdict::FastEnough, 2));
        assert_eq!(judge(&[49.0], 1.0, 0.0, Floors::Judged), (Verdict::TooSlow, 2));
        assert_eq!(judge(&[49.0], 1.0, 9.0, Floors::Judged), (Verdict::TooSlow, 6));
        assert_eq!(judge(&[49.0], 0.01, 0.0, Floors::Judged), (Verdict::TooSlow, 6));
    }

    #[test]
    fn a_proven_speed_survives_a_near_miss_and_no_more() {
        assert_eq!(judge(&[60.0], 1.0, 0.0, Floors::Proven), (Verdict::FastEnough, 1));
        assert_eq!(judge(&[40.0], 1.0, 0.0, Floors::Proven), (Verdict::TooSlow, 6));
        assert_eq!(judge(&[40.0, 60.0], 1.0, 0.0, Floors::Proven), (Verdict::FastEnough, 2));
    }
}
