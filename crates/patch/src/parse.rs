//! Finds the files' diffs among whatever is wrapped around them.

use super::Line;
use super::hunks::{self, Hunk};

#[derive(Debug)]
pub struct FileDiff<'a> {
    pub start: Line<'a>,
    /// What follows `diff --git `.
    pub git: Option<&'a [u8]>,
    /// What follows `--- ` and `+++ `.
    pub names: Option<[&'a [u8]; 2]>,
    /// From `rename` or `copy` lines.
    pub moved: [Option<&'a [u8]>; 2],
    pub copies: bool,
    pub creates: bool,
    pub deletes: bool,
    pub body: Body<'a>,
}

#[derive(Debug)]
pub enum Body<'a> {
    Hunks(Vec<Hunk<'a>>),
    Binary(Vec<&'a [u8]>),
}

pub fn parse(diff: &[u8]) -> Result<Vec<FileDiff<'_>>, String> {
    let mut lines = split(diff);
    outdent_blocks(&mut lines);
    let mut files = Vec::new();
    let mut fenced = false;
    for part in lines.split(|line| is_fence(line.text)) {
        parse_part(part, fenced, &mut files)?;
        fenced = !fenced;
    }
    if files.is_empty() {
        return Err("this is not a unified diff: it has no `--- OLD` and `+++ NEW` lines".into());
    }
    Ok(files)
}

/// If the diff's own headers end in CRLF, every line has a CR that is not the sources'.
fn split(diff: &[u8]) -> Vec<Line<'_>> {
    let raw = || diff.strip_suffix(b"\n").unwrap_or(diff).split(|byte| *byte == b'\n');
    let is_header = |text: &&[u8]| text.starts_with(b"+++ ") || text.starts_with(b"diff --git ");
    let crlf = raw().find(is_header).is_some_and(|header| header.ends_with(b"\r"));
    (1..)
        .zip(raw())
        .map(|(number, text)| Line {
            number,
            text: text.strip_suffix(b"\r").filter(|_| crlf).unwrap_or(text),
        })
        .collect()
}

fn is_fence(text: &[u8]) -> bool {
    text.starts_with(b"```") || text.starts_with(b"~~~")
}

/// A block under an item of a Markdown list is indented as a whole. One space before a fence is context.
fn outdent_blocks(lines: &mut [Line]) {
    let mut indent: &[u8] = b"";
    for index in 0..lines.len() {
        let text = lines[index].text;
        let (blanks, rest) = text.split_at(text.len() - text.trim_ascii_start().len());
        let next = lines.get(index + 1).and_then(|next| next.text.strip_prefix(blanks)).unwrap_or_default();
        let holds_a_diff = ["--- ", "diff ", "@@"].iter().any(|start| next.starts_with(start.as_bytes()));
        if indent.is_empty() && blanks != b" " && is_fence(rest) && holds_a_diff {
            (indent, lines[index].text) = (blanks, rest);
        } else if let Some(text) = text.strip_prefix(indent).or(rest.is_empty().then_some(rest)) {
            lines[index].text = text;
            indent = if is_fence(text) { b"" } else { indent };
        }
    }
}

fn starts_names(lines: &[Line]) -> bool {
    matches!(lines, [old, new, ..] if old.text.starts_with(b"--- ") && new.text.starts_with(b"+++ "))
}

/// Where a hunk ends at the latest.
pub fn starts_section(lines: &[Line]) -> bool {
    let has_hunk = || lines.get(2).is_none_or(|next| next.text.starts_with(b"@@"));
    lines.first().is_none_or(|line| line.text.starts_with(b"@@") || line.text.starts_with(b"diff --git "))
        || (starts_names(lines) && has_hunk())
}

