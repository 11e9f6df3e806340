//! The accepted entries that no other beats on both size and time, and what it takes to join them.

use arh_contract::config::Gate;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

use crate::position::EntryId;
use crate::timing::Timing;

/// An entry's place on the two axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Point {
    pub id: EntryId,
    pub score: u64,
    /// CPU time, in millionths of the baseline's.
    pub time_ppm: u64,
}

/// Smallest first, and so slowest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier(Vec<Point>);

impl Frontier {
    /// Smallest first.
    pub fn points(&self) -> &[Point] {
        &self.0
    }

    /// Drops the points that `new` beats. Of two that are equal, the older stays.
    pub(crate) fn add(&mut self, new: Point) {
        let covers = |one: &Point, other: &Point| one.score <= other.score && one.time_ppm <= other.time_ppm;
        if self.0.iter().any(|point| covers(point, &new)) {
            return;
        }
        self.0.retain(|point| !covers(&new, point));
        self.0.insert(self.0.partition_point(|point| point.score < new.score), new);
    }

    /// The smallest point that takes at most this time.
    pub fn no_slower_than(&self, time_ppm: u64) -> Option<Point> {
        self.0.iter().copied().find(|point| point.time_ppm <= time_ppm)
    }
}

/// How a score and its timing stand against the frontier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// It passes against every point.
    Joins,
    /// More samples are needed.
    Unclear,
    /// It is neither smaller than this rival by a step, nor clearly faster.
    BeatenBy(Rival),
}

/// The fastest point that an entry is not smaller than by a step, and the most time that passes against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rival {
    pub point: Point,
    pub max_time_ppm: u64,
}

impl Rival {
    /// An entry that has won before need only be faster at all.
    pub(crate) fn new(point: Point, gate: &Gate, has_won: bool) -> Self {
        let step = if has_won { 1 } else { share_of(gate.time_step, point.time_ppm).max(1) };
        Self { point, max_time_ppm: point.time_ppm.saturating_sub(step) }
    }
}

pub(crate) fn place(timing: &Timing, rival: Option<Rival>, gate: &Gate) -> Placing {
    let Some((low, high)) = timing.bounds() else { return Placing::Unclear };
    match rival {
        Some(rival) if high > rival.max_time_ppm => match low > rival.max_time_ppm || timing.is_exhausted() {
            true => Placing::BeatenBy(rival),
            false => Placing::Unclear,
        },
        // Later entries are held to its time, so that must be known to within half a step.
        _ if 2 * (high - low) > share_of(gate.time_step, high) && !timing.is_exhausted() => Placing::Unclear,
        _ => Placing::Joins,
    }
}

fn share_of(share: Decimal, time_ppm: u64) -> u64 {
    (share * Decimal::from(time_ppm)).ceil().to_u64().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timing::{BASELINE_TIME, Sample};

    /// Takes samples as a job does, each `time` times the next of `noise`.
    fn sampled(time: f64, mut noise: impl FnMut() -> f64) -> (Placing, usize) {
        let gate = Gate::default();
        let rival = Rival::new(Point { id: 0, score: 1, time_ppm: BASELINE_TIME }, &gate, false);
        let mut timing = Timing::default();
        while place(&timing, Some(rival), &gate) == Placing::Unclear {
            timing.samples.push(Sample { entry_us: (1e6 * time * noise()) as u64, baseline_us: 1_000_000 });
        }
        (place(&timing, Some(rival), &gate), timing.samples.len())
    }

    #[test]
    fn a_whole_step_passes_and_a_tie_goes_to_the_older_entry() {
        assert_eq!(sampled(0.9, || 1.0), (Placing::Joins, 5));
        assert!(matches!(sampled(0.901, || 1.0), (Placing::BeatenBy(_), 5)));
        let mut either_side = [0.95, 1.05].into_iter().cycle();
        assert!(matches!(sampled(0.9, || either_side.next().unwrap()), (Placing::BeatenBy(_), 31)));
    }

    #[test]
    fn noise_of_a_fifth_either_way_passes_nothing_that_is_no_faster() {
        let mut state = 1u64;
        let mut noise = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            0.8 + 0.4 * (state >> 40) as f64 / (1 << 24) as f64
        };
        let mut joined = |time| (0..1000).filter(|_| sampled(time, &mut noise).0 == Placing::Joins).count();
        assert_eq!(joined(1.0), 0);
        assert!(joined(0.75) >= 990);
    }
}
