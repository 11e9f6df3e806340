//! What a gain is worth. docs/contest.md gives the same rule in words.
//!
//! Each set of points has one value, and a gain's credit is the rise in that value. So the same gain in thinner
//! slices adds up to the same credit. Only ratios to the baseline enter, so no unit does.

use crate::frontier::{Frontier, Point};
use crate::timing::time_ratio;

/// A size above the baseline's loses its worth as this power, and so never all of it.
const FALL: i32 = 4;

/// The points of one round so far. Where time does not count, every time is 0.
pub struct Credits {
    baseline_score: f64,
    frontier: Frontier,
}

impl Credits {
    pub fn new(baseline: Point) -> Self {
        let mut credits =
            Self { baseline_score: baseline.score.max(1) as f64, frontier: Frontier::default() };
        credits.frontier.add(baseline);
        credits
    }

    /// Adds a point, and gives its credit.
    pub fn add(&mut self, point: Point) -> f64 {
        let before = self.value();
        self.frontier.add(point);
        (self.value() - before).max(0.0)
    }

    /// The mean, over all budgets of time, of what the smallest point within the budget is worth.
    fn value(&self) -> f64 {
        let mut value = 0.0;
        let mut counted = 0.0;
        for point in self.frontier.points() {
            let share = share_of_budgets_met(point.time_ppm);
            value += (share - counted) * self.worth(point.score);
            counted = share;
        }
        100.0 * value
    }

    /// Below the baseline, each percent is worth the same. The two branches meet with one slope.
    fn worth(&self, score: u64) -> f64 {
        let factor = self.baseline_score / score.max(1) as f64;
        if factor >= 1.0 { 1.0 / f64::from(FALL) + factor.ln() } else { factor.powi(FALL) / f64::from(FALL) }
    }
}

/// A half at the baseline's time, two thirds at a quarter of it, and a third at four times it.
fn share_of_budgets_met(time_ppm: u64) -> f64 {
    1.0 / (1.0 + time_ratio(time_ppm).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timing::BASELINE_TIME;

    fn credits(baseline_score: u64, baseline_time: u64, points: &[(u64, u64)]) -> Vec<f64> {
        let mut credits = Credits::new(Point { id: 0, score: baseline_score, time_ppm: baseline_time });
        points.iter().map(|&(score, time_ppm)| credits.add(Point { id: 1, score, time_ppm })).collect()
    }

    #[test]
    fn the_manuals_examples() {
        let rounded = |time, point| format!("{:.2}", credits(1000, time, &[point])[0]);
        assert_eq!(rounded(0, (990, 0)), "1.01");
        assert_eq!(rounded(BASELINE_TIME, (950, 4_000_000)), "1.71");
        assert_eq!(rounded(BASELINE_TIME, (1100, 250_000)), "2.85");
    }

    #[test]
    fn units_change_nothing_and_thinner_slices_earn_no_more() {
        let whole = credits(1000, BASELINE_TIME, &[(1200, 100_000), (800, 500_000)]);
        assert_eq!(whole, credits(8000, BASELINE_TIME, &[(9600, 100_000), (6400, 500_000)]));
        let slices = [(1200, 100_000), (1100, 700_000), (950, 3_000_000), (800, 900_000), (800, 500_000)];
        let sliced = credits(1000, BASELINE_TIME, &slices);
        assert!(sliced.iter().all(|credit| *credit > 0.0));
        assert!((sliced[1..].iter().sum::<f64>() - whole[1]).abs() < 1e-9);
    }
}