/// One stretch between Markdown fences, or the whole text if it has none.
fn parse_part<'a>(mut rest: &[Line<'a>], fenced: bool, files: &mut Vec<FileDiff<'a>>) -> Result<(), String> {
    // Prose may have bullets. Right after a hunk, or in a block of code, such a line is a change with no place.
    let mut in_prose = !fenced;
    while let Some(&line) = rest.first() {
        if line.text.starts_with(b"diff --git ") || starts_names(rest) {
            files.push(header(&mut rest)?);
            in_prose = false;
        } else if line.text.starts_with(b"@@") {
            let Some(Body::Hunks(hunks)) = files.last_mut().map(|file| &mut file.body) else {
                return Err(line
                    .refuse("this hunk names no file; put `--- a/src/FILE` and `+++ b/src/FILE` before it"));
            };
            let hunk = hunks::parse(&mut rest)?;
            let prose_follows = !fenced && hunk.ends_cleanly;
            // Unless the counts vouch for its end, a later bullet may be one of the hunk's own removals.
            in_prose = prose_follows && hunk.is_whole;
            if !hunk.is_whole && !prose_follows && !starts_section(rest) && !is_between_files(rest[0]) {
                return Err(rest[0].refuse(
                    "this line may belong to the hunk above; each line of a hunk starts with a space, + or -",
                ));
            }
            hunks.push(hunk);
        } else {
            check_stray(line, in_prose)?;
            rest = &rest[1..];
        }
    }
    Ok(())
}

/// What diff tools write between one file's hunks and the next file's names.
fn is_between_files(line: Line) -> bool {
    ["diff ", "index ", "Index: ", "====", "Only in ", "Binary files "]
        .iter()
        .any(|start| line.text.starts_with(start.as_bytes()))
}

fn check_stray(line: Line, in_prose: bool) -> Result<(), String> {
    let text = line.text.trim_ascii_end();
    let is_rule = text.len() > 1 && text.iter().all(|byte| *byte == b'-');
    let is_bullet = in_prose && (text.starts_with(b"- ") || text.starts_with(b"--"));
    if text.starts_with(b"Binary files ") && text.ends_with(b" differ") {
        Err(line.refuse("a binary file's change is left out; make the diff with `git diff --binary`"))
    } else if text.starts_with(b"Only in ") && text.contains(&b':') {
        Err(line.refuse("a file's content is left out; make the diff with `diff -ruN`"))
    } else if ["@@", "+++ "].iter().any(|start| text.trim_ascii_start().starts_with(start.as_bytes())) {
        Err(line
            .refuse("this part of the diff is indented, and has no fence of its own; take the indent away"))
    } else if text.starts_with(b"+") || (text.starts_with(b"-") && !is_rule && !is_bullet) {
        Err(line.refuse(
            "this change is in no hunk; each line of a hunk, from its `@@` on, starts with a space, + or -",
        ))
    } else {
        Ok(())
    }
}

fn header<'a>(rest: &mut &[Line<'a>]) -> Result<FileDiff<'a>, String> {
    let start = rest[0];
    let git = start.text.strip_prefix(b"diff --git ");
    let body = Body::Hunks(Vec::new());
    let mut file = FileDiff {
        start,
        git,
        names: None,
        moved: [None; 2],
        copies: false,
        creates: false,
        deletes: false,
        body,
    };
    *rest = &rest[usize::from(git.is_some())..];
    while let Some(&line) = rest.first() {
        let after = |prefix: &str| line.text.strip_prefix(prefix.as_bytes());
        let is_about_mode = ["old mode ", "new mode ", "new file mode ", "deleted file mode ", "index "]
            .iter()
            .any(|prefix| after(prefix).is_some());
        if starts_names(rest) {
            file.names = Some([&rest[0].text[4..], &rest[1].text[4..]]);
            *rest = &rest[2..];
            break;
        } else if is_about_mode {
            if line.text.ends_with(b" 120000") || line.text.ends_with(b" 160000") {
                return Err(line.refuse(format_args!(
                    "{} is a symlink or a submodule; only plain files can be sources",
                    file.label()
                )));
            }
            file.creates |= after("new file").is_some();
            file.deletes |= after("deleted file").is_some();
        } else if let Some(from) = after("rename from ").or(after("copy from ")) {
            (file.moved[0], file.copies) = (Some(from), after("copy").is_some());
        } else if let Some(to) = after("rename to ").or(after("copy to ")) {
            file.moved[1] = Some(to);
        } else if line.text == b"GIT binary patch" {
            let block: Vec<&[u8]> =
                rest[1..].iter().map(|line| line.text).take_while(|text| !text.is_empty()).collect();
            *rest = &rest[1 + block.len()..];
            file.body = Body::Binary(block);
            break;
        } else if after("similarity index ").or(after("dissimilarity index ")).is_none() {
            break;
        }
        *rest = &rest[1..];
    }
    Ok(file)
}

impl FileDiff<'_> {
    fn label(&self) -> String {
        String::from_utf8_lossy(
            self.git.and_then(|names| names.rsplit(|byte| *byte == b' ').next()).unwrap_or_default(),
        )
        .into_owned()
    }
}
