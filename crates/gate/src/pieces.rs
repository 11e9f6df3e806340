//! Cuts a file into pieces that moving, indenting, joining or wrapping its lines leaves as they are.
//!
//! The cuts are at line ends, semicolons and braces, and white space is dropped. A list that runs over many lines is
//! cut by its content instead. A binary file falls into pieces that an insertion does not shift.

use sha2::{Digest, Sha256};

/// Anyone might write a shorter piece, so it is known only together with the one before it.
const DISTINCT_BYTES: usize = 12;
/// A longer statement is taken for a table, of which another entry may keep only a part.
const LONGEST_WHOLE_BYTES: usize = 120;
/// A table is cut where this many bytes have a small hash.
const WINDOW_BYTES: usize = 8;
const TYPICAL_TABLE_PIECE_BYTES: u64 = 32;
/// These say nothing of where code came from.
const COMMON_DIRECTIVES: [&[u8]; 4] = [b"#include", b"#pragma", b"#else", b"#endif"];

pub(crate) type Mark = u64;

/// Each piece's mark and length.
pub(crate) fn pieces(content: &[u8]) -> impl Iterator<Item = (Mark, u64)> {
    let texts = statements(content).into_iter().flat_map(cut_if_long);
    texts.scan(Vec::new(), |previous, text| {
        let context = if text.len() < DISTINCT_BYTES { &previous[..] } else { &[] };
        let hash = Sha256::new().chain_update(context).chain_update(b";").chain_update(&text).finalize();
        let mark = Mark::from_le_bytes(*hash.first_chunk().expect("a hash has 32 bytes"));
        let bytes = text.len() as u64;
        *previous = text;
        Some((mark, bytes))
    })
}

fn statements(content: &[u8]) -> Vec<Vec<u8>> {
    let mut statements = Vec::new();
    let mut text = Vec::new();
    for line in content.split(|byte| *byte == b'\n') {
        for &byte in line {
            if b";{}".contains(&byte) {
                statements.push(std::mem::take(&mut text));
            } else if !byte.is_ascii_whitespace() && byte != b'"' {
                text.push(byte);
            }
        }
        let line = line.trim_ascii();
        let list_goes_on = line.is_empty() || line.ends_with(b",") || line.ends_with(b"\"");
        if line.starts_with(b"#") || !list_goes_on {
            statements.push(std::mem::take(&mut text));
        }
    }
    statements.push(text);
    let is_common = |text: &[u8]| COMMON_DIRECTIVES.iter().any(|directive| text.starts_with(directive));
    statements.retain(|text| !text.is_empty() && !is_common(text));
    statements
}

fn cut_if_long(text: Vec<u8>) -> Vec<Vec<u8>> {
    if text.len() <= LONGEST_WHOLE_BYTES {
        return vec![text];
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for (at, window) in text.array_windows::<WINDOW_BYTES>().enumerate() {
        let hash = u64::from_le_bytes(*window).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if hash < u64::MAX / TYPICAL_TABLE_PIECE_BYTES && at >= start + DISTINCT_BYTES {
            pieces.push(text[start..at].to_vec());
            start = at;
        }
    }
    pieces.push(text[start..].to_vec());
    pieces
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_run_of_one_byte_falls_into_no_tiny_pieces() {
        for byte in 0..=u8::MAX {
            assert!(super::pieces(&[byte; 1200]).count() <= 1200 / super::DISTINCT_BYTES, "{byte}");
        }
    }
}
