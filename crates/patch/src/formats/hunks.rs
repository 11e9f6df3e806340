//! Reads one hunk of a unified diff. Its lines decide where it ends; its header's counts only settle doubts.

use crate::edit::{Format, Hunk, HunkLine, Kind, Place};
use crate::text::Line;

pub fn starts(lines: &[Line]) -> bool {
    lines.first().is_some_and(|line| line.starts_with("@@"))
}

pub fn starts_names(lines: &[Line]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

/// The end of git's mails, which looks like a removal.
pub fn starts_signature(lines: &[Line]) -> bool {
    let is_version = |line: &Line| line.text.first().is_some_and(u8::is_ascii_alphanumeric);
    matches!(lines, [dashes, version, ..]
        if dashes.trimmed() == b"--" && is_version(version) && !version.starts_with("diff "))
}

pub fn take<'a>(rest: &mut &[Line<'a>], format: Format) -> Result<Hunk<'a>, String> {
    let header = rest[0];
    if header.starts_with("@@@") {
        return Err(header.refuse("this is a merge's combined diff; make a diff against the base alone"));
    }
    let old = range(header, '-');
    let counts = old.zip(range(header, '+')).map(|((_, old), (_, new))| [old, new]);
    let after = &rest[1..];
    let body = &after[..length(after, counts, format)];
    *rest = &after[body.len()..];

    let mut lines: Vec<HunkLine> = Vec::new();
    for line in body {
        match HunkLine::signed(line.under(header)) {
            Some(line) => lines.push(line),
            None => {
                lines.last_mut().ok_or_else(|| line.refuse("this marker follows no line"))?.unended = true
            }
        }
    }
    let has_old_lines = lines.iter().any(|line| line.kind != Kind::Added);
    let place = match old {
        Some((start, _)) if has_old_lines => Place::Stated(start.saturating_sub(1)),
        // A hunk without old lines is numbered by the line before it.
        Some((start, 0)) => Place::Stated(start),
        _ => Place::Unstated,
    };
    let hunk = Hunk { header, place, counts, lines };
    if hunk.changes_nothing() {
        return Err(header.refuse(
            "this hunk changes nothing, or is cut off; its added lines start with + and its removed ones with -",
        ));
    }
    Ok(hunk)
}

/// How many of these lines are the hunk's.
fn length(lines: &[Line], counts: Option<[usize; 2]>, format: Format) -> usize {
    let starts_file =
        |at: usize| starts_names(&lines[at..]) && (at + 2 == lines.len() || starts(&lines[at + 2..]));
    let is_signed = |at: usize| HunkLine::signed(lines[at].text).is_some() || lines[at].starts_with("\\");
    let end = (0..lines.len()).find(|at| !is_signed(*at) || starts_file(*at)).unwrap_or(lines.len());

    // In git's diffs another header starts the next file, so `---` and `+++` can be a hunk's last lines.
    let reach = if format == Format::Git && starts_file(end) { end + 2 } else { end };
    if let Some(counted) = counts.and_then(|counts| counted_length(&lines[..reach], counts))
        && (counted..end).all(|at| lines[at].is_blank() || starts_signature(&lines[at..]))
    {
        return counted;
    }
    let is_padding = |at: &usize| {
        (lines[*at].is_blank() && !matches!(lines[*at].text, b" " | b" \r"))
            || starts_signature(&lines[*at..])
    };
    end - (0..end).rev().take_while(is_padding).count()
}

/// The start and the count in `-START,COUNT` or `+START,COUNT`.
fn range(header: Line, sign: char) -> Option<(usize, usize)> {
    let header = String::from_utf8_lossy(header.text);
    let word = header.split("@@").nth(1)?.split_whitespace().find_map(|word| word.strip_prefix(sign))?;
    let (start, count) = word.split_once(',').unwrap_or((word, "1"));
    start.parse().ok().zip(count.parse().ok())
}

/// How many lines give exactly these counts, with any marker after the last.
fn counted_length(lines: &[Line], [mut old, mut new]: [usize; 2]) -> Option<usize> {
    for (index, line) in lines.iter().enumerate() {
        let Some(HunkLine { kind, .. }) = HunkLine::signed(line.text) else { continue };
        if old == 0 && new == 0 {
            return Some(index);
        }
        old = old.checked_sub(usize::from(kind != Kind::Added))?;
        new = new.checked_sub(usize::from(kind != Kind::Removed))?;
    }
    (old == 0 && new == 0).then_some(lines.len())
}
