//! How a report points into the sources.

use arh_contract::tree::FOLDER;

/// The largest pieces that a table lists.
pub const MAX_ROWS: usize = 20;

/// Lines of a file in the tree.
pub fn place(path: &str, first: u32, last: u32) -> String {
    format!("{FOLDER}/{}", lines(path, first, last))
}

pub fn lines(path: &str, first: u32, last: u32) -> String {
    if first == last { format!("{path}:{first}") } else { format!("{path}:{first}-{last}") }
}
