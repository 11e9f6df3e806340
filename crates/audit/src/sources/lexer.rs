//! C and C++ as tokens, without comments or layout. Any bytes at all give some tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string or a character, with its quotes.
    Text,
    /// One byte of punctuation.
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub line: u32,
}

pub fn tokens(source: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let (mut rest, mut line) = (source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source), 1);
    std::iter::from_fn(move || {
        loop {
            let (kind, length) = match rest {
                [] => return None,
                [b'/', b'/', ..] => (None, through(rest, 2, b"\n")),
                [b'/', b'*', ..] => (None, through(rest, 2, b"*/")),
                [b'\n', ..] => (None, 1),
                [0..=b' ' | b'\\', ..] => (None, 1),
                [b'"' | b'\'', ..] => (Some(Kind::Text), quoted(rest)),
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Number), number(rest)),
                [first, ..] if is_in_word(*first) => word_or_raw_string(rest),
                _ => (Some(Kind::Sign), 1),
            };
            let (text, first_line) = (&rest[..length], line);
            rest = &rest[length..];
            line += match length {
                1 => u32::from(text[0] == b'\n'),
                _ => memchr::memchr_iter(b'\n', text).count() as u32,
            };
            if let Some(kind) = kind {
                return Some(Token { kind, text, line: first_line });
            }
        }
    })
}

impl Token<'_> {
    /// An integer literal's value, in any base and with any suffix.
    pub fn integer(&self) -> Option<u64> {
        let (radix, digits) = match self.text {
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', b'b' | b'B', digits @ ..] => (2, digits),
            [b'0', ..] => (8, self.text),
            _ => (10, self.text),
        };
        let mut digits = digits.iter().filter(|digit| !b"'uUlL".contains(digit));
        digits.try_fold(0u64, |value, digit| {
            value.checked_mul(radix.into())?.checked_add(char::from(*digit).to_digit(radix)?.into())
        })
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length up to and with the first `end` from `start` on, or else all.
fn through(text: &[u8], start: usize, end: &[u8]) -> usize {
    memchr::memmem::find(&text[start..], end).map_or(text.len(), |at| start + at + end.len())
}

/// A quote that is never closed ends with its line, as in `#error don't`.
fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match &text[at..] {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            [] | [b'\n', ..] | [b'\r', b'\n', ..] => return at,
            [byte, ..] if *byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
}

fn number(text: &[u8]) -> usize {
    let goes_on = |pair: &[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.' | b'\''] => true,
        _ => is_in_word(pair[1]),
    };
    1 + text.windows(2).take_while(|pair| goes_on(pair)).count()
}

fn word_or_raw_string(text: &[u8]) -> (Option<Kind>, usize) {
    const MAX_DELIMITER_BYTES: usize = 16;
    let length = text.iter().take_while(|byte| is_in_word(**byte)).count();
    let (word, rest) = text.split_at(length);
    if matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
        && let Some(inside) = rest.strip_prefix(b"\"")
        && let Some(open) = inside.iter().take(MAX_DELIMITER_BYTES + 1).position(|byte| *byte == b'(')
    {
        return (
            Some(Kind::Text),
            through(text, length + open + 2, &[b")", &inside[..open], b"\""].concat()),
        );
    }
    (Some(Kind::Word), length)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn texts(source: &str) -> Vec<&str> {
        tokens(source.as_bytes()).map(|token| str::from_utf8(token.text).unwrap()).collect()
    }

    #[test]
    fn comments_go_and_literals_stay_whole() {
        let source = r#"a/* " */+1.5e-3f // '
            "x\"//" R"z(")
            )z" 1'000"#;
        assert_eq!(texts(source), ["a", "+", "1.5e-3f", r#""x\"//""#, "R\"z(\")\n            )z\"", "1'000"]);
        assert_eq!(tokens(source.as_bytes()).last().unwrap().line, 3);
    }

    #[test]
    fn an_integer_has_one_value_however_it_is_written() {
        let values: Vec<_> =
            tokens(b"255 0xFFu 0377 0b1111'1111UL 2.5").map(|token| token.integer()).collect();
        assert_eq!(values, [Some(255), Some(255), Some(255), Some(255), None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_bom_and_crlf_change_nothing(source in r#"[a-cR0-2e+.'"()/*\\ \n]{0,60}"#) {
            let shape = |text: &str| tokens(text.as_bytes()).map(|token| (token.kind, token.line)).collect::<Vec<_>>();
            prop_assume!(!source.contains("R\""));
            prop_assert_eq!(shape(&source), shape(&format!("\u{feff}{}", source.replace('\n', "\r\n"))));
        }
    }
}
