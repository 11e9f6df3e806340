//! The compiler's first step: it evens out line endings, and joins each line that ends in a backslash to the next.

pub struct Joined {
    /// With LF for every line ending.
    pub text: Vec<u8>,
    /// The places in `text` at which a line was joined, in order.
    pub splices: Vec<usize>,
}

impl Joined {
    pub fn of(source: &[u8]) -> Self {
        let mut rest = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
        let mut text = Vec::with_capacity(rest.len());
        let mut splices = Vec::new();
        while let Some(at) = memchr::memchr2(b'\\', b'\r', rest) {
            text.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
            if let Some(length) = splice_length(rest) {
                splices.push(text.len());
                rest = &rest[length..];
            } else {
                text.push(if rest[0] == b'\r' { b'\n' } else { rest[0] });
                rest = &rest[if rest.starts_with(b"\r\n") { 2 } else { 1 }..];
            }
        }
        text.extend_from_slice(rest);
        Self { text, splices }
    }

    /// Whether a line was joined between the first of these bytes and the last.
    pub fn has_splice_inside(&self, start: usize, end: usize) -> bool {
        self.splices.get(self.splices.partition_point(|at| *at <= start)).is_some_and(|at| *at < end)
    }
}

/// clang allows blanks after the backslash, and takes CR and LF in either order as one ending.
fn splice_length(text: &[u8]) -> Option<usize> {
    let blanks = text.strip_prefix(b"\\")?.iter().take_while(|byte| b" \t\x0b\x0c".contains(byte)).count();
    match text[1 + blanks..] {
        [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}
