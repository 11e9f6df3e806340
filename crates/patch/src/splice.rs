//! Makes a file's new content from its hunks. The file keeps the line endings and the BOM that the diff did not see.

use std::ops::Range;

use crate::edit::{Action, Edit, Hunk, Kind};
use crate::effort::{self, Effort};
use crate::text::{BOM, count_lines, file_lines};
use crate::{blob, place};

/// Old lines to take out, and what goes in their place.
struct Splice<'a> {
    range: Range<usize>,
    replacement: Vec<u8>,
    hunk: &'a Hunk<'a>,
}

struct File<'a> {
    /// With their endings.
    lines: Vec<&'a [u8]>,
    ending: &'static [u8],
    /// git made the diff from these very bytes.
    is_exact: bool,
}

pub fn apply_hunks(old: &[u8], edit: &Edit, name: &str, effort: &mut Effort) -> Result<Vec<u8>, String> {
    effort.spend(effort::LINE * count_lines(old)).map_err(|reason| edit.start.refuse(reason))?;
    let hunks = edit.hunks();
    let lacks_context = hunks.iter().any(|hunk| hunk.lengths()[0] <= 1);
    let is_exact = lacks_context && edit.ids.is_some_and(|[old_id, _]| blob::has_id(old, old_id));
    let sees_bom =
        is_exact || hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.text.starts_with(BOM));
    let (bom, text) = old.split_at(if old.starts_with(BOM) && !sees_bom { BOM.len() } else { 0 });

    let lines = file_lines(text);
    let ending: &[u8] =
        if lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    let starts = place::locate(&lines, hunks, name, effort)?;
    let file = File { lines, ending, is_exact };
    let mut splices: Vec<Splice> =
        hunks.iter().zip(starts).flat_map(|(hunk, start)| file.splices(hunk, start)).collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    for pair in splices.windows(2) {
        if pair[1].range.start < pair[0].range.end || pair[1].range == pair[0].range {
            let line = pair[1].range.start + 1;
            return Err(pair[1]
                .hunk
                .header
                .refuse(format_args!("another hunk changes line {line} of {name} too")));
        }
    }
    let new = file.spliced(&splices);
    Ok(if bom.is_empty() || edit.action == Action::Delete { new } else { [bom, &new].concat() })
}

impl File<'_> {
    /// One for each run of changed lines, so that two hunks may share context.
    fn splices<'h>(&self, hunk: &'h Hunk<'h>, start: usize) -> Vec<Splice<'h>> {
        let takes_files_endings = self.has_other_endings(hunk, start);
        let mut splices = Vec::new();
        let mut next = start;
        for run in hunk
            .lines
            .chunk_by(|first, second| (first.kind == Kind::Context) == (second.kind == Kind::Context))
        {
            let range = next..next + run.iter().filter(|line| line.kind != Kind::Added).count();
            next = range.end;
            let mut replacement = Vec::new();
            for line in run.iter().filter(|line| line.kind == Kind::Added) {
                if line.unended {
                    replacement.extend_from_slice(line.text);
                } else if takes_files_endings {
                    replacement.extend_from_slice(line.text.strip_suffix(b"\r").unwrap_or(line.text));
                    replacement.extend_from_slice(self.ending);
                } else {
                    replacement.extend_from_slice(line.text);
                    replacement.push(b'\n');
                }
            }
            if run[0].kind != Kind::Context {
                splices.push(Splice { range, replacement, hunk });
            }
        }
        splices
    }

    /// Whether the hunk's line endings are not the file's. Without old lines to show it, it never saw the file's.
    fn has_other_endings(&self, hunk: &Hunk, start: usize) -> bool {
        let pairs = hunk.old_lines().zip(&self.lines[start..]);
        let mut whole_lines = pairs.filter(|(_, real)| real.ends_with(b"\n")).peekable();
        if whole_lines.peek().is_none() {
            return !self.is_exact && self.ending == b"\r\n";
        }
        whole_lines.any(|(line, real)| line.text.ends_with(b"\r") != real.ends_with(b"\r\n"))
    }

    fn spliced(&self, splices: &[Splice]) -> Vec<u8> {
        let mut new = Vec::new();
        let mut push = |text: &[u8]| {
            if !text.is_empty() && new.last().is_some_and(|last| *last != b'\n') {
                new.extend_from_slice(self.ending);
            }
            new.extend_from_slice(text);
        };
        let mut next = 0;
        for splice in splices {
            self.lines[next..splice.range.start].iter().for_each(|line| push(line));
            push(&splice.replacement);
            next = splice.range.end;
        }
        self.lines[next..].iter().for_each(|line| push(line));
        new
    }
}
