//! The gate's arithmetic, in exact decimals: as floats, a gain of 105,000 on 20,000,000 would fail.

use arh_contract::config::Gate;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

/// A step is never less than this share of the baseline.
const MIN_STEP: Decimal = Decimal::from_parts(1, 0, 0, false, 3);

/// Two scores, in the unit of the challenge's metric. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub incumbent: u64,
    pub baseline: u64,
}

impl Standing {
    fn step(self, gate: &Gate) -> Decimal {
        (gate.mmi * Decimal::from(self.incumbent)).max(MIN_STEP * Decimal::from(self.baseline))
    }

    pub fn gain(self, score: u64) -> i64 {
        self.incumbent as i64 - score as i64
    }

    pub fn least_gain(self, gate: &Gate) -> u64 {
        ((Decimal::ONE + gate.epsilon) * self.step(gate)).ceil().to_u64().unwrap_or(u64::MAX)
    }

    /// The largest gain that needs no review.
    pub fn most_gain(self, gate: &Gate) -> u64 {
        self.step(gate).checked_mul(gate.k.into()).and_then(|gain| gain.floor().to_u64()).unwrap_or(u64::MAX)
    }

    /// The largest score that passes.
    pub fn to_beat(self, gate: &Gate) -> u64 {
        self.incumbent.saturating_sub(self.least_gain(gate))
    }
}
