//! Chooses the next setting to measure. It runs nothing.
//!
//! Every setting is the best so far with something changed. A tree-structured Parzen estimator (TPE) moves several
//! constants at once, which finds what no single change can. Between its turns, one constant is narrowed down by
//! halving, which gains sooner from values that are already near their best.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tpe::TpeOptimizer;

/// One turn in so many is the estimator's, and all of them once nothing is left to narrow.
const ESTIMATORS_TURN: usize = 3;
const MOST_MOVED_AT_ONCE: usize = 4;
/// How often a draw may give a setting that is known, before settings are drawn blindly, and before it gives up.
const ESTIMATED_DRAWS: usize = 20;
const BLIND_DRAWS: usize = 10_000;
/// A positive range whose ends are this far apart is searched by ratios and not by differences.
const WIDE_RATIO: i64 = 10;
/// A constant is not narrowed further once so many of its values have changed nothing.
const MOST_TIES: usize = 2;

/// A value for each constant.
pub type Setting = Vec<i64>;

#[derive(Clone)]
pub struct Proposal {
    pub setting: Setting,
    /// The setting that it is a change of.
    pub parent: Setting,
}

pub struct Search {
    axes: Vec<Axis>,
    best: Setting,
    /// Of every setting that was proposed. `None` while it is measured.
    losses: BTreeMap<Setting, Option<f64>>,
    queue: VecDeque<Proposal>,
    turns: usize,
    next_axis: usize,
    random: StdRng,
}

/// One constant.
struct Axis {
    range: RangeInclusive<i64>,
    estimator: TpeOptimizer,
    /// The values that narrowing has tried.
    probed: BTreeSet<i64>,
    ties: usize,
}

impl Search {
    /// `queue` is proposed first.
    pub fn new(
        ranges: &[RangeInclusive<i64>],
        start: Setting,
        loss: f64,
        queue: Vec<Proposal>,
        seed: u64,
    ) -> Self {
        let mut search = Self {
            axes: ranges.iter().zip(&start).map(|(range, value)| Axis::new(range.clone(), *value)).collect(),
            best: start.clone(),
            losses: BTreeMap::new(),
            queue: queue.into(),
            turns: 0,
            next_axis: 0,
            random: StdRng::seed_from_u64(seed),
        };
        search.record(&start, loss);
        search
    }

    /// With its loss.
    pub fn best(&self) -> (&Setting, f64) {
        (&self.best, self.losses[&self.best].expect("the best was measured"))
    }

    /// Never the same setting twice. `None` if none is left.
    pub fn ask(&mut self) -> Option<Proposal> {
        let proposal = self.queued().or_else(|| {
            self.turns += 1;
            let narrowed = if self.turns.is_multiple_of(ESTIMATORS_TURN) { None } else { self.narrowed() };
            let setting = narrowed.or_else(|| self.drawn())?;
            Some(Proposal { setting, parent: self.best.clone() })
        })?;
        self.losses.insert(proposal.setting.clone(), None);
        Some(proposal)
    }

    /// Less is better, and infinity is a failure. Says whether it is the new best.
    pub fn tell(&mut self, Proposal { setting, parent }: Proposal, loss: f64) -> bool {
        self.record(&setting, loss);
        let parents_loss = self.losses.get(&parent).copied().flatten();
        let changed: Vec<usize> = (0..setting.len()).filter(|axis| setting[*axis] != parent[*axis]).collect();
        if let [only] = changed[..] {
            self.axes[only].ties += usize::from(parents_loss == Some(loss));
        }
        // Another core has found a gain meanwhile, and the two may add up.
        if parent != self.best && parents_loss.is_some_and(|before| loss < before) {
            let mut both = self.best.clone();
            changed.iter().for_each(|axis| both[*axis] = setting[*axis]);
            self.queue.push_front(Proposal { setting: both, parent: self.best.clone() });
        }
        let is_best = loss < self.best().1;
        if is_best {
            self.best = setting;
        }
        is_best
    }

    fn record(&mut self, setting: &Setting, loss: f64) {
        self.losses.insert(setting.clone(), Some(loss));
        for (axis, value) in self.axes.iter_mut().zip(setting) {
            axis.estimator
                .tell(axis.position(*value), loss)
                .expect("a position is in range, and a loss is a number");
        }
    }

    fn is_new(&self, setting: &Setting) -> bool {
        !self.losses.contains_key(setting)
    }

    fn queued(&mut self) -> Option<Proposal> {
        self.queue.retain(|proposal| !self.losses.contains_key(&proposal.setting));
        self.queue.pop_front()
    }

    /// The constants take turns. One that is narrowed down has its two neighbours tried again beside each new best.
    fn narrowed(&mut self) -> Option<Setting> {
        for _ in 0..self.axes.len() {
            let index = self.next_axis;
            self.next_axis = (index + 1) % self.axes.len();
            let now = self.best[index];
            let axis = &mut self.axes[index];
            if axis.ties >= MOST_TIES {
                continue;
            }
            let probe = axis.probe_beside(now);
            let range = axis.range.clone();
            let values = probe.into_iter().chain([now + 1, now - 1]).filter(|value| range.contains(value));
            let mut settings =
                values.map(|value| [&self.best[..index], &[value], &self.best[index + 1..]].concat());
            if let Some(setting) = settings.find(|setting| self.is_new(setting)) {
                return Some(setting);
            }
        }
        None
    }

