//! Markdown's fenced blocks.

use crate::formats::search_replace;
use crate::text::Line;

pub struct Block<'a> {
    pub opening: Line<'a>,
    /// What follows the opening fence, such as `diff`.
    pub language: &'a [u8],
    /// Without the indent that a list's item gives the whole block.
    pub lines: Vec<Line<'a>>,
}

struct Fence<'a> {
    indent: &'a [u8],
    marks: &'a [u8],
    language: &'a [u8],
}

fn fence(line: Line<'_>) -> Option<Fence<'_>> {
    let (indent, text) = line.text.split_at(line.text.len() - line.text.trim_ascii_start().len());
    let mark = text.first().filter(|mark| b"`~".contains(mark))?;
    let (marks, language) = text.split_at(text.iter().take_while(|byte| *byte == mark).count());
    (marks.len() >= 3 && !language.contains(&b'`')).then(|| Fence {
        indent,
        marks,
        language: language.trim_ascii(),
    })
}

/// The block that starts at the first line, if one does.
pub fn take<'a>(rest: &mut &[Line<'a>]) -> Result<Option<Block<'a>>, String> {
    let opening = rest[0];
    let Some(open) = fence(opening) else { return Ok(None) };
    // A fence among a hunk's context has one more space.
    let closes = |close: Fence| {
        close.marks.starts_with(open.marks)
            && close.language.is_empty()
            && close.indent.len() <= open.indent.len()
    };
    let first = rest[1..].iter().find(|line| !line.is_blank());
    let indent = if first.is_some_and(|line| line.text.starts_with(open.indent)) { open.indent } else { b"" };
    let mut lines = Vec::new();
    let mut in_search_replace = false;
    for &line in &rest[1..] {
        if !in_search_replace && fence(line).is_some_and(closes) {
            *rest = &rest[lines.len() + 2..];
            return Ok(Some(Block { opening, language: open.language, lines }));
        }
        let text = match line.text.strip_prefix(indent) {
            Some(text) => text,
            None if line.is_blank() => b"",
            None => return Err(line.refuse("this line is indented less than the block that it is in")),
        };
        let line = Line { text, ..line };
        in_search_replace =
            search_replace::is_start(line) || (in_search_replace && !search_replace::is_end(line));
        lines.push(line);
    }
    Err(opening.refuse("this block is never closed, so the reply may be cut off"))
}
