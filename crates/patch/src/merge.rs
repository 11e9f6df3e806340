//! A three-way merge of trees. A change is either in the result, or its file is listed as a conflict.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use arh_contract::Tree;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;

use crate::compare::{Change, Comparer};
use crate::text::{count_lines, file_lines};

/// Of a file that both sides changed. It bounds the memory that merging takes.
const MAX_LINES: usize = 4_000_000;

pub struct Merged {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Text files among these hold conflict markers. Of a file that one side deleted, the other's version was kept;
    /// of the rest, ours.
    pub conflicts: Vec<String>,
}

/// Joins what `ours` and `theirs` each changed since `ancestor`. The error says why nothing was merged.
pub fn merge(ancestor: &Tree, ours: &Tree, theirs: &Tree, their_name: &str) -> Result<Merged, String> {
    let trees = [ancestor, ours, theirs];
    let paths: BTreeSet<&String> = trees.iter().flat_map(|tree| tree.files().keys()).collect();
    let mut comparer = Comparer::default();
    let mut files = BTreeMap::new();
    let mut conflicts = BTreeSet::new();
    for path in paths {
        let [before, mine, other] = trees.map(|tree| tree.files().get(path).map(Vec::as_slice));
        let is_text = || [before, mine, other].iter().flatten().all(|content| !content.contains(&0));
        let merged = match (mine, other) {
            _ if mine == before => other.map(<[u8]>::to_vec),
            _ if other == before || other == mine => mine.map(<[u8]>::to_vec),
            (Some(mine), Some(other)) if is_text() => {
                let versions = [before.unwrap_or_default(), mine, other];
                if versions.iter().any(|content| count_lines(content) > MAX_LINES) {
                    return Err(format!(
                        "{FOLDER}/{path} has over {} lines, too many to merge",
                        commas(MAX_LINES)
                    ));
                }
                let text = merge_text(versions, their_name, &mut comparer);
                if text.has_conflict {
                    conflicts.insert(path.clone());
                }
                Some(text.content)
            }
            _ => {
                conflicts.insert(path.clone());
                mine.or(other).map(<[u8]>::to_vec)
            }
        };
        files.extend(merged.map(|content| (path.clone(), content)));
    }
    for path in files_against_folders(&files) {
        if !ours.files().contains_key(&path) {
            files.remove(&path);
        }
        conflicts.insert(path);
    }
    Ok(Merged { files, conflicts: conflicts.into_iter().collect() })
}

/// The files of [`merge`], unless there is a conflict.
pub fn merge_cleanly(ancestor: &Tree, ours: &Tree, theirs: &Tree) -> Option<BTreeMap<String, Vec<u8>>> {
    let merged = merge(ancestor, ours, theirs, "").ok()?;
    merged.conflicts.is_empty().then_some(merged.files)
}

/// Each file that has the name of a folder, and the files in that folder.
fn files_against_folders(files: &BTreeMap<String, Vec<u8>>) -> BTreeSet<String> {
    let mut clashing = BTreeSet::new();
    for path in files.keys() {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        for file in folders.filter(|folder| files.contains_key(*folder)) {
            clashing.extend([file.to_owned(), path.clone()]);
        }
    }
    clashing
}

#[derive(Default)]
struct MergedText {
    content: Vec<u8>,
    has_conflict: bool,
}

/// One side's lines, and its changes to the ancestor that are not merged yet.
struct Side<'a> {
    lines: &'a [&'a [u8]],
    changes: &'a [Change],
}

fn merge_text(versions: [&[u8]; 3], their_name: &str, comparer: &mut Comparer) -> MergedText {
    let [ancestor, ours, theirs] = versions.map(file_lines);
    let our_changes = comparer.changes(&ancestor, &ours);
    let their_changes = comparer.changes(&ancestor, &theirs);
    let mut sides =
        [Side { lines: &ours, changes: &our_changes }, Side { lines: &theirs, changes: &their_changes }];
    let mut merged = MergedText::default();
    let mut next = 0;
    while let Some(region) = next_region(&sides) {
        merged.push(&ancestor[next..region.start]);
        next = region.end;
        match sides.each_mut().map(|side| side.take(&region)) {
            [Some(ours), Some(theirs)] if ours != theirs => merged.push_conflict(ours, theirs, their_name),
            [ours, theirs] => merged.push(ours.or(theirs).unwrap_or_default()),
        }
    }
    merged.push(&ancestor[next..]);
    merged
}

/// The ancestor's lines under the first change, and under all that overlap or touch it in turn.
fn next_region(sides: &[Side; 2]) -> Option<Range<usize>> {
    let mut left = sides.each_ref().map(|side| side.changes);
    let start = left.iter().filter_map(|changes| Some(changes.first()?.old.start)).min()?;
    let mut end = start;
    while let Some(changes) =
        left.iter_mut().find(|changes| changes.first().is_some_and(|next| next.old.start <= end))
    {
        end = end.max(changes.split_off_first()?.old.end);
    }
    Some(start..end)
}

impl<'a> Side<'a> {
    /// This side's lines for the region, if it changed any.
    fn take(&mut self, region: &Range<usize>) -> Option<&'a [&'a [u8]]> {
        let count = self.changes.iter().take_while(|change| change.old.start <= region.end).count();
        let changes = self.changes.split_off(..count)?;
        let first = changes.first()?;
        let last = changes.last()?;
        let start = first.new.start - (first.old.start - region.start);
        let end = last.new.end + (region.end - last.old.end);
        Some(&self.lines[start..end])
    }
}

impl MergedText {
    fn push(&mut self, lines: &[&[u8]]) {
        lines.iter().for_each(|line| self.content.extend_from_slice(line));
    }

    fn push_conflict(&mut self, ours: &[&[u8]], theirs: &[&[u8]], their_name: &str) {
        self.has_conflict = true;
        let ending =
            if ours.iter().chain(theirs).any(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        for (marker, lines) in
            [("<<<<<<< yours", ours), ("=======", theirs), (&format!(">>>>>>> {their_name}"), &[])]
        {
            if self.content.last().is_some_and(|last| *last != b'\n') {
                self.content.extend(ending.bytes());
            }
            self.content.extend(marker.bytes().chain(ending.bytes()));
            self.push(lines);
        }
    }
}
