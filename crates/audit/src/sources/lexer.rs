//! C, C++ and assembly as the compiler's tokens, without comments or layout. Any bytes at all give some tokens.
//!
//! A few spellings start a comment or a literal only in one language, or only under one `#if`. The lexer does not
//! know which holds, so it notes the line: a wrong guess could hide any code.

use memchr::{memchr, memchr_iter, memmem};

use super::directives::Directives;
use super::splices::Joined;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string, a character or a header's name, with its quotes.
    Text,
    /// One sign of punctuation. A digraph is given as the sign that it stands for.
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub line: u32,
    /// The name of the directive that it is in; empty for the `#`.
    pub directive: Option<&'a [u8]>,
    /// It names the file that its directive takes in.
    pub is_file: bool,
    /// In a directive or under `#if 0`, so the compiler joins the code before it to the code after it.
    pub is_aside: bool,
}

pub struct Lexer<'a> {
    source: &'a Joined,
    at: usize,
    newlines: usize,
    splices_passed: usize,
    directives: Directives<'a>,
    /// How far each kind of doubt was searched for, so that no text is searched twice.
    odd_checked_to: usize,
    verbatim_checked_to: usize,
    /// The first line that has more than one reading.
    pub doubt: Option<u32>,
    /// The first line that has another reading if the file is assembly.
    pub doubt_as_assembly: Option<u32>,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_layout();
        let rest = self.rest();
        let line = self.line();
        let is_file = self.directives.expects_file();
        let (kind, length) = match rest {
            [] => return None,
            [b'"' | b'\'', ..] => (Kind::Text, quoted(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, self.number()),
            [first, ..] if is_in_word(*first) => self.word_or_raw_string(),
            [b'<', ..] => self.angle_bracket(is_file),
            _ => (Kind::Sign, 1),
        };
        let digraph = if kind == Kind::Sign { digraph(rest) } else { None };
        let text = digraph.unwrap_or(&rest[..length]);
        self.advance(if digraph.is_some() { 2 } else { length });
        self.directives.see(text);
        let directive = self.directives.name();
        if matches!((directive, text), (Some(b"warning"), b"warning") | (Some(b"pragma"), b"mark")) {
            self.check_verbatim(|line| line);
        }
        let is_aside = directive.is_some() || self.directives.is_skipping();
        Some(Token { kind, text, line, directive, is_file, is_aside })
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Joined) -> Self {
        Self {
            source,
            at: 0,
            newlines: 0,
            splices_passed: 0,
            directives: Directives::default(),
            odd_checked_to: 0,
            verbatim_checked_to: 0,
            doubt: None,
            doubt_as_assembly: None,
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.source.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    fn line(&mut self) -> u32 {
        while self.source.splices.get(self.splices_passed).is_some_and(|at| *at <= self.at) {
            self.splices_passed += 1;
        }
        (1 + self.newlines + self.splices_passed) as u32
    }

    fn advance(&mut self, length: usize) {
        self.newlines += match &self.rest()[..length] {
            [byte] => usize::from(*byte == b'\n'),
            text => memchr_iter(b'\n', text).count(),
        };
        self.at += length;
    }

    fn note_doubt(&mut self) {
        let line = self.line();
        self.doubt.get_or_insert(line);
    }

    fn note_doubt_as_assembly(&mut self) {
        let line = self.line();
        self.doubt_as_assembly.get_or_insert(line);
    }

    fn skip_layout(&mut self) {
        loop {
            let length = match self.rest() {
                [b'/', b'/', ..] => self.rest_of_line().len(),
                [b'/', b'*', inside @ ..] => {
                    let length = memmem::find(inside, b"*/").map_or(inside.len(), |at| at + 2);
                    // Only at a comment's end does clang join lines across a NUL.
                    if memchr(0, &inside[..length]).is_some() {
                        self.note_doubt();
                    }
                    2 + length
                }
                [b'\n', ..] => {
                    self.directives.end_line();
                    1
                }
                [0..=b' ', ..] => 1,
                [b'\\', ..] => {
                    self.check_after_odd_character();
                    1
                }
                _ => return,
            };
            self.advance(length);
        }
    }

    /// Whether such a character is part of a name or a number depends on the language, and on Unicode's tables.
    /// So does whether a quote at the end of that name or number starts a literal.
    fn check_after_odd_character(&mut self) {
        if self.at < self.odd_checked_to {
            return;
        }
        let rest = self.rest();
        let length = rest.iter().take_while(|byte| is_in_word(**byte) || b".+-\\{}".contains(byte)).count();
        self.odd_checked_to = self.at + length;
        // A character's name may hold spaces, so the quote may come later.
        if matches!(rest.get(length), Some(b'\'' | b'"')) || has(&rest[..length], "\\N{") {
            self.note_doubt();
        }
    }

    /// The compiler takes a part of some directives as it stands, but only where it obeys them. That matters if the
    /// part could start a comment or a literal, and the line has one that could run on past its end.
    fn check_verbatim(&mut self, part: fn(&[u8]) -> &[u8]) {
        if self.at < self.verbatim_checked_to {
            return;
        }
        let line = self.rest_of_line();
        self.verbatim_checked_to = self.at + line.len();
        let last_comment = memmem::rfind(line, b"/*").map(|at| &line[at + 2..]);
        let runs_on = last_comment.is_some_and(|inside| !has(inside, "*/")) || has(line, "R\"");
        if runs_on && ["/*", "//", "\"", "'"].iter().any(|start| has(part(line), start)) {
            self.note_doubt();
        }
    }

    fn angle_bracket(&mut self, is_file: bool) -> (Kind, usize) {
        if self.directives.name().is_some_and(|name| name != b"define") {
            self.check_verbatim(|line| &line[..memchr::memrchr(b'>', line).unwrap_or(0)]);
        }
        if is_file && let Some(end) = memchr(b'>', self.rest_of_line()) {
            return (Kind::Text, end + 1);
        }
        (Kind::Sign, 1)
    }

    fn number(&mut self) -> usize {
        let text = self.rest();
        let mut length = 1;
        loop {
            match text[length - 1..] {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', b'0'..=b'9', ..] => length += 2,
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] | [_, b'$' | 0x80.., ..] => {
                    self.check_after_odd_character();
                    return length;
                }
                [_, b'\'', next, ..] if is_plain(next) => {
                    self.note_doubt_as_assembly();
                    length += 2;
                }
                [_, next, ..] if is_plain(next) || next == b'.' => length += 1,
                _ => return length,
            }
        }
    }

    fn word_or_raw_string(&mut self) -> (Kind, usize) {
        let text = self.rest();
        let word = &text[..text.iter().take_while(|byte| is_in_word(**byte)).count()];
        if !word.iter().all(|byte| is_plain(*byte)) {
            self.check_after_odd_character();
        }
        if matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") && text.get(word.len()) == Some(&b'"') {
            self.note_doubt_as_assembly();
            // C++ takes a word right after a literal as its suffix.
            if self.at > 0 && b"\"'".contains(&self.source.text[self.at - 1]) {
                self.note_doubt();
            }
            match self.raw_string_end(self.at + word.len()) {
                Some(end) => return (Kind::Text, end - self.at),
                None => self.note_doubt(),
            }
        }
        (Kind::Word, word.len())
    }

    /// Between a raw string's quotes, no lines are joined.
    fn raw_string_end(&self, quote: usize) -> Option<usize> {
        const MAX_DELIMITER_BYTES: usize = 16;
        let text = &self.source.text;
        let length = text[quote + 1..].iter().take(MAX_DELIMITER_BYTES + 1).position(|byte| *byte == b'(')?;
        let delimiter = &text[quote + 1..][..length];
        let inside = quote + length + 2;
        let is_valid = delimiter.iter().all(|byte| byte.is_ascii_graphic() && !b")\\$@`".contains(byte));
        if !is_valid || self.source.has_splice_inside(quote, inside) {
            return None;
        }
        let closer = [b")", delimiter, b"\""].concat();
        let mut ends = memmem::find_iter(&text[inside..], &closer).map(|at| inside + at + closer.len());
        Some(ends.find(|end| !self.source.has_splice_inside(end - closer.len(), *end)).unwrap_or(text.len()))
    }
}

fn digraph(text: &[u8]) -> Option<&'static [u8]> {
    match text {
        // In C++, `<::name` opens a template's arguments.
        [b'<', b':', b':', next, ..] if !b":>".contains(next) => None,
        [b'<', b':', ..] => Some(b"["),
        [b':', b'>', ..] => Some(b"]"),
        [b'<', b'%', ..] => Some(b"{"),
        [b'%', b'>', ..] => Some(b"}"),
        [b'%', b':', ..] => Some(b"#"),
        _ => None,
    }
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_in_word(byte: u8) -> bool {
    is_plain(byte) || matches!(byte, b'$' | 0x80..)
}

fn has(text: &[u8], part: &str) -> bool {
    memmem::find(text, part.as_bytes()).is_some()
}

/// A quote that is never closed ends with its line, as in `#error don't`.
fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match &text[at..] {
            [] | [b'\n', ..] => return at,
            [b'\\', next, ..] if *next != b'\n' => at += 2,
            [byte, ..] if *byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests;
