//! Where blocks end, and what a codec is shown before each.

use memchr::{memchr, memrchr};

use crate::record::MAX_SKIP_BYTES;

/// How much before a cut must be free of zero bytes for the data to count as lines.
const TEXT_TEST_BYTES: usize = 4096;

/// The length of the first block of `content`: up to the last line end that fits, where there are lines.
///
/// In binary data a line feed means nothing, and a cut there would put records out of step.
pub fn first_block_bytes(content: &[u8], max_bytes: usize) -> usize {
    if content.len() <= max_bytes {
        return content.len();
    }
    let is_text = memchr(0, &content[max_bytes.saturating_sub(TEXT_TEST_BYTES)..max_bytes]).is_none();
    match memrchr(b'\n', &content[..max_bytes]) {
        Some(index) if is_text => index + 1,
        _ => max_bytes,
    }
}

/// The first line, which may be a table's header. Empty if `content` does not begin with a line of text.
pub fn first_line(content: &[u8]) -> &[u8] {
    let start = &content[..content.len().min(MAX_SKIP_BYTES as usize)];
    let line = memchr(b'\n', start).map_or(&[][..], |index| &start[..=index]);
    let is_text = line.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    if is_text { line } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_after_a_line_and_other_data_at_the_size() {
        assert_eq!(first_block_bytes(b"ab\ncd\nef\n", 7), 6);
        assert_eq!(first_block_bytes(b"ab\ncd", 5), 5);
        assert_eq!(first_block_bytes(b"abcdefgh\n", 7), 7);
        assert_eq!(first_block_bytes(b"a\0\ncd\nef\n", 7), 7);
    }

    #[test]
    fn only_a_line_of_text_is_a_header() {
        assert_eq!(first_line(b"a,b\r\n1,2\r\n"), b"a,b\r\n");
        assert_eq!(first_line(b"\x01\x02\n"), b"");
        assert_eq!(first_line(b"no end"), b"");
    }
}
