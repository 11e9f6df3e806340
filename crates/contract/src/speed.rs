//! Speeds, in millions of input bytes for each CPU second, and the floors under them.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

use crate::text::commas;

/// A speed this far over its floor passes on a loaded host too.
pub const SAFE_MARGIN_PERCENT: f64 = 25.0;
const MAX_FLOOR: i64 = 1_000_000;
/// Less work than this is lost in the noise of the launches: for each file, and for all of them.
const LEAST_FILE_S: f64 = 0.0005;
const LEAST_SET_S: f64 = 0.005;
/// Work counts as at least this share of the launches, so that their noise gives no vast speed.
const LEAST_WORK_SHARE: f64 = 0.1;

/// The least speed of one side. Zero is no floor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Floor(Decimal);

impl Floor {
    /// `None` for no floor.
    pub fn mb_s(self) -> Option<f64> {
        (!self.is_none()).then(|| self.into())
    }

    /// Whether any speed will do.
    pub fn is_none(&self) -> bool {
        self.0.is_zero()
    }
}

impl FromStr for Floor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Decimal::from_str_exact(text)
            .ok()
            .filter(|value| (Decimal::ZERO..=MAX_FLOOR.into()).contains(value) && value.scale() <= 6)
            .map(|value| Self(value.normalize()))
            .ok_or("must be a number of MB/s from 0 to 1,000,000, with at most 6 decimal places")
    }
}

impl TryFrom<f64> for Floor {
    type Error = &'static str;

    fn try_from(mb_s: f64) -> Result<Self, Self::Error> {
        mb_s.to_string().parse()
    }
}

impl From<Floor> for f64 {
    fn from(floor: Floor) -> Self {
        floor.0.to_f64().unwrap_or_default()
    }
}

impl fmt::Display for Floor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} MB/s", commas(self.0))
    }
}

/// The speed of a side that took `cpu_s` on `bytes`, of which empty programs would have taken `launches_s`.
pub fn mb_s(bytes: u64, cpu_s: f64, launches_s: f64) -> f64 {
    let work_s = (cpu_s - launches_s).max(LEAST_WORK_SHARE * launches_s).max(1e-6);
    // In whole bytes a second: a longer number would not always read back from JSON the same.
    (bytes as f64 / work_s).round() / 1e6
}

/// The highest speed that can be told from the launches' noise, on this many bytes and files.
pub fn highest_measurable(bytes: u64, files: usize) -> f64 {
    bytes as f64 / 1e6 / (files as f64 * LEAST_FILE_S).max(LEAST_SET_S)
}

/// A speed for people, without its unit. It has at least three digits, and is rounded down.
pub fn figure(mb_s: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|bound| mb_s < **bound).count();
    let speed = Decimal::try_from(mb_s).unwrap_or_default().trunc_with_scale(decimals as u32);
    commas(format!("{speed:.decimals$}"))
}

/// Both sides' speeds, as in `12.3 / 456`. It is empty if the compressor's is unknown.
pub fn both_figures(compress_mb_s: Option<f64>, decompress_mb_s: Option<f64>) -> String {
    let decompress = decompress_mb_s.map_or("-".into(), figure);
    compress_mb_s.map(|compress| format!("{} / {decompress}", figure(compress))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speed_leaves_out_the_launches_but_stays_finite() {
        assert_eq!(mb_s(10_000_000, 1.5, 1.0), 20.0);
        assert_eq!(mb_s(10_000_000, 0.9, 1.0), 100.0);
        assert!(mb_s(1, 0.0, 0.0).is_finite());
    }

    #[test]
    fn a_speed_under_a_floor_is_never_shown_as_the_floor() {
        assert_eq!([99.99, 1234.9, 0.3, 2.3].map(figure), ["99.9", "1,234", "0.300", "2.30"]);
    }
}
