//! Tells a diff that was cut off from one that is only counted wrongly, where nothing closes it.

use crate::blob;
use crate::edit::{Action, Body, Edit, Hunk, HunkLine, Kind, Place};
use crate::reply::Ending;
use crate::text::file_lines;

/// Of the last edit, which turned `old` into `new`.
pub fn check(edit: &Edit, ending: Ending, old: &[u8], new: &[u8]) -> Result<(), String> {
    // A deletion must remove every line, and a binary patch has a checksum.
    if ending == Ending::Closed || edit.action == Action::Delete || matches!(edit.body, Body::Binary(_)) {
        return Ok(());
    }
    let creates = edit.action == Action::Create;
    if let Some([old_id, new_id]) = edit.ids {
        if blob::has_id(new, new_id) {
            return Ok(());
        }
        // Models make ids up, so only the old content's shows that git wrote them. A new file has none.
        let is_gits = if creates { ending == Ending::MidLine } else { blob::has_id(old, old_id) };
        if is_gits && !edit.hunks().iter().any(has_more_lines_than_counted) {
            return Err(edit.start.refuse(
                "the result is not the file that the `index` line names, so the diff may be cut off; \
                 if you changed the diff by hand, take that line out",
            ));
        }
    }
    match edit.hunks().last() {
        None if creates => Err(edit.start.refuse("the new file's lines are left out, so the diff may be cut off")),
        Some(hunk) if looks_cut(hunk, edit.is_dated, ending, old, new) => Err(hunk.header.refuse(
            "this hunk ends early, so the diff may be cut off; if it is whole, mend its counts or put it in a fence",
        )),
        _ => Ok(()),
    }
}

fn has_more_lines_than_counted(hunk: &Hunk) -> bool {
    hunk.counts
        .is_some_and(|counts| hunk.lengths().into_iter().zip(counts).any(|(length, count)| length > count))
}

fn looks_cut(hunk: &Hunk, is_dated: bool, ending: Ending, old: &[u8], new: &[u8]) -> bool {
    if hunk.is_counted_right() {
        return false;
    }
    let is_context = |line: &&HunkLine| line.kind == Kind::Context;
    let leading = hunk.lines.iter().take_while(is_context).count();
    let trailing = hunk.lines.iter().rev().take_while(is_context).count();
    let old = file_lines(old);
    let start = if let Place::Stated(start) = hunk.place { start.min(old.len()) } else { 0 };
    match hunk.counts {
        // A cut can explain these counts: the hunk is within them, and they are within the file.
        Some([old_count, new_count])
            if !has_more_lines_than_counted(hunk) && old_count <= old.len() - start =>
        {
            let [old_length, new_length] = hunk.lengths();
            let missing = &old[start + old_length..start + old_count];
            let was_trimmed = missing.len() == new_count - new_length
                && missing.iter().all(|line| line.trim_ascii().is_empty());
            !was_trimmed && (is_dated || trailing < leading.max(1))
        }
        _ => {
            let last_new = hunk.lines.iter().rfind(|line| line.kind != Kind::Removed);
            let ends_file =
                last_new.is_some_and(|line| new.trim_ascii_end().ends_with(line.text.trim_ascii_end()));
            ending == Ending::MidLine && leading > 0 && trailing == 0 && !ends_file
        }
    }
}
