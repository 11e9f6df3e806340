//! Kinds of line and kinds of token, which any text has.

use std::collections::BTreeMap;
use std::ops::Range;

use super::parts::Found;

const WORDS_IN_KIND: usize = 4;
/// Lines of a kind that is any rarer in its file count as `OTHER_LINES`.
const LEAST_LINES: usize = 3;
const OTHER_LINES: &[u8] = b"(lines of no common kind)";
const LEAST_ID_BYTES: usize = 8;
const MAX_TAG_BYTES: usize = 200;

/// Each line, with its line break, under its first words.
pub fn split_lines(text: &[u8], found: Found) {
    let mut kinds = BTreeMap::<Vec<u8>, Vec<Range<usize>>>::new();
    let mut start = 0;
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        kinds.entry(kind_of_line(line)).or_default().push(start..start + line.len());
        start += line.len();
    }
    let is_rare = |kind: &Vec<u8>, lines: &mut Vec<_>| kind.is_empty() || lines.len() < LEAST_LINES;
    let mut others: Vec<Range<usize>> = kinds.extract_if(.., is_rare).flat_map(|(_, lines)| lines).collect();
    others.sort_by_key(|line| line.start);
    for (kind, lines) in kinds.into_iter().chain([(OTHER_LINES.into(), others)]) {
        lines.into_iter().for_each(|line| found(&kind, line.into()));
    }
}

/// Its opening tag, or else its first words. A word with a digit in it is a value, and names nothing.
fn kind_of_line(line: &[u8]) -> Vec<u8> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut words = line.split(|byte| !is_in_word(byte)).filter(|word| !word.is_empty());
    if tag_bytes(line.trim_ascii_start()).is_some() {
        return [b"<", words.next().unwrap_or_default(), b">"].concat();
    }
    let names = words.filter(|word| word.len() > 1 && !word.iter().any(u8::is_ascii_digit));
    names.take(WORDS_IN_KIND).collect::<Vec<_>>().join(&b' ')
}

/// Each token but white space and punctuation, which hold the others apart.
pub fn split_tokens(text: &[u8], found: Found) {
    let mut at = 0;
    while at < text.len() {
        let (kind, bytes) = token(&text[at..]);
        if let Some(kind) = kind {
            found(kind.as_bytes(), (at..at + bytes).into());
        }
        at += bytes;
    }
}

/// The kind and the length of the token at the start of `text`.
fn token(text: &[u8]) -> (Option<&'static str>, usize) {
    let run = |belongs: fn(&u8) -> bool| text.iter().take_while(|byte| belongs(byte)).count();
    if let Some(bytes) = tag_bytes(text) {
        return (Some("markup tags"), bytes);
    }
    if text.starts_with(b"http://") || text.starts_with(b"https://") {
        return (Some("URLs"), run(|byte| byte.is_ascii_graphic() && !b"\"'<>[]|".contains(byte)));
    }
    if !text[0].is_ascii() {
        return (Some("bytes over 127"), run(|byte| !byte.is_ascii()));
    }
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    if is_control(&text[0]) {
        return (Some("control bytes"), run(is_control));
    }
    let word = &text[..run(u8::is_ascii_alphanumeric)];
    let is_hex_word = word.len() >= LEAST_ID_BYTES && word.iter().all(u8::is_ascii_hexdigit);
    if word.is_empty() {
        (None, 1)
    } else if word.iter().all(u8::is_ascii_alphabetic) {
        (
            Some(if word[0].is_ascii_uppercase() { "words with a capital" } else { "lower-case words" }),
            word.len(),
        )
    } else if is_hex_word && !word.iter().all(u8::is_ascii_digit) {
        (Some("hexadecimal ids"), word.len())
    } else if word.iter().all(u8::is_ascii_digit) {
        number(text)
    } else {
        (Some("letters mixed with digits"), word.len())
    }
}

/// Digits, with any marks that stand between them.
fn number(text: &[u8]) -> (Option<&'static str>, usize) {
    let is_inside = |at: &usize| match text[*at..] {
        [b'0'..=b'9', ..] => true,
        [b'.' | b':' | b'-' | b'/' | b'T', next, ..] => next.is_ascii_digit(),
        _ => false,
    };
    let number = &text[..(0..text.len()).take_while(is_inside).count()];
    let count = |marks: &[u8]| number.iter().filter(|byte| marks.contains(byte)).count();
    let kind = match (count(b"."), count(b":"), count(b"-/")) {
        (2.., _, _) => "addresses and versions",
        (_, 1.., _) | (_, _, 2..) => "dates and times",
        (1, _, _) => "decimal numbers",
        _ => "whole numbers",
    };
    (Some(kind), number.len())
}

fn tag_bytes(text: &[u8]) -> Option<usize> {
    let [b'<', b'a'..=b'z' | b'A'..=b'Z' | b'/', ..] = text else { return None };
    text.iter()
        .take(MAX_TAG_BYTES)
        .take_while(|byte| **byte != b'\n')
        .position(|byte| *byte == b'>')
        .map(|end| end + 1)
}
