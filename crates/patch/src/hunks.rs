//! Reads one hunk. Its lines decide where it ends; its header's counts only settle doubts.

use super::Line;
use super::parse::starts_section;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Context,
    Removed,
    Added,
}

#[derive(Debug)]
pub struct HunkLine<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// Marked with `\ No newline at end of file`.
    pub unended: bool,
}

#[derive(Debug)]
pub struct Hunk<'a> {
    pub header: Line<'a>,
    /// The index in the old file at which the header says that it starts.
    pub stated: Option<usize>,
    pub lines: Vec<HunkLine<'a>>,
    /// A blank line follows it, so what comes next may be prose.
    pub ends_cleanly: bool,
    /// Its header's counts are right, so no line of it is missing.
    pub is_whole: bool,
}

/// `rest` starts at an `@@` line.
pub fn parse<'a>(rest: &mut &[Line<'a>]) -> Result<Hunk<'a>, String> {
    let header = rest[0];
    let [old, new] = ['-', '+'].map(|sign| range(header.text, sign));
    let after = &rest[1..];
    let in_hunk = |index: &usize| {
        !starts_section(&after[*index..])
            && matches!(after[*index].text, [] | b"\r" | [b' ' | b'+' | b'-' | b'\\', ..])
    };
    let greedy = (0..after.len()).take_while(in_hunk).count();
    let is_blank = |line: &Line| matches!(line.text, b"" | b"\r");

    // git's mails end in a signature that looks like a removal.
    let only_trailers =
        |length: &usize| after[*length..greedy].iter().all(|line| is_blank(line) || line.text == b"-- ");
    let counted = old
        .zip(new)
        .and_then(|((_, old), (_, new))| counted_length(&after[..greedy], old, new))
        .filter(only_trailers);
    let length = counted.unwrap_or_else(|| {
        after[..greedy].iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1)
    });

    let mut lines: Vec<HunkLine> = Vec::new();
    for line in &after[..length] {
        match kind_of(line) {
            Some(kind) => lines.push(HunkLine {
                kind,
                text: line.text.get(usize::from(!is_blank(line))..).unwrap_or_default(),
                unended: false,
            }),
            None => {
                lines.last_mut().ok_or_else(|| line.refuse("this marker follows no line"))?.unended = true
            }
        }
    }
    if lines.iter().all(|line| line.kind == Kind::Context) {
        return Err(header
            .refuse("this hunk changes nothing; its added lines start with + and its removed ones with -"));
    }
    *rest = &after[greedy..];
    // A hunk without old lines is numbered by the line before it.
    let has_old_lines = lines.iter().any(|line| line.kind != Kind::Added);
    let stated = old.filter(|(_, count)| has_old_lines || *count == 0);
    let stated = stated.map(|(start, _)| start.saturating_sub(usize::from(has_old_lines)));
    Ok(Hunk { header, stated, lines, ends_cleanly: length < greedy, is_whole: counted.is_some() })
}

fn kind_of(line: &Line) -> Option<Kind> {
    match line.text.first() {
        Some(b'+') => Some(Kind::Added),
        Some(b'-') => Some(Kind::Removed),
        Some(b'\\') => None,
        _ => Some(Kind::Context),
    }
}

/// The start and the count in `-START,COUNT` or `+START,COUNT`.
fn range(header: &[u8], sign: char) -> Option<(usize, usize)> {
    let header = String::from_utf8_lossy(header);
    let word = header.split("@@").nth(1)?.split_whitespace().find_map(|word| word.strip_prefix(sign))?;
    let (start, count) = word.split_once(',').unwrap_or((word, "1"));
    start.parse().ok().zip(count.parse().ok())
}

/// How many lines give exactly these counts, with any marker after the last.
fn counted_length(lines: &[Line], mut old: usize, mut new: usize) -> Option<usize> {
    for (index, line) in lines.iter().enumerate() {
        let Some(kind) = kind_of(line) else { continue };
        if old == 0 && new == 0 {
            return Some(index);
        }
        old = old.checked_sub(usize::from(kind != Kind::Added))?;
        new = new.checked_sub(usize::from(kind != Kind::Removed))?;
    }
    (old == 0 && new == 0).then_some(lines.len())
}

impl Hunk<'_> {
    pub fn only_adds(&self) -> bool {
        self.lines.iter().all(|line| line.kind == Kind::Added)
    }
}
