//! How fast a setting must be: over the challenge's floors, and well within its cap on CPU time.

use arh_contract::Side;
use arh_contract::config::Limits;
use arh_contract::speed::SAFE_MARGIN_PERCENT;
use arh_engine::Evaluation;

/// Two runs of one program may differ by this much.
const NOISE: f64 = 0.1;

/// In MB/s, of the compressor and of the decompressor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Speeds([f64; 2]);

impl Speeds {
    /// Of a round trip. A speed that could not be measured bars nothing.
    pub fn of(evaluation: &Evaluation) -> Self {
        let figures = &evaluation.figures;
        Self([figures.compress_mb_s, figures.decompress_mb_s].map(|mb_s| mb_s.unwrap_or(f64::MAX)))
    }

    /// The floors, with a margin for a busier host, and half of the cap. Margins that the sources lack at the `start`
    /// are not asked of any setting.
    pub fn needed(limits: &Limits, corpus_bytes: u64, start: Self) -> Self {
        let floors =
            Self([Side::Compress, Side::Decompress].map(|side| limits.floor(side).mb_s().unwrap_or(0.0)));
        let at_half_the_cap = corpus_bytes as f64 / 1e6 / (limits.cpu_s as f64 / 2.0);
        floors.combined(start, |floor, start| {
            let safe = (floor * (1.0 + SAFE_MARGIN_PERCENT / 100.0)).max(at_half_the_cap);
            safe.min(start * (1.0 - NOISE)).max(floor)
        })
    }

    /// A program's set-up weighs more on a slice. So the need falls as the same sources' speed did.
    pub fn on_slice(self, on_more: Self, on_slice: Self) -> Self {
        let slowing = on_slice.combined(on_more, |less, more| (less / more.max(f64::MIN_POSITIVE)).min(1.0));
        self.combined(slowing, |needed, slowing| needed * slowing)
    }

    /// Noise only makes a program slower, so the best of several runs counts.
    pub fn best_of(self, other: Self) -> Self {
        self.combined(other, f64::max)
    }

    /// The share of `needed` that the slower side lacks. Zero if both are fast enough.
    pub fn shortfall(self, needed: Self) -> f64 {
        let Self([compress, decompress]) =
            self.combined(needed, |speed, needed| if speed < needed { 1.0 - speed / needed } else { 0.0 });
        compress.max(decompress)
    }

    fn combined(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self([0, 1].map(|side| combine(self.0[side], other.0[side])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margins_give_way_to_slow_sources_but_the_floors_do_not() {
        let limits = Limits { cpu_s: 100, min_compress_mb_s: "8".parse().unwrap(), ..Limits::default() };
        let needed = |start| Speeds::needed(&limits, 100_000_000, Speeds(start)).0;
        assert_eq!(needed([50.0, 50.0]), [10.0, 2.0]);
        assert_eq!(needed([10.0, 2.0]), [9.0, 1.8]);
        assert_eq!(needed([4.0, 50.0]), [8.0, 2.0]);
    }
}
