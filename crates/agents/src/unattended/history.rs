//! The latest entries, and what each gained on the sources that it was made from.

use std::collections::BTreeMap;

use arh_api::{Client, EntryId, LogQuery, Overview, Result, Status, Summary};

const LATEST_ENTRIES: u64 = 300;
const MOST_PUBLIC_STEPS: f64 = 3.0;

pub struct History {
    pub overview: Overview,
    /// Newest first.
    pub latest: Vec<Summary>,
    /// Those, their bases and the incumbents.
    known: BTreeMap<EntryId, Summary>,
}

/// An entry that is better than its base, but did not pass the gate.
pub struct NearMiss<'a> {
    pub entry: &'a Summary,
    /// Its nearest accepted ancestor.
    pub start: EntryId,
    /// On that.
    pub gain: i64,
}

impl History {
    pub fn fetch(client: &dyn Client) -> Result<Self> {
        let overview = client.status()?;
        let latest = client.log(&LogQuery { limit: Some(LATEST_ENTRIES), ..LogQuery::default() })?;
        let all = latest.iter().cloned().chain(client.incumbents()?);
        let mut known: BTreeMap<EntryId, Summary> = all.map(|entry| (entry.id, entry)).collect();
        for base in latest.iter().filter_map(|entry| entry.base) {
            if let std::collections::btree_map::Entry::Vacant(place) = known.entry(base) {
                place.insert(client.show(base)?.summary);
            }
        }
        Ok(Self { overview, latest, known })
    }

    pub fn gain_on_base(&self, entry: &Summary) -> Option<i64> {
        gain(entry, self.base_of(entry)?)
    }

    /// Of this round, the largest gain first.
    pub fn near_misses(&self) -> Vec<NearMiss<'_>> {
        let mut misses: Vec<NearMiss> =
            self.latest.iter().filter_map(|entry| self.near_miss(entry)).collect();
        misses.sort_by_key(|miss| std::cmp::Reverse(miss.gain));
        misses
    }

    fn near_miss<'a>(&'a self, entry: &'a Summary) -> Option<NearMiss<'a>> {
        if entry.status != Status::NotImproved
            || entry.round != self.overview.round
            || self.gain_on_base(entry)? <= 0
        {
            return None;
        }
        let mut start = self.base_of(entry)?;
        while matches!(start.status, Status::NotImproved | Status::Invalid) {
            start = self.base_of(start)?;
        }
        let gain = gain(entry, start).filter(|gain| *gain > 0 && start.status == Status::Accepted)?;
        (!self.is_fitted_to_public_files(start, gain)).then_some(NearMiss { entry, start: start.id, gain })
    }

    /// A gain that is far over a step there, and still fell short, did not carry over to the held-out files.
    fn is_fitted_to_public_files(&self, start: &Summary, gain: i64) -> bool {
        let Overview { incumbent, to_beat, .. } = &self.overview;
        let (Some(public), Some(score), Some(to_beat)) = (start.public_score, incumbent.score, *to_beat)
        else {
            return false;
        };
        let step = 1.0 - to_beat as f64 / score as f64;
        gain as f64 / public as f64 > MOST_PUBLIC_STEPS * step
    }

    fn base_of(&self, entry: &Summary) -> Option<&Summary> {
        self.known.get(&entry.base.filter(|base| *base < entry.id)?)
    }
}

/// On the public files. Scores compare only within a round.
pub fn gain(entry: &Summary, on: &Summary) -> Option<i64> {
    (entry.round == on.round).then_some(public_score(on)? as i64 - public_score(entry)? as i64)
}

fn public_score(entry: &Summary) -> Option<u64> {
    entry.public_score.or(entry.score)
}
