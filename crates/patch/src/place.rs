//! Finds where each hunk belongs in a file: where it says, or the only place where it fits.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use crate::edit::{Hunk, Place};
use crate::effort::{self, Effort};
use crate::text::{BOM, excerpt};

const SHOWN_LINES: usize = 8;
/// A line that stands in more places than this says little of where a hunk was meant to go.
const COMMON_LINE: usize = 100;

/// Lines are the same whatever their ending, their trailing blanks and a file's BOM.
fn key(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii_end()
}

fn old_keys<'a>(hunk: &Hunk<'a>) -> Vec<&'a [u8]> {
    hunk.old_lines().map(|line| key(line.text)).collect()
}

/// The index of the line at which each hunk starts.
pub fn locate(
    lines: &[&[u8]],
    hunks: &[Hunk],
    name: &str,
    effort: &mut Effort,
) -> Result<Vec<usize>, String> {
    let mut file = File { name, keys: lines.iter().map(|line| key(line)).collect(), places: HashMap::new() };
    // One wrong number discredits the others, which may fit by chance.
    if let Some(starts) = hunks.iter().map(|hunk| file.stated_fit(hunk)).collect() {
        return Ok(starts);
    }
    effort.spend(effort::LINE * lines.len()).map_err(|reason| hunks[0].header.refuse(reason))?;
    file.find_lines_of(hunks);
    let mut starts = Vec::new();
    let mut previous_end = 0;
    for hunk in hunks {
        let start = file.search(hunk, previous_end, effort).map_err(|reason| hunk.header.refuse(reason))?;
        previous_end = start + hunk.lengths()[0];
        starts.push(start);
    }
    Ok(starts)
}

struct File<'a> {
    name: &'a str,
    keys: Vec<&'a [u8]>,
    /// Where each old line of the hunks stands.
    places: HashMap<&'a [u8], Vec<usize>>,
}

impl<'a> File<'a> {
    /// How many of the wanted lines stand at `start`.
    fn agreeing(&self, start: usize, wanted: &[&[u8]]) -> usize {
        self.keys.iter().skip(start).zip(wanted).take_while(|(key, wanted)| key == wanted).count()
    }

    fn stated_fit(&self, hunk: &Hunk) -> Option<usize> {
        let Place::Stated(start) = hunk.place else { return None };
        let wanted = old_keys(hunk);
        (start <= self.keys.len() && self.agreeing(start, &wanted) == wanted.len()).then_some(start)
    }

