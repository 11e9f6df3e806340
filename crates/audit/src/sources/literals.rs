//! The values of literals.

use memchr::memchr;

use super::lexer::Token;

impl Token<'_> {
    /// An integer literal's value, in any base and with any suffix.
    pub fn integer(&self) -> Option<u64> {
        let (radix, digits) = match self.text {
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', b'b' | b'B', digits @ ..] => (2, digits),
            [b'0', ..] => (8, self.text),
            _ => (10, self.text),
        };
        let mut digits = digits.iter().filter(|digit| !b"'uUlLzZ".contains(digit));
        digits.try_fold(0u64, |value, digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(*digit).to_digit(radix)?.into())
        })
    }

    /// The bytes that a string, a character or a header's name holds.
    pub fn content(&self) -> Vec<u8> {
        let start = self.text.iter().position(|byte| b"\"'<".contains(byte)).map_or(0, |at| at + 1);
        let mut rest = self.text.get(start..self.text.len() - 1).unwrap_or_default();
        if start > 1 {
            let delimiter = memchr(b'(', rest).map_or(0, |at| at + 1);
            return rest.get(delimiter..rest.len().saturating_sub(delimiter)).unwrap_or(rest).to_vec();
        }
        let mut content = Vec::new();
        while let Some(&byte) = rest.split_off_first() {
            content.push(if byte == b'\\' && !self.is_file { unescape(&mut rest) } else { byte });
        }
        content
    }
}

/// Takes what follows a backslash, and gives its byte. Any other letter stands for itself: only counts and names matter here.
fn unescape(rest: &mut &[u8]) -> u8 {
    match rest.split_off_first() {
        Some(b'x') => take_two_digits(rest, 16, 0),
        Some(first @ b'0'..=b'7') => take_two_digits(rest, 8, first - b'0'),
        Some(b'n') => b'\n',
        Some(b't') => b'\t',
        other => other.copied().unwrap_or_default(),
    }
}

fn take_two_digits(rest: &mut &[u8], radix: u8, mut value: u8) -> u8 {
    for _ in 0..2 {
        let Some(digit) = rest.first().and_then(|digit| char::from(*digit).to_digit(radix.into())) else {
            break;
        };
        value = value.wrapping_mul(radix).wrapping_add(digit as u8);
        *rest = &rest[1..];
    }
    value
}
