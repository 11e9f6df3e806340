//! Pieces of a file that are still files of its kind: whole lines, under its header.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use memchr::{memchr, memchr_iter};

/// A longer line is cut.
const MAX_LINE_BYTES: u64 = 64 << 10;
const DELIMITERS: &[u8] = b",\t;|";

/// The lines that start in the `bytes` from `offset`, under the file's header if it has one.
pub fn piece(file: &File, offset: u64, bytes: u64) -> io::Result<Vec<u8>> {
    let end = line_start(file, offset + bytes)?;
    let start = line_start(file, offset)?;
    // Where no line starts, the piece is a part of one.
    let start = if start < end { start } else { offset };
    let lines = read_at(file, start, end.saturating_sub(start))?;
    if start == 0 {
        return Ok(lines);
    }
    Ok([header(&read_at(file, 0, 2 * MAX_LINE_BYTES)?), &lines].concat())
}

/// The first from `offset` on, where the file's end counts as one. `offset` itself if none is near.
fn line_start(file: &File, offset: u64) -> io::Result<u64> {
    let Some(before) = offset.checked_sub(1) else { return Ok(0) };
    let ahead = read_at(file, before, MAX_LINE_BYTES)?;
    Ok(match memchr(b'\n', &ahead) {
        Some(newline) => offset + newline as u64,
        None if (ahead.len() as u64) < MAX_LINE_BYTES => before + ahead.len() as u64,
        None => offset,
    })
}

fn read_at(file: &File, offset: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    let left = file.metadata()?.len().saturating_sub(offset);
    let mut bytes = vec![0; left.min(max_bytes) as usize];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

/// The first line if it may name a table's columns, or else nothing.
///
/// In doubt it is one. A row too many does no harm, but without its header a codec may just store a table.
fn header(start: &[u8]) -> &[u8] {
    let mut lines = start.split_inclusive(|byte| *byte == b'\n');
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return &[] };
    let mut names = first.split(|byte| DELIMITERS.contains(byte) || *byte == b' ');
    let starts_with_name = names.next().is_some_and(|name| !is_number(name) && !name.contains(&b'{'));
    let count = |delimiter: u8, line| memchr_iter(delimiter, line).count();
    let is_table = DELIMITERS
        .iter()
        .any(|&delimiter| first.contains(&delimiter) && count(delimiter, first) <= count(delimiter, second));
    let is_over_numbers = !names.any(is_number) && second.split(|byte| *byte == b' ').any(is_number);
    if starts_with_name && (is_table || is_over_numbers) { first } else { &[] }
}

fn is_number(word: &[u8]) -> bool {
    word.iter().find(|byte| !b"\"[-+.".contains(byte)).is_some_and(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use arh_sandbox::Blob;
    use proptest::prelude::*;

    use super::*;

    fn file(content: &[u8]) -> File {
        Blob::from_bytes(content).unwrap().open().unwrap()
    }

    #[test]
    fn tables_have_headers_and_logs_have_none() {
        for first in ["a,b\n", "\u{feff}\"a\",\"b\"\r\n", "country,1990\n", "value\n", ",x\n"] {
            assert_eq!(header(format!("{first}1,2\n").as_bytes()), first.as_bytes());
        }
        for line in ["1,2\n", "{\"a\":1,\"b\":2}\n", "[2020-01-01 10:00:00,123] up\n", "Jan 2 up\n", "word\n"]
        {
            assert_eq!(header(line.repeat(2).as_bytes()), b"", "{line}");
        }
    }

    #[test]
    fn a_piece_has_the_header_and_whole_lines_if_there_are_any() {
        let table = file(b"a,b\n1,2\n33,44\n5,6");
        assert_eq!(piece(&table, 0, 5).unwrap(), b"a,b\n1,2\n");
        assert_eq!(piece(&table, 5, 4).unwrap(), b"a,b\n33,44\n");
        assert_eq!(piece(&table, 14, 1).unwrap(), b"a,b\n5,6");
        assert_eq!(piece(&file(&[7; 200_000]), 1000, 10).unwrap(), [7; 10]);
        assert_eq!(piece(&file(b""), 0, 10).unwrap(), b"");
    }

    proptest! {
        #[test]
        fn pieces_that_adjoin_hold_each_line_once(text in "([0-9]{1,9}\r?\n){0,40}", bytes in 11..50usize) {
            let file = file(text.as_bytes());
            let last_line = text.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
            let offsets = (0..=last_line).step_by(bytes);
            let pieces: Vec<_> = offsets.map(|offset| piece(&file, offset as u64, bytes as u64).unwrap()).collect();
            prop_assert_eq!(pieces.concat(), text.as_bytes());
        }
    }
}
