//! How a verdict puts an entry's gain. Anyone may read a verdict, so only a winner's has a held-out figure.

use arh_contract::text::{commas, ratio};

use crate::frontier::Rival;
use crate::measurement::Measurement;
use crate::position::EntryId;
use crate::timing::{Timing, time_ratio};

pub struct Wording<'a> {
    gain: i64,
    /// There is one only where `gain` is of the held-out files.
    public_gain: Option<i64>,
    /// There is one only on a frontier. It is of the same files as `gain`.
    time_ppm: Option<u64>,
    incumbent: EntryId,
    unit: &'a str,
}

impl<'a> Wording<'a> {
    pub fn new(
        measured: &Measurement,
        incumbents_public_score: Option<u64>,
        gain: i64,
        incumbent: EntryId,
        unit: &'a str,
    ) -> Self {
        let public_scores = incumbents_public_score.zip(measured.public_score());
        let public_gain = public_scores.map_or(0, |(old, new)| old as i64 - new as i64);
        let time_ppm = measured.timing.as_ref().and_then(Timing::time);
        Self {
            gain,
            public_gain: measured.held_out.is_some().then_some(public_gain),
            time_ppm,
            incumbent,
            unit,
        }
    }

    pub fn of_winner(&self) -> String {
        let place = if self.public_gain.is_some() { " on the held-out files" } else { "" };
        self.difference(self.gain) + place + &self.time()
    }

    pub fn of_held(&self) -> String {
        match self.public_gain {
            Some(gain) => {
                format!("{} on the public files, and it passes on the held-out ones", self.difference(gain))
            }
            None => self.of_winner(),
        }
    }

    pub fn of_miss(&self, needed: u64) -> String {
        let needs = format!("the gate needs a gain of {}", commas(needed));
        let Some(public_gain) = self.public_gain else {
            return format!("{}; {needs}", self.difference(self.gain));
        };
        let outcome =
            if public_gain > 0 { "but the gain does not carry over to" } else { "and it falls short on" };
        format!(
            "{} on the public files, {outcome} the held-out files, where {needs}",
            self.difference(public_gain)
        )
    }

    /// For a miss on a frontier. `gain` and `needed` are against the rival.
    pub fn of_beaten(&self, rival: Rival, gain: i64, needed: u64) -> String {
        if self.public_gain.is_some() {
            return "on the held-out files, it is neither smaller by a step nor clearly faster than some point of \
                    the frontier"
                .into();
        }
        format!(
            "{}{}; the gate needs a gain of {} on that entry, or a time clearly under {}",
            Self { incumbent: rival.point.id, ..*self }.difference(gain),
            self.time(),
            commas(needed),
            ratio(time_ratio(rival.max_time_ppm))
        )
    }

    fn time(&self) -> String {
        let clause = |time_ppm| format!(", at {} times the baseline's time", ratio(time_ratio(time_ppm)));
        self.time_ppm.map(clause).unwrap_or_default()
    }

    fn difference(&self, gain: i64) -> String {
        let direction = if gain < 0 { "larger" } else { "smaller" };
        format!("{} {} {direction} than entry {}", commas(gain.unsigned_abs()), self.unit, self.incumbent)
    }
}
