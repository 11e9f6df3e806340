//! An entry's CPU time as a ratio to the baseline's, from runs of the two in turns.
//!
//! The samples are stored, and all that follows from them is whole numbers, so playing the gate again is exact.

use serde::{Deserialize, Serialize};

use crate::position::EntryId;

/// The baseline's own time. Times are in millionths of it.
pub const BASELINE_TIME: u64 = 1_000_000;
/// With fewer, even all samples on one side of a limit could well be chance.
const MIN_SAMPLES: usize = 5;
const MAX_SAMPLES: usize = 31;
/// Past the first few, no sample is begun once the programs have had this long.
const BUDGET_MS: u64 = 600_000;
/// The true median is beyond a bound at most once in this many times.
const ODDS: u64 = 32;

/// A time as a multiple of the baseline's.
pub fn time_ratio(time_ppm: u64) -> f64 {
    time_ppm as f64 / BASELINE_TIME as f64
}

/// The CPU time of one run of each, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Sample {
    pub entry_us: u64,
    pub baseline_us: u64,
}

/// All the samples of one entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// The entry that it ran in turns with.
    pub baseline: EntryId,
    pub samples: Vec<Sample>,
    /// How long the programs worked or slept for them.
    pub spent_ms: u64,
}

impl Timing {
    /// The median. `None` until there are enough samples.
    pub fn time(&self) -> Option<u64> {
        let ratios = self.ratios()?;
        Some(ratios[ratios.len() / 2])
    }

    /// Where the true median lies, by the sign test, which assumes nothing about the noise.
    pub(crate) fn bounds(&self) -> Option<(u64, u64)> {
        let ratios = self.ratios()?;
        let left_out = outliers(ratios.len().min(MAX_SAMPLES));
        Some((ratios[left_out], ratios[ratios.len() - 1 - left_out]))
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.samples.len() >= MAX_SAMPLES || self.spent_ms >= BUDGET_MS
    }

    fn ratios(&self) -> Option<Vec<u64>> {
        let ratio = |sample: &Sample| (sample.entry_us * BASELINE_TIME / sample.baseline_us.max(1)).max(1);
        let mut ratios: Vec<u64> = self.samples.iter().map(ratio).collect();
        ratios.sort_unstable();
        (ratios.len() >= MIN_SAMPLES).then_some(ratios)
    }
}

/// The most samples at one end that a bound can ignore: so few heads in `count` tosses are rare.
fn outliers(count: usize) -> usize {
    let mut ways = 1;
    let mut ways_so_far = 1;
    for heads in 1..count {
        ways = ways * (count - heads + 1) as u64 / heads as u64;
        ways_so_far += ways;
        if ways_so_far * ODDS > 1 << count {
            return heads - 1;
        }
    }
    0
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bounds_are_those_of_the_binomial_table() {
        assert_eq!([5, 8, 9, 12, 20, 31].map(super::outliers), [0, 0, 1, 2, 5, 9]);
    }
}
