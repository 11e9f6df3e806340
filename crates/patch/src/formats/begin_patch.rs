//! Edits between `*** Begin Patch` and `*** End Patch`.

use super::names;
use crate::edit::{Action, Body, Edit, Format, Hunk, HunkLine, Kind, Place};
use crate::text::Line;

pub fn starts(lines: &[Line]) -> bool {
    let wrapped = lines.first().is_some_and(|line| here_document(*line).is_some());
    lines.get(usize::from(wrapped)).is_some_and(|line| line.trimmed() == b"*** Begin Patch")
}

/// The word that ends `apply_patch <<'WORD'`.
fn here_document(line: Line<'_>) -> Option<&[u8]> {
    line.after("apply_patch <<")?.split(|byte| b"'\"".contains(byte)).find(|word| !word.is_empty())
}

pub fn take<'a>(rest: &mut &[Line<'a>]) -> Result<Vec<Edit<'a>>, String> {
    let last_word = here_document(rest[0]);
    let lines = &rest[usize::from(last_word.is_some())..];
    let end = lines.iter().position(|line| line.trimmed() == b"*** End Patch");
    let end =
        end.ok_or_else(|| lines[0].refuse("no `*** End Patch` follows, so the patch may be cut off"))?;
    *rest = &lines[end + 1..];
    if rest.first().is_some_and(|line| Some(line.trimmed()) == last_word) {
        *rest = &rest[1..];
    }
    let goes_on = |line: &Line| {
        !line.starts_with("*** ") || line.starts_with("*** Move to:") || line.starts_with("*** End of File")
    };
    let files = lines[1..end].chunk_by(|_, next| goes_on(next));
    files.filter(|lines| !lines.iter().all(|line| line.is_blank())).map(file).collect()
}

fn file<'a>(lines: &[Line<'a>]) -> Result<Edit<'a>, String> {
    let start = lines[0];
    let mut body = without_last_empty_lines(&lines[1..]);
    let actions = [
        ("*** Add File:", Action::Create),
        ("*** Delete File:", Action::Delete),
        ("*** Update File:", Action::Change),
    ];
    let (name, action) = actions
        .into_iter()
        .find_map(|(marker, action)| Some((start.after(marker)?, action)))
        .ok_or_else(|| start.refuse("expected `*** Add File:`, `*** Update File:` or `*** Delete File:`"))?;
    let mut edit = Edit::new(start, Format::BeginPatch, action, names::path(name));
    if action == Action::Change
        && let Some(target) = body.first().and_then(|line| line.after("*** Move to:"))
    {
        edit.action = Action::Rename;
        edit.names[1] = names::path(target);
        body = &body[1..];
    }
    if action == Action::Create
        && let Some(line) = body.iter().find(|line| !line.starts_with("+"))
    {
        return Err(line.refuse("each line of an added file starts with +"));
    }
    let hunks = body.chunk_by(|line, next| line.starts_with("@@") || !next.starts_with("@@"));
    let hunks = hunks.map(|lines| hunk(lines, start)).collect::<Result<Vec<_>, _>>()?;
    if edit.action == Action::Change && hunks.iter().all(Hunk::changes_nothing) {
        return Err(start.refuse("this changes nothing; added lines start with + and removed ones with -"));
    }
    edit.body = Body::Hunks(hunks);
    Ok(edit)
}

fn hunk<'a>(lines: &[Line<'a>], start: Line) -> Result<Hunk<'a>, String> {
    let header = lines[0];
    let (headers, body) = lines.split_at(lines.iter().take_while(|line| line.starts_with("@@")).count());
    let mut body = without_last_empty_lines(body);
    let mut place = Place::After(headers.iter().filter_map(|line| anchor(*line)).collect());
    if let [before @ .., last] = body
        && last.starts_with("*** End of File")
    {
        place = Place::AtEnd;
        body = before;
    }
    let signed = |line: &Line<'a>| {
        HunkLine::signed(line.under(start))
            .ok_or_else(|| line.refuse("each line of a hunk starts with a space, + or -"))
    };
    let lines = body.iter().map(signed).collect::<Result<Vec<_>, _>>()?;
    if lines.iter().all(|line| line.kind == Kind::Context && line.text.is_empty()) {
        return Err(header.refuse("this hunk is empty"));
    }
    Ok(Hunk { header, place, counts: None, lines })
}

/// The line of the file that follows `@@`. A unified diff's numbers are none.
fn anchor(header: Line<'_>) -> Option<&[u8]> {
    let text = header.after("@@")?;
    let is_numbers = matches!(text, [b'-', b'0'..=b'9', ..]);
    let text = text.strip_suffix(b"@@").unwrap_or(text).trim_ascii();
    (!is_numbers && !matches!(text, b"" | b"...")).then_some(text)
}

fn without_last_empty_lines<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    let empty = lines.iter().rev().take_while(|line| matches!(line.text, b"" | b"\r")).count();
    &lines[..lines.len() - empty]
}