    fn find_lines_of(&mut self, hunks: &[Hunk<'a>]) {
        self.places = hunks.iter().flat_map(old_keys).map(|key| (key, Vec::new())).collect();
        for (index, key) in self.keys.iter().enumerate() {
            if let Some(places) = self.places.get_mut(key) {
                places.push(index);
            }
        }
    }

    /// The starts that would put the wanted line at `offset` on an equal line.
    fn starts_for(&self, wanted: &[&[u8]], offset: usize) -> impl Iterator<Item = usize> {
        self.places[wanted[offset]].iter().filter_map(move |index| index.checked_sub(offset))
    }

    fn search(&self, hunk: &Hunk, previous_end: usize, effort: &mut Effort) -> Result<usize, String> {
        let wanted = old_keys(hunk);
        let Some(rarest) = (0..wanted.len()).min_by_key(|offset| self.places[wanted[*offset]].len()) else {
            if self.keys.is_empty() || matches!(hunk.place, Place::AtEnd) {
                return Ok(self.keys.len());
            }
            return Err(format!(
                "nothing says where in {} this hunk goes; give it some lines of context",
                self.name
            ));
        };
        let mut fits = Vec::new();
        for start in self.starts_for(&wanted, rarest) {
            let agreed = self.agreeing(start, &wanted);
            effort.spend(wanted.iter().take(agreed + 1).map(|key| effort::LINE + key.len()).sum())?;
            if agreed == wanted.len() {
                fits.push(start);
            }
        }
        if fits.is_empty() {
            return Err(self.explain_misfit(hunk, &wanted));
        }
        match &hunk.place {
            Place::AtEnd => fits.retain(|start| start + wanted.len() == self.keys.len()),
            Place::After(anchors) => fits = self.fits_after(fits, previous_end, anchors, effort)?,
            Place::Stated(_) | Place::Unstated => {}
        }
        match fits[..] {
            [] => Err(format!("this hunk's lines are in {}, but not where its markers say", self.name)),
            [start] => Ok(start),
            [first, second, ..] => Err(format!(
                "this hunk fits {} equally well at lines {} and {}; give it more context\n{}",
                self.name,
                first + 1,
                second + 1,
                self.show(first..first + wanted.len())
            )),
        }
    }

    /// Narrows the fits to those after the hunk before, or to the first after each line that the anchors may mean.
    fn fits_after(
        &self,
        mut fits: Vec<usize>,
        previous_end: usize,
        anchors: &[&[u8]],
        effort: &mut Effort,
    ) -> Result<Vec<usize>, String> {
        let Some((outermost, inner)) = anchors.split_first() else {
            keep_from(&mut fits, previous_end);
            return Ok(fits);
        };
        let mut starts = self.anchor_lines(outermost, effort)?;
        keep_from(&mut starts, previous_end);
        for anchor in inner {
            starts = first_from_each(&starts, &self.anchor_lines(anchor, effort)?);
        }
        Ok(first_from_each(&starts, &fits))
    }

    /// The lines that are the anchor, or else those that start with it.
    fn anchor_lines(&self, anchor: &[u8], effort: &mut Effort) -> Result<Vec<usize>, String> {
        effort.spend(self.keys.iter().map(|key| effort::LINE + key.len()).sum())?;
        let lines_where = |test: &dyn Fn(&[u8]) -> bool| -> Vec<usize> {
            (0..self.keys.len()).filter(|index| test(self.keys[*index].trim_ascii_start())).collect()
        };
        let mut lines = lines_where(&|line| line == anchor);
        if lines.is_empty() {
            lines = lines_where(&|line| line.starts_with(anchor));
        }
        if lines.is_empty() {
            return Err(format!("{} has no line {:?}, which follows `@@`", self.name, excerpt(anchor)));
        }
        Ok(lines)
    }

    /// Shows the place with which most of the hunk's lines agree.
    fn explain_misfit(&self, hunk: &Hunk, wanted: &[&[u8]]) -> String {
        let mut votes: HashMap<usize, usize> = HashMap::new();
        let telling = (0..wanted.len()).filter(|offset| self.places[wanted[*offset]].len() < COMMON_LINE);
        for start in telling.flat_map(|offset| self.starts_for(wanted, offset)) {
            *votes.entry(start).or_default() += 1;
        }
        let stated = if let Place::Stated(start) = hunk.place { start } else { 0 };
        let stated = stated.min(self.keys.len().saturating_sub(1));
        let best =
            votes.into_iter().max_by_key(|(start, votes)| (*votes, Reverse(start.abs_diff(stated)), *start));
        let nearest = best.map_or(stated, |(start, _)| start);
        let agreed = self.agreeing(nearest, wanted).min(wanted.len() - 1);
        let differs = nearest + agreed;
        format!(
            "this hunk fits nowhere in {}. At line {} it expects\n      | {}\nand the nearest text is\n{}",
            self.name,
            differs + 1,
            excerpt(wanted[agreed]),
            self.show(differs.saturating_sub(3)..differs + 4)
        )
    }

    fn show(&self, range: Range<usize>) -> String {
        let line = |index: usize| Some(format!("{:>5} | {}\n", index + 1, excerpt(self.keys.get(index)?)));
        range.take(SHOWN_LINES).filter_map(line).collect()
    }
}

/// Drops the lines before `first`, unless that is all of them: hunks may come out of order.
fn keep_from(lines: &mut Vec<usize>, first: usize) {
    if lines.last().is_some_and(|last| *last >= first) {
        lines.retain(|line| *line >= first);
    }
}

/// For each start, the first of `lines` at or after it. Both are in order.
fn first_from_each(starts: &[usize], lines: &[usize]) -> Vec<usize> {
    let first_from = |start: &usize| lines.get(lines.partition_point(|line| line < start)).copied();
    let mut found: Vec<usize> = starts.iter().filter_map(first_from).collect();
    found.dedup();
    found
}
