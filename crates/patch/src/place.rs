//! Finds where each hunk belongs in a file, and applies them.

use std::collections::HashMap;
use std::ops::Range;

use super::hunks::{Hunk, Kind};

const BOM: &[u8] = "\u{feff}".as_bytes();
const SHOWN_LINES: usize = 8;

/// Bounds the work that one diff can cause, in bytes copied and lines compared.
pub struct Effort(usize);

impl Default for Effort {
    fn default() -> Self {
        Self(200_000_000)
    }
}

impl Effort {
    pub fn spend(&mut self, amount: usize) -> Result<(), &'static str> {
        self.0 = self
            .0
            .checked_sub(amount)
            .ok_or("the diff takes too long to place; submit the tree with --src")?;
        Ok(())
    }
}

/// Lines are the same whatever their ending, their trailing blanks and a file's BOM.
fn key(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii_end()
}

struct File<'a> {
    name: &'a str,
    /// With their endings.
    lines: Vec<&'a [u8]>,
    /// Where each line's key stands. Made only if some hunk is not where it says.
    index: Option<HashMap<&'a [u8], Vec<usize>>>,
}

/// Old lines to take out, and what goes in their place.
struct Edit<'a> {
    range: Range<usize>,
    replacement: Vec<u8>,
    hunk: &'a Hunk<'a>,
}

pub fn apply_hunks(old: &[u8], hunks: &[Hunk], name: &str, effort: &mut Effort) -> Result<Vec<u8>, String> {
    let mut file = File { name, lines: old.split_inclusive(|byte| *byte == b'\n').collect(), index: None };
    let mut edits = Vec::new();
    for hunk in hunks {
        let start = file.locate(hunk, effort).map_err(|reason| hunk.header.refuse(reason))?;
        file.edits(hunk, start, &mut edits);
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let (mut new, mut next, mut previous) = (Vec::with_capacity(old.len()), 0, None);
    let ending = file.ending();
    let mut push = |text: &[u8]| {
        if !text.is_empty() && new.last().is_some_and(|last| *last != b'\n') {
            new.extend_from_slice(ending);
        }
        new.extend_from_slice(text);
    };
    for edit in &edits {
        if edit.range.start < next || previous.replace(&edit.range) == Some(&edit.range) {
            return Err(edit
                .hunk
                .header
                .refuse(format_args!("another hunk changes line {} of {name} too", edit.range.start + 1)));
        }
        file.lines[next..edit.range.start].iter().for_each(|line| push(line));
        push(&edit.replacement);
        next = edit.range.end;
    }
    file.lines[next..].iter().for_each(|line| push(line));
    Ok(new)
}

impl<'a> File<'a> {
    fn ending(&self) -> &'static [u8] {
        if self.lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" }
    }

    /// Where the hunk says if it fits there; else the one place where it fits.
    fn locate(&mut self, hunk: &Hunk, effort: &mut Effort) -> Result<usize, String> {
        let wanted: Vec<&[u8]> =
            hunk.lines.iter().filter(|line| line.kind != Kind::Added).map(|line| key(line.text)).collect();
        let lines = &self.lines;
        let agreeing = |start: usize| {
            lines.iter().skip(start).zip(&wanted).take_while(|(line, wanted)| key(line) == **wanted).count()
        };
        if lines.is_empty() && wanted.is_empty() {
            return Ok(0);
        }
        if let Some(start) =
            hunk.stated.filter(|start| *start <= lines.len() && agreeing(*start) == wanted.len())
        {
            return Ok(start);
        }
        let index = self.index.get_or_insert_with(|| {
            let mut index: HashMap<&[u8], Vec<usize>> = HashMap::new();
            lines
                .iter()
                .enumerate()
                .for_each(|(number, line)| index.entry(key(line)).or_default().push(number));
            index
        });
        // For each of the hunk's lines, the starts that would put it on an equal line.
        let starts = |offset: usize| {
            index
                .get(wanted[offset])
                .into_iter()
                .flatten()
                .filter_map(move |number| number.checked_sub(offset))
        };
        let rarity = |offset: &usize| index.get(wanted[*offset]).map_or(0, Vec::len);
        let rarest = (0..wanted.len()).min_by_key(rarity);
        let rarest = rarest.ok_or_else(|| {
            format!("nothing says where in {} this hunk goes; give it some lines of context", self.name)
        })?;
        let mut fits = Vec::new();
        for start in starts(rarest) {
            let agreed = agreeing(start);
            effort.spend(20 * (agreed + 1))?;
            fits.extend((agreed == wanted.len()).then_some(start));
            if let [first, second] = fits[..] {
                let (name, shown) = (self.name, self.show(first..first + wanted.len()));
                let (first, second) = (first + 1, second + 1);
                return Err(format!(
                    "this hunk fits {name} equally well at lines {first} and {second}; give it more context\n{shown}"
                ));
            }
        }
        if let Some(start) = fits.pop() {
            return Ok(start);
        }

        let mut votes: HashMap<usize, usize> = HashMap::new();
        (0..wanted.len())
            .filter(|offset| rarity(offset) < 100)
            .flat_map(starts)
            .for_each(|start| *votes.entry(start).or_default() += 1);
        let stated = hunk.stated.unwrap_or(0).min(lines.len().saturating_sub(1));
        let nearest = votes
            .into_iter()
            .max_by_key(|(start, votes)| (*votes, !start.abs_diff(stated), *start))
            .map_or(stated, |(start, _)| start);
        let agreed = agreeing(nearest).min(wanted.len() - 1);
        let differs = nearest + agreed;
        Err(format!(
            "this hunk fits nowhere in {}. At line {} it expects\n      | {}\nand the nearest text is\n{}",
            self.name,
            differs + 1,
            String::from_utf8_lossy(wanted[agreed]),
            self.show(differs.saturating_sub(3)..differs + 4)
        ))
    }

    fn show(&self, range: Range<usize>) -> String {
        let line = |number: usize| {
            let text =
                arh_contract::text::shorten(&String::from_utf8_lossy(key(self.lines.get(number)?)), 200);
            Some(format!("{:>5} | {text}\n", number + 1))
        };
        range.take(SHOWN_LINES).filter_map(line).collect()
    }

    /// One edit for each run of changed lines, so that two hunks may share context.
    fn edits<'h>(&self, hunk: &'h Hunk<'h>, start: usize, edits: &mut Vec<Edit<'h>>) {
        // Where the hunk's endings are not the file's, the added lines take the file's.
        let old_lines = hunk.lines.iter().filter(|line| line.kind != Kind::Added).zip(&self.lines[start..]);
        let mut whole_lines = old_lines.filter(|(_, real)| real.ends_with(b"\n"));
        let foreign_endings =
            whole_lines.any(|(line, real)| line.text.ends_with(b"\r") != real.ends_with(b"\r\n"));

        let mut next = start;
        for run in hunk
            .lines
            .chunk_by(|first, second| (first.kind == Kind::Context) == (second.kind == Kind::Context))
        {
            let range = next..next + run.iter().filter(|line| line.kind != Kind::Added).count();
            next = range.end;
            let mut replacement = Vec::new();
            for line in run.iter().filter(|line| line.kind == Kind::Added) {
                let (text, ending) = match foreign_endings {
                    true => (line.text.strip_suffix(b"\r").unwrap_or(line.text), self.ending()),
                    false => (line.text, &b"\n"[..]),
                };
                replacement.extend_from_slice(text);
                replacement.extend_from_slice(if line.unended { b"" } else { ending });
            }
            if run[0].kind != Kind::Context {
                edits.push(Edit { range, replacement, hunk });
            }
        }
    }
}
