//! Columns of delimited text, such as CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::parts::{Found, after_bom};

const DELIMITERS: [u8; 4] = *b"\t,;|";
const ROWS_LOOKED_AT: usize = 200;
/// A log whose times have a comma looks like a table of two columns, but for its many spaces.
const MAX_SPACES_IN_NARROW_ROW: usize = 3;
const NARROW_COLUMNS: usize = 3;

type Row = Vec<Range<usize>>;

/// The delimiter that gives nine rows of ten the same number of fields, and the most of them.
pub fn delimiter(text: &[u8]) -> Option<u8> {
    let columns = |delimiter: u8| {
        let rows: Vec<Row> = rows(text, delimiter).take(ROWS_LOOKED_AT).collect();
        // A slice may end within its last row.
        let (_, whole) = rows.split_last()?;
        let mut widths = BTreeMap::<usize, usize>::new();
        whole.iter().for_each(|row| *widths.entry(row.len()).or_default() += 1);
        let (width, count) = widths.into_iter().max_by_key(|(_, count)| *count)?;
        let fields = whole.iter().flatten().map(|field| &text[field.clone()]);
        let spaces = fields.filter(|field| !field.starts_with(b"\"")).flatten().filter(|byte| **byte == b' ');
        let is_log = width <= NARROW_COLUMNS && spaces.count() > MAX_SPACES_IN_NARROW_ROW * whole.len();
        (width > 1 && count > 1 && 10 * count >= 9 * whole.len() && !is_log).then_some(width)
    };
    let best = DELIMITERS.into_iter().filter_map(|delimiter| Some((columns(delimiter)?, delimiter))).max();
    // Prose has spaces too, so they come last.
    best.map(|(_, delimiter)| delimiter).or_else(|| columns(b' ').map(|_| b' '))
}

/// Each field, under its column's heading or number.
pub fn split(text: &[u8], delimiter: u8, found: Found) {
    let mut rows = rows(text, delimiter).peekable();
    let heading = |field: &Range<usize>| unquoted(&text[field.clone()]);
    let header = rows.next_if(|first| is_header(&first.iter().map(heading).collect::<Vec<_>>()));
    let mut names: Vec<Vec<u8>> = header.iter().flatten().map(|field| heading(field).to_vec()).collect();
    for row in rows {
        for (column, field) in row.into_iter().enumerate() {
            names.resize(names.len().max(column + 1), Vec::new());
            if names[column].is_empty() {
                names[column] = format!("column {}", column + 1).into();
            }
            found(&names[column], field.into());
        }
    }
}

fn unquoted(field: &[u8]) -> &[u8] {
    field.strip_prefix(b"\"").and_then(|inner| inner.strip_suffix(b"\"")).unwrap_or(field).trim_ascii()
}

fn is_header(names: &[&[u8]]) -> bool {
    let is_number = |name: &&[u8]| name.first().is_some_and(|byte| byte.is_ascii_digit() || *byte == b'-');
    !names.iter().any(is_number) && names.iter().collect::<BTreeSet<_>>().len() == names.len()
}

/// A field that starts with a quote may hold delimiters and line breaks.
fn rows(text: &[u8], delimiter: u8) -> impl Iterator<Item = Row> {
    let mut at = after_bom(text);
    std::iter::from_fn(move || {
        let mut row = Row::new();
        let mut start = at;
        let mut is_quoted = false;
        while let Some(&byte) = text.get(at) {
            at += 1;
            if byte == b'"' && text[start] == b'"' {
                is_quoted = !is_quoted;
            } else if !is_quoted && byte == delimiter {
                row.push(start..at - 1);
                start = at;
            } else if !is_quoted && byte == b'\n' {
                row.push(start..at - 1 - usize::from(text[start..at].ends_with(b"\r\n")));
                return Some(row);
            }
        }
        row.extend((start < at).then_some(start..at));
        (!row.is_empty()).then_some(row)
    })
}
