//! Gains that are each too small for the gate, added up.

use std::collections::HashSet;

use arh_api::{Client, EntryId, Error, Result, Status, Summary};
use arh_contract::Tree;
use arh_contract::text::shorten;

use super::history::{History, NearMiss, gain};

/// The best so many are looked at.
const MOST_MERGED: usize = 32;
const IDEA_BYTES: usize = 100;

/// Remembers the near misses that did a combination no good.
#[derive(Default)]
pub struct NearMisses {
    dropped: HashSet<EntryId>,
}

/// The incumbent, with the changes of some near misses.
pub struct Combination {
    pub tree: Tree,
    pub note: String,
    incumbent: Summary,
    /// The largest gain first.
    members: Vec<Summary>,
    best_gain: i64,
}

impl NearMisses {
    /// The best one that is built on the incumbent.
    pub fn best<'a>(&self, history: &'a History) -> Option<NearMiss<'a>> {
        self.usable(history).find(|miss| miss.start == history.overview.incumbent.id)
    }

    /// All that merge cleanly, if that is more than one entry has already.
    pub fn combine(&self, history: &History, client: &dyn Client) -> Result<Option<Combination>> {
        let incumbent = history.overview.incumbent.clone();
        let mut tree = match client.sources(Some(incumbent.id)) {
            Err(Error::Forbidden(_)) => return Ok(None),
            sources => sources?.tree,
        };
        let mut members = Vec::new();
        for miss in self.usable(history).take(MOST_MERGED) {
            let (ours, ancestor) = match [miss.entry.id, miss.start].map(|id| client.sources(Some(id))) {
                [Err(Error::Forbidden(_)), _] | [_, Err(Error::Forbidden(_))] => continue,
                [ours, ancestor] => (ours?.tree, ancestor?.tree),
            };
            let files = arh_patch::merge_cleanly(&ancestor, &ours, &tree);
            let merged = files.and_then(|files| Tree::new(files, u64::MAX).ok());
            if let Some(merged) = merged.filter(|merged| *merged != tree) {
                tree = merged;
                members.push(miss);
            }
        }
        let best_gain = match &members[..] {
            [] => return Ok(None),
            [only] if only.start == incumbent.id => return Ok(None),
            [_] => 0,
            [best, ..] => best.gain,
        };
        let members: Vec<Summary> = members.into_iter().map(|miss| miss.entry.clone()).collect();
        Ok(Some(Combination { tree, note: note(&members), incumbent, members, best_gain }))
    }

    /// Gives whether a member was dropped, so that another combination is worth trying.
    pub fn learn(&mut self, tried: &Combination, verdict: &Summary) -> bool {
        let adds_up = gain(verdict, &tried.incumbent).is_some_and(|gain| gain > tried.best_gain);
        let last = tried.members.last();
        let suspect = match verdict.status {
            // The decompressor of such a one never ran.
            Status::Invalid => tried.members.iter().rfind(|member| !member.verified).or(last),
            Status::NotImproved if !adds_up => last,
            _ => None,
        };
        suspect.is_some_and(|suspect| self.dropped.insert(suspect.id))
    }

    fn usable<'a>(&self, history: &'a History) -> impl Iterator<Item = NearMiss<'a>> {
        history.near_misses().into_iter().filter(|miss| !self.dropped.contains(&miss.entry.id))
    }
}

fn note(members: &[Summary]) -> String {
    let ids: Vec<String> = members.iter().map(|member| member.id.to_string()).collect();
    let ideas: Vec<String> = members
        .iter()
        .map(|member| shorten(member.note.lines().next().unwrap_or_default(), IDEA_BYTES))
        .collect();
    format!("Near misses together ({}): {}", ids.join(", "), ideas.join("; "))
}
