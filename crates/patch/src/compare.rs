//! Finds the lines in which two texts differ, in work that is bounded and does not depend on the clock.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// Lines of each text that are compared at once. The search is slower than linear in them.
const WINDOW: usize = 16_384;
/// The library's search settles for a good split after this many differences.
const MAX_SEARCH_DEPTH: usize = 256;

/// Old lines, and the new ones that take their place.
#[derive(Clone, Debug)]
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Holds the steps that are left. Once they are spent, the changes are still right, but longer than they need be.
pub struct Comparer(usize);

impl Default for Comparer {
    fn default() -> Self {
        Self(20_000_000)
    }
}

/// How many lines both texts start with, and how many of the others they end with.
pub fn shared_ends(old: &[&[u8]], new: &[&[u8]]) -> (usize, usize) {
    let before = shared_start(old, new);
    let from_end = old[before..].iter().rev().zip(new[before..].iter().rev());
    (before, from_end.take_while(|(old, new)| old == new).count())
}

fn shared_start(old: &[&[u8]], new: &[&[u8]]) -> usize {
    old.iter().zip(new).take_while(|(old, new)| old == new).count()
}

impl Comparer {
    pub fn changes(&mut self, old: &[&[u8]], new: &[&[u8]]) -> Vec<Change> {
        let (before, after) = shared_ends(old, new);
        let mut left = Change { old: before..old.len() - after, new: before..new.len() - after };
        let mut changes = Vec::new();
        while !left.old.is_empty() && !left.new.is_empty() && self.0 > 0 {
            let mut found = self.in_window(old, new, &left);
            if left.old.len() <= WINDOW && left.new.len() <= WINDOW {
                changes.append(&mut found);
                return joined(changes);
            }
            // Changes near the window's end may be there only because it cuts the texts.
            let is_early = |change: &&Change| {
                change.old.end < left.old.start + WINDOW / 2 && change.new.end < left.new.start + WINDOW / 2
            };
            found.truncate(found.iter().take_while(is_early).count().max(1));
            let last = found.last().expect("the texts differ in the window's first line");
            let shared = shared_start(&old[last.old.end..left.old.end], &new[last.new.end..left.new.end]);
            left.old.start = last.old.end + shared;
            left.new.start = last.new.end + shared;
            changes.append(&mut found);
        }
        if !left.old.is_empty() || !left.new.is_empty() {
            changes.push(left);
        }
        joined(changes)
    }

    fn in_window(&mut self, old: &[&[u8]], new: &[&[u8]], left: &Change) -> Vec<Change> {
        let mut input = InternedInput::default();
        input.update_before(old[left.old.clone()].iter().copied().take(WINDOW));
        input.update_after(new[left.new.clone()].iter().copied().take(WINDOW));
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);

        let changed = (diff.count_additions() + diff.count_removals()) as usize;
        let steps = input.before.len() + input.after.len() + changed * changed.min(MAX_SEARCH_DEPTH);
        self.0 = self.0.saturating_sub(steps);
        let moved = |range: Range<u32>, by: usize| by + range.start as usize..by + range.end as usize;
        diff.hunks()
            .map(|hunk| Change {
                old: moved(hunk.before, left.old.start),
                new: moved(hunk.after, left.new.start),
            })
            .collect()
    }
}

/// Makes one change of those that a window's end parted.
fn joined(mut changes: Vec<Change>) -> Vec<Change> {
    changes.dedup_by(|next, change| {
        let touches = change.old.end == next.old.start;
        if touches {
            change.old.end = next.old.end;
            change.new.end = next.new.end;
        }
        touches
    });
    changes
}