    fn drawn(&mut self) -> Option<Setting> {
        (0..ESTIMATED_DRAWS + BLIND_DRAWS).find_map(|draw| {
            let mut setting = self.best.clone();
            let count = self.axes.len();
            let moves = self.random.random_range(2..=MOST_MOVED_AT_ONCE + draw / ESTIMATED_DRAWS).min(count);
            for index in rand::seq::index::sample(&mut self.random, count, moves) {
                let axis = &mut self.axes[index];
                setting[index] = if draw < ESTIMATED_DRAWS {
                    let position =
                        axis.estimator.ask(&mut self.random).expect("a Parzen estimator cannot fail");
                    axis.value_at(position)
                } else {
                    self.random.random_range(axis.range.clone())
                };
            }
            self.is_new(&setting).then_some(setting)
        })
    }
}

impl Axis {
    fn new(range: RangeInclusive<i64>, start: i64) -> Self {
        let estimator =
            TpeOptimizer::new(tpe::parzen_estimator(), tpe::range(0.0, 1.0).expect("a valid range"));
        Self { range, estimator, probed: [start].into(), ties: 0 }
    }

    /// The middle of the wider gap beside `best`, up to the nearest value that was tried or the range's end.
    fn probe_beside(&mut self, best: i64) -> Option<i64> {
        let below =
            self.probed.range(..best).next_back().map_or(*self.range.start(), |tried| tried + 1)..=best - 1;
        let above =
            best + 1..=self.probed.range(best + 1..).next().map_or(*self.range.end(), |tried| tried - 1);
        let width = |gap: &RangeInclusive<i64>| self.position(*gap.end()) - self.position(*gap.start());
        let gaps = [below, above].into_iter().filter(|gap| !gap.is_empty());
        let gap = gaps.max_by(|one, other| width(one).total_cmp(&width(other)))?;
        let middle = self.value_at(self.position(*gap.start()) + width(&gap) / 2.0);
        self.probed.extend([best, middle]);
        Some(middle)
    }

    fn is_wide(&self) -> bool {
        *self.range.start() > 0 && *self.range.end() >= WIDE_RATIO * self.range.start()
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.is_wide() { value.ln() } else { value }
    }

    /// The range's scaled start and its width. Each value has half a step on either side.
    fn extent(&self) -> (f64, f64) {
        let start = self.scaled(*self.range.start() as f64 - 0.5);
        (start, self.scaled(*self.range.end() as f64 + 0.5) - start)
    }

    /// From 0 to under 1.
    fn position(&self, value: i64) -> f64 {
        let (start, width) = self.extent();
        ((self.scaled(value as f64) - start) / width).clamp(0.0, 1f64.next_down())
    }

    fn value_at(&self, position: f64) -> i64 {
        let (start, width) = self.extent();
        let scaled = start + position * width;
        let value = if self.is_wide() { scaled.exp() } else { scaled };
        (value.round() as i64).clamp(*self.range.start(), *self.range.end())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Measures up to `runs` settings, `cores` at a time. Gives the best, and how many it took.
    fn minimise(
        ranges: &[RangeInclusive<i64>],
        runs: usize,
        cores: usize,
        loss: impl Fn(&[i64]) -> f64,
    ) -> (Setting, usize) {
        let start: Setting = ranges.iter().map(|range| *range.start()).collect();
        let mut search = Search::new(ranges, start.clone(), loss(&start), Vec::new(), 1);
        let mut seen = BTreeSet::from([start]);
        for _ in 0..runs / cores {
            for proposal in (0..cores).filter_map(|_| search.ask()).collect::<Vec<_>>() {
                assert!(ranges.iter().zip(&proposal.setting).all(|(range, value)| range.contains(value)));
                assert!(seen.insert(proposal.setting.clone()));
                let loss = loss(&proposal.setting);
                search.tell(proposal, loss);
            }
        }
        (search.best().0.clone(), seen.len())
    }

    #[test]
    fn it_finds_a_gain_that_takes_two_changes_at_once() {
        let loss = |setting: &[i64]| match (setting[0] > 1, setting[1] > 1) {
            (true, true) => 0.0,
            (false, false) => 1.0,
            _ => f64::INFINITY,
        };
        assert_eq!(loss(&minimise(&vec![0..=4; 6], 150, 1, loss).0), 0.0);
    }

    #[test]
    fn a_small_space_is_covered_and_then_left() {
        assert_eq!(minimise(&[1..=3, -2..=2], 20, 2, |_| 1.0), (vec![1, -2], 15));
    }

    proptest! {
        #![proptest_config(arh_testkit::seeded(6))]

        #[test]
        fn six_constants_reach_the_best_of_their_grid_in_a_hundredth_of_its_runs(
            best in proptest::collection::vec(1..=5i64, 6),
            cores in 1..=4usize,
        ) {
            let loss = |setting: &[i64]| {
                let misses: Vec<i64> = setting.iter().zip(&best).map(|(value, best)| value - best).collect();
                let coupled: i64 = misses.windows(2).map(|pair| pair[0] * pair[1]).sum();
                (2 * misses.iter().map(|miss| miss * miss).sum::<i64>() + coupled) as f64
            };
            prop_assert_eq!(&minimise(&vec![1..=5; 6], 156, cores, loss).0, &best);
        }
    }
}
