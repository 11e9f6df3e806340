//! Finds the edits among whatever is wrapped around them.
//!
//! Every line must be part of an edit, of a commit's message, or prose. Any other may be a change that would be lost.

mod fence;
mod message;
mod prose;

use arh_contract::tree::PARENT_FILE;

use crate::edit::{Body, Edit, Format};
use crate::formats::{self, begin_patch, hunks, search_replace, unified};
use crate::text::{self, Line, contains};
use fence::Block;
use message::Message;

pub struct Reply<'a> {
    pub edits: Vec<Edit<'a>>,
    pub ending: Ending,
}

/// What shows that the last edit is all there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// A fence, a format's last marker, or a mail's signature.
    Closed,
    #[default]
    Open,
    /// Nothing, and the text has no last newline.
    MidLine,
}

pub fn read(text: &[u8]) -> Result<Reply<'_>, String> {
    let lines = text::lines(text);
    if let Some(line) = lines.iter().find(|line| line.starts_with("\x1b[")) {
        return Err(line.refuse("the diff holds a terminal's colour escapes; make it with --no-color"));
    }
    if !(0..lines.len()).any(|at| starts_any_edit(&lines[at..]) || contains(lines[at].text, "@@")) {
        return Err(NO_EDITS.into());
    }
    let mut reader = Reader::default();
    reader.read(&lines, false)?;
    reader.finish(text.ends_with(b"\n"))
}

const NO_EDITS: &str = "this is not a unified diff: it has no `--- OLD` and `+++ NEW` lines, \
                        nor a `*** Begin Patch` or a SEARCH/REPLACE block";

/// Also where it is indented, or lacks its header.
fn starts_any_edit(lines: &[Line]) -> bool {
    let outdented = [Line { text: lines[0].text.trim_ascii_start(), ..lines[0] }];
    formats::starts_edit(lines) || formats::starts_edit(&outdented) || hunks::starts(&outdented)
}

#[derive(Default)]
struct Reader<'a> {
    edits: Vec<Edit<'a>>,
    ending: Ending,
    /// The last commit's message, and how many edits came before it.
    commit: Option<(Message<'a>, usize)>,
    /// The last line of prose since the last edit.
    lead_in: Option<Line<'a>>,
    prose: Vec<Line<'a>>,
    /// A unified diff stands outside any fence, so nothing marks where a program's output ends.
    has_bare_diff: bool,
    /// The last hunk's counts do not show its end, so a later bullet may be one of its removals.
    is_miscounted: bool,
}

/// What the line before the current one was.
#[derive(Clone, Copy)]
enum Previous<'a> {
    Gap,
    Diff,
    Prose(Line<'a>),
}

