//! What may stand around the edits. The tests are of a line's shape and place, so they hold in any language.

use std::collections::HashSet;

use super::fence::Block;
use crate::edit::Edit;
use crate::formats::search_replace;
use crate::text::{Line, excerpt};

/// Blocks that show a command or its output.
const TRANSCRIPTS: [&str; 7] = ["bash", "console", "log", "output", "sh", "shell", "text"];
const LEFT_OUT: &str = "it may say that a file is left out: use `git diff --binary` or `diff -ruN`";

/// Refuses a line that has the shape of an edit or of code.
pub fn check(line: Line, may_be_in_hunk: bool) -> Result<(), String> {
    let whole = String::from_utf8_lossy(line.text);
    let text = whole.trim().trim_start_matches("> ").trim_start();
    let is_rule =
        text.len() > 2 && ["-", "*", "=", "_"].iter().any(|mark| text.replace(mark, "").trim().is_empty());
    let is_bullet =
        !may_be_in_hunk && (text.starts_with("- ") || text.starts_with("--")) && !text.starts_with("--- ");
    let reason = if is_rule {
        return Ok(());
    } else if text.len() < whole.trim_end().len()
        && ["@@", "--- ", "+++ "].iter().any(|start| text.starts_with(start))
    {
        "this part of the diff is indented, and has no fence of its own; take the indent away"
    } else if text.starts_with(['+', '-', '@']) && !is_bullet {
        "this change is in no hunk; each line of a hunk, from its `@@` on, starts with a space, + or -"
    } else if line.starts_with("diff -") || line.starts_with("Index: ") {
        "this announces a file whose change is left out; use `git diff --binary`, or submit the tree with --src"
    } else if is_markup(text) || is_code(text) {
        "this is neither prose nor part of an edit that arh reads; make it part of the diff, or take it out"
    } else {
        return Ok(());
    };
    Err(line.refuse(reason))
}

/// The markers of other formats: tags, JSON, rows of signs, and the `3c3` of a plain `diff`.
fn is_markup(text: &str) -> bool {
    let is_number =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
    let is_command =
        text.split_once(['a', 'c', 'd']).is_some_and(|(old, new)| is_number(old) && is_number(new));
    is_command
        || text.starts_with(['<', '{', '}', '\\'])
        || ["*** ", "===", ">>>", "[{"].iter().any(|start| text.starts_with(start))
        || text.bytes().all(|byte| byte == b'`')
}

fn is_code(text: &str) -> bool {
    let is_directive =
        text.strip_prefix('#').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_lowercase()));
    let is_item = text.starts_with(|first: char| first.is_ascii_digit() || "-*".contains(first));
    is_directive || text.ends_with('{') || (text.ends_with(';') && !is_item)
}

/// Programs write their notices right against a diff, where a person leaves a blank line or closes the fence.
pub fn refuse_beside_diff(line: Line) -> String {
    line.refuse(format_args!(
        "{:?} is no part of an edit. It may belong to the hunk above, each of whose lines starts with a space, + or -. \
         Or {LEFT_OUT}. Prose goes outside the fence, or after a blank line",
        excerpt(line.trimmed())
    ))
}

/// The line right before a diff must introduce it, as a heading or with a colon.
pub fn check_lead_in(line: Line) -> Result<(), String> {
    if line.starts_with("#") || ends_with_colon(line) {
        return Ok(());
    }
    Err(line.refuse(format_args!(
        "{:?} stands right before a diff, so {LEFT_OUT}. If it is prose, put a blank line after it",
        excerpt(line.trimmed())
    )))
}

/// A reply does not end by introducing something.
pub fn check_last(line: Line) -> Result<(), String> {
    let is_path = search_replace::file_name(line).is_some_and(|name| !name.contains([' ', ':']));
    if ends_with_colon(line) || is_path {
        return Err(line.refuse("nothing follows this line, so the reply may be cut off"));
    }
    Ok(())
}

fn ends_with_colon(line: Line) -> bool {
    String::from_utf8_lossy(line.trimmed()).trim_end_matches('*').ends_with([':', '：'])
}

/// A block that is no edit may still be meant as one, unless it is a transcript that names no file.
pub fn check_block(block: &Block, lead_in: Option<Line>) -> Result<(), String> {
    let is_transcript = TRANSCRIPTS.iter().any(|language| block.language == language.as_bytes());
    let names_file = block.lines.iter().chain(&lead_in).any(|line| !files_named(*line).is_empty());
    if is_transcript && !names_file {
        return Ok(());
    }
    Err(block.opening.refuse(
        "this block is no edit that arh reads, and may be meant as one; make it part of the diff, or take it out",
    ))
}

/// Beside a diff that has no fence, a line about any other file may be a program's notice or command.
pub fn check_mentions(prose: &[Line], edits: &[Edit]) -> Result<(), String> {
    let edited: HashSet<&str> =
        edits.iter().flat_map(|edit| &edit.names).map(|name| last_part(name)).collect();
    for line in prose {
        if let Some(name) = files_named(*line).iter().find(|name| !edited.contains(last_part(name))) {
            return Err(line.refuse(format_args!(
                "this names {}, which the diff does not change, so {LEFT_OUT}. If it is prose, put the diff in a fence",
                excerpt(name.as_bytes())
            )));
        }
    }
    Ok(())
}

pub fn is_only_about(line: Line, edit: &Edit) -> bool {
    files_named(line).iter().all(|name| edit.names[1].ends_with(name.as_str()))
}

/// The words that end like a file's name, or start like a source's path.
fn files_named(line: Line) -> Vec<String> {
    let text = String::from_utf8_lossy(line.text);
    let words =
        text.split(|character: char| !character.is_ascii_alphanumeric() && !"/._-".contains(character));
    let has_ending = |word: &str| {
        word.rsplit_once('.').is_some_and(|(stem, ending)| {
            !stem.is_empty() && ending.len() <= 4 && ending.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
    };
    let is_file = |word: &&str| {
        (has_ending(word) && !["e.g", "i.e"].contains(word))
            || (word.starts_with("src/") && !word.ends_with('/'))
    };
    words.map(|word| word.trim_end_matches('.')).filter(is_file).map(str::to_owned).collect()
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
