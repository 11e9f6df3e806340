//! A block of `<<<<<<< SEARCH`, old lines, `=======`, new lines and `>>>>>>> REPLACE`.

use super::names;
use crate::compare::shared_ends;
use crate::edit::{Action, Body, Edit, Format, Hunk, HunkLine, Kind, Place};
use crate::text::Line;

/// Whether the line is five to nine of one of `signs`, and then `word`.
fn is_marker(line: Line, signs: &[u8], word: &str) -> bool {
    let length = line.text.iter().take_while(|byte| signs.contains(byte) && **byte == line.text[0]).count();
    (5..=9).contains(&length) && line.text[length..].trim_ascii() == word.as_bytes()
}

pub fn is_start(line: Line) -> bool {
    is_marker(line, b"<-", "SEARCH")
}

pub fn is_end(line: Line) -> bool {
    is_marker(line, b">+", "REPLACE")
}

pub fn starts(lines: &[Line]) -> bool {
    lines.first().is_some_and(|line| is_start(*line))
}

/// The path on a line that holds nothing else, but for Markdown's marks.
pub fn file_name(line: Line) -> Option<String> {
    let text = String::from_utf8_lossy(line.text);
    let is_mark = |character: char| "#*`:".contains(character) || character.is_whitespace();
    let text = text.trim_matches(is_mark);
    let text = text.strip_prefix("File:").unwrap_or(text).trim_matches(is_mark);
    let first_word = text.split(' ').next()?;
    let is_path =
        first_word.contains(['/', '\\']) || (first_word == text && text.trim_end_matches('.').contains('.'));
    is_path.then(|| names::path(text.as_bytes()))
}

pub fn take<'a>(rest: &mut &[Line<'a>], name: String) -> Result<Edit<'a>, String> {
    let start = rest[0];
    let end =
        (1..rest.len()).find(|at| is_end(rest[*at]) || is_start(rest[*at])).filter(|at| is_end(rest[*at]));
    let end =
        end.ok_or_else(|| start.refuse("no `>>>>>>> REPLACE` ends this block, so it may be cut off"))?;
    let halves: Vec<_> = rest[1..end].split(|line| is_marker(*line, b"=", "")).collect();
    let [old, new] = halves[..] else {
        return Err(
            start.refuse("this block needs exactly one `=======` line, between the old lines and the new")
        );
    };
    *rest = &rest[end + 1..];

    let action = if old.is_empty() { Action::Create } else { Action::Change };
    let [old, new] = [old, new].map(|half| half.iter().map(|line| line.under(start)).collect::<Vec<_>>());
    let hunk = Hunk { header: start, place: Place::Unstated, counts: None, lines: hunk_lines(&old, &new) };
    if action == Action::Change && hunk.changes_nothing() {
        return Err(start.refuse("this block changes nothing"));
    }
    let mut edit = Edit::new(start, Format::SearchReplace, action, name);
    edit.body = Body::Hunks(vec![hunk]);
    Ok(edit)
}

/// The lines with which both halves start or end are context, so they stay as the file has them.
fn hunk_lines<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Vec<HunkLine<'a>> {
    let (before, after) = shared_ends(old, new);
    let runs = [
        (Kind::Context, &old[..before]),
        (Kind::Removed, &old[before..old.len() - after]),
        (Kind::Added, &new[before..new.len() - after]),
        (Kind::Context, &old[old.len() - after..]),
    ];
    runs.into_iter().flat_map(|(kind, run)| run.iter().map(move |text| HunkLine::new(kind, text))).collect()
}
