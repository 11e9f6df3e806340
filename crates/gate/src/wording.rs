//! How a verdict puts an entry's gain. Anyone may read a verdict, so only a winner's has a held-out figure.

use arh_contract::text::commas;

use crate::event::EntryId;
use crate::measurement::Measurement;

pub struct Wording<'a> {
    gain: i64,
    /// There is one only where `gain` is of the held-out files.
    public_gain: Option<i64>,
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
        Self { gain, public_gain: measured.held_out.is_some().then_some(public_gain), incumbent, unit }
    }

    pub fn of_winner(&self) -> String {
        let place = if self.public_gain.is_some() { " on the held-out files" } else { "" };
        self.difference(self.gain) + place
    }

    pub fn of_held(&self) -> String {
        match self.public_gain {
            Some(gain) => {
                format!("{} on the public files, and it passes on the held-out ones", self.difference(gain))
            }
            None => self.difference(self.gain),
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

    fn difference(&self, gain: i64) -> String {
        let direction = if gain < 0 { "larger" } else { "smaller" };
        format!("{} {} {direction} than entry {}", commas(gain.unsigned_abs()), self.unit, self.incumbent)
    }
}