impl<'a> Reader<'a> {
    fn read(&mut self, mut rest: &[Line<'a>], fenced: bool) -> Result<(), String> {
        let mut previous = Previous::Gap;
        while let Some(&line) = rest.first() {
            let before = std::mem::replace(&mut previous, Previous::Gap);
            if line.is_blank() {
                rest = &rest[1..];
            } else if !fenced && let Some(block) = fence::take(&mut rest)? {
                self.read_block(&block)?;
            } else if let Some(message) = message::take(&mut rest) {
                self.check_commit()?;
                self.commit = Some((message, self.edits.len()));
            } else if self.commit.is_some() && hunks::starts_signature(rest) {
                rest = &rest[2..];
                self.lead_in = None;
                self.ending = Ending::Closed;
            } else if unified::starts(rest) || hunks::starts(rest) {
                self.read_diff(&mut rest, before)?;
                self.has_bare_diff |= !fenced;
                previous = Previous::Diff;
            } else if begin_patch::starts(rest) {
                begin_patch::take(&mut rest)?.into_iter().for_each(|edit| self.push(edit));
            } else if search_replace::starts(rest) {
                let name = self.name_for_block(line)?;
                self.push(search_replace::take(&mut rest, name)?);
            } else if is_about_base_record(line) {
                rest = &rest[1..];
                previous = before;
            } else {
                rest = &rest[1..];
                let names_block = search_replace::starts(rest) && search_replace::file_name(line).is_some();
                if !names_block && (fenced || matches!(before, Previous::Diff)) {
                    return Err(prose::refuse_beside_diff(line));
                }
                prose::check(line, self.ending == Ending::Open && self.is_miscounted)?;
                self.prose.push(line);
                self.lead_in = Some(line);
                previous = Previous::Prose(line);
            }
        }
        Ok(())
    }

    fn read_block(&mut self, block: &Block<'a>) -> Result<(), String> {
        if !(0..block.lines.len()).any(|at| starts_any_edit(&block.lines[at..])) {
            prose::check_block(block, self.lead_in)?;
            self.lead_in = Some(block.opening);
            return Ok(());
        }
        self.read(&block.lines, true)?;
        self.ending = Ending::Closed;
        Ok(())
    }

    fn read_diff(&mut self, rest: &mut &[Line<'a>], previous: Previous) -> Result<(), String> {
        let line = rest[0];
        if hunks::starts(rest) {
            // Prose may stand between a file's hunks, unless it turns to another file.
            let last = self.edits.last_mut().filter(|edit| edit.is_diff() && !edit.hunks().is_empty());
            let last = last.filter(|edit| self.lead_in.is_none_or(|line| prose::is_only_about(line, edit)));
            let Some(Edit { format, body: Body::Hunks(hunks), .. }) = last else {
                return Err(line
                    .refuse("this hunk names no file; put `--- a/src/FILE` and `+++ b/src/FILE` before it"));
            };
            hunks.push(hunks::take(rest, *format)?);
            self.lead_in = None;
        } else {
            let edit = unified::take(rest)?;
            if edit.format == Format::Git && self.edits.is_empty() {
                // git writes no notices, so what stands before its diff is a person's.
                self.prose.clear();
            } else if let Previous::Prose(line) = previous {
                prose::check_lead_in(line)?;
            }
            self.push(edit);
        }
        let last_hunk = self.edits.last().and_then(|edit| edit.hunks().last());
        self.is_miscounted = last_hunk.is_some_and(|hunk| !hunk.is_counted_right());
        self.ending = Ending::Open;
        Ok(())
    }

    fn push(&mut self, mut edit: Edit<'a>) {
        edit.starts_commit = self.commit.as_ref().is_some_and(|(_, before)| *before == self.edits.len());
        self.edits.push(edit);
        self.lead_in = None;
        self.ending = Ending::Closed;
    }

    /// The file named just before a SEARCH/REPLACE block, or that of a block just before it.
    fn name_for_block(&self, start: Line) -> Result<String, String> {
        let name = match (self.lead_in, self.edits.last()) {
            (Some(line), _) => search_replace::file_name(line),
            (None, Some(edit)) if edit.format == Format::SearchReplace => Some(edit.names[1].clone()),
            (None, _) => None,
        };
        name.ok_or_else(|| start.refuse("this block names no file; put the path alone on the line before it"))
    }

    fn check_commit(&self) -> Result<(), String> {
        match &self.commit {
            Some((message, before)) if self.edits.len() - before < message.listed_files => {
                Err(message.start.refuse("this commit lists more files than follow it, so it may be cut off"))
            }
            _ => Ok(()),
        }
    }

    fn finish(self, has_last_newline: bool) -> Result<Reply<'a>, String> {
        if self.edits.is_empty() {
            return Err(NO_EDITS.into());
        }
        self.check_commit()?;
        if let Some((message, before)) = &self.commit
            && *before == self.edits.len()
        {
            return Err(message
                .start
                .refuse("no change follows this commit's message, so it may be cut off"));
        }
        if let Some(line) = self.lead_in {
            prose::check_last(line)?;
        }
        if self.has_bare_diff {
            prose::check_mentions(&self.prose, &self.edits)?;
        }
        let ending =
            if self.ending == Ending::Open && !has_last_newline { Ending::MidLine } else { self.ending };
        Ok(Reply { edits: self.edits, ending })
    }
}

/// `diff -ru` of a checkout and another folder notes that only one has arh's record of its base.
fn is_about_base_record(line: Line) -> bool {
    line.starts_with("Only in ") && line.trimmed().ends_with(format!(": {PARENT_FILE}").as_bytes())
}
