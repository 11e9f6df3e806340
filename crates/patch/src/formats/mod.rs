//! The formats of edits. Each reader takes its own lines off the start of the text, and no others.

pub mod begin_patch;
pub mod hunks;
mod names;
pub mod search_replace;
pub mod unified;

use crate::text::Line;

pub fn starts_edit(lines: &[Line]) -> bool {
    unified::starts(lines) || begin_patch::starts(lines) || search_replace::starts(lines)
}
