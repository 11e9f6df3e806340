//! A commit's header and message, as `git format-patch`, `git show` and `hg export` write them. It may say anything.

use crate::formats::starts_edit;
use crate::text::{Line, contains};

pub struct Message<'a> {
    pub start: Line<'a>,
    /// How many files the table after a mail's `---` has.
    pub listed_files: usize,
}

fn starts_commit(line: Line) -> bool {
    let is_id = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 40;
    line.after("From ").or(line.after("commit ")).is_some_and(is_id)
        || line.trimmed() == b"# HG changeset patch"
}

/// The message that starts at the first line, if one does.
pub fn take<'a>(rest: &mut &[Line<'a>]) -> Option<Message<'a>> {
    let start = rest[0];
    let is_bare_mail = start.starts_with("From: ") && start.text.contains(&b'@');
    if !starts_commit(start) && !is_bare_mail {
        return None;
    }
    // hg announces a file that it then leaves out.
    let ends = |at: &usize| {
        starts_commit(rest[*at]) || starts_edit(&rest[*at..]) || rest[*at].starts_with("diff -r ")
    };
    let (lines, after) = rest.split_at((1..rest.len()).find(ends).unwrap_or(rest.len()));
    *rest = after;
    let table =
        lines.iter().rposition(|line| line.trimmed() == b"---").map_or(&[][..], |at| &lines[at + 1..]);
    let rows = table.iter().take_while(|line| line.starts_with(" ") && contains(line.text, " | "));
    Some(Message { start, listed_files: rows.count() })
}
