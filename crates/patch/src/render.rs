//! Writes the difference of two trees as a diff that arh and git can apply.

use std::collections::BTreeSet;
use std::ops::Range;

use arh_contract::Tree;
use arh_contract::tree::FOLDER;

use crate::compare::Comparer;
use crate::text::file_lines;
use crate::{binary, blob};

const CONTEXT_LINES: usize = 3;

pub fn render(old: &Tree, new: &Tree) -> Vec<u8> {
    let mut comparer = Comparer::default();
    let mut diff = Vec::new();
    for path in old.files().keys().chain(new.files().keys()).collect::<BTreeSet<_>>() {
        let versions = [old, new].map(|tree| tree.files().get(path).map(Vec::as_slice));
        if versions[0] != versions[1] {
            write_file(path, versions, &mut comparer, &mut diff);
        }
    }
    diff
}

fn write_file(path: &str, versions: [Option<&[u8]>; 2], comparer: &mut Comparer, diff: &mut Vec<u8>) {
    let names = ["a", "b"].map(|side| format!("{side}/{FOLDER}/{path}"));
    diff.extend(format!("diff --git {} {}\n", names[0], names[1]).bytes());
    match versions {
        [None, _] => diff.extend(b"new file mode 100644\n"),
        [_, None] => diff.extend(b"deleted file mode 100644\n"),
        _ => {}
    }
    let [old, new] = versions.map(Option::unwrap_or_default);
    let is_binary = old.contains(&0) || new.contains(&0);
    if is_binary || old == new {
        // git takes no binary patch without the ids, and they show that an empty file is not one cut off.
        let [old_id, new_id] = versions.map(|content| content.map_or_else(|| "0".repeat(40), blob::id));
        diff.extend(format!("index {old_id}..{new_id}\n").bytes());
    }
    if is_binary {
        diff.extend(b"GIT binary patch\n");
        diff.extend(binary::literal(new));
    } else if old != new {
        // A tab ends a name that has spaces.
        let end = if path.contains(' ') { "\t" } else { "" };
        for ((signs, name), content) in ["---", "+++"].iter().zip(&names).zip(versions) {
            let name = if content.is_some() { format!("{name}{end}") } else { "/dev/null".into() };
            diff.extend(format!("{signs} {name}\n").bytes());
        }
        write_hunks(&file_lines(old), &file_lines(new), comparer, diff);
    }
}

fn write_hunks(old: &[&[u8]], new: &[&[u8]], comparer: &mut Comparer, diff: &mut Vec<u8>) {
    let changes = comparer.changes(old, new);
    for hunk in changes.chunk_by(|change, next| next.old.start - change.old.end <= 2 * CONTEXT_LINES) {
        let first = &hunk[0];
        let last = &hunk[hunk.len() - 1];
        let leading = first.old.start.min(CONTEXT_LINES);
        let trailing = (old.len() - last.old.end).min(CONTEXT_LINES);
        let old_range = first.old.start - leading..last.old.end + trailing;
        let new_range = first.new.start - leading..last.new.end + trailing;
        diff.extend(format!("@@ -{} +{} @@\n", numbered(&old_range), numbered(&new_range)).bytes());
        let mut next = old_range.start;
        for change in hunk {
            write_lines(b' ', &old[next..change.old.start], diff);
            write_lines(b'-', &old[change.old.clone()], diff);
            write_lines(b'+', &new[change.new.clone()], diff);
            next = change.old.end;
        }
        write_lines(b' ', &old[next..old_range.end], diff);
    }
}

fn numbered(range: &Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => format!("{}", range.end),
        length => format!("{},{length}", range.start + 1),
    }
}

fn write_lines(sign: u8, lines: &[&[u8]], diff: &mut Vec<u8>) {
    for line in lines {
        diff.push(sign);
        diff.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            diff.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
