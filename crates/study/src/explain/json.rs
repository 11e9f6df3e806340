//! Values of JSON, or of JSON lines, by the keys that lead to them.

use super::parts::{Found, Span, after_bom};

/// Deeper keys count as part of the value above them.
const MAX_PATH_BYTES: usize = 200;
const BYTES_LOOKED_AT: usize = 16 << 10;

/// Whether the start of `text` is objects and arrays, and nothing else.
pub fn is_json(text: &[u8]) -> bool {
    let mut values = 0;
    scan(&text[..text.len().min(BYTES_LOOKED_AT)], &mut |_, _| values += 1) && values > 0
}

/// Each string and number, under a path such as `.items[].id`. A line that is not JSON is passed over.
pub fn split(text: &[u8], found: Found) {
    scan(text, found);
}

/// An object or an array that has not ended.
struct Open {
    /// The length of the path that leads to it.
    path_bytes: usize,
    is_object: bool,
}

/// Says whether it met nothing but JSON. The text may stop anywhere, since it is a slice.
fn scan(text: &[u8], found: Found) -> bool {
    let mut open: Vec<Open> = Vec::new();
    let mut path: Vec<u8> = Vec::new();
    let mut wants_key = false;
    let mut is_clean = true;
    let mut at = after_bom(text);
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        match (byte, open.last()) {
            (b' ' | b'\t' | b'\r' | b'\n', _) | (b':', Some(Open { is_object: true, .. })) => {}
            (b'{' | b'[', _) => {
                wants_key = byte == b'{';
                open.push(Open { path_bytes: path.len(), is_object: wants_key });
                if !wants_key {
                    extend(&mut path, &[b"[]"]);
                }
            }
            (b'}' | b']', Some(inner)) => {
                path.truncate(inner.path_bytes);
                open.pop();
            }
            (b',', inner) => wants_key = inner.is_some_and(|inner| inner.is_object),
            (b'"', Some(inner)) => {
                let content = at..string_end(text, at);
                at = content.end + 1;
                if std::mem::take(&mut wants_key) {
                    path.truncate(inner.path_bytes);
                    extend(&mut path, &[b".", &text[content]]);
                } else {
                    found(&path, content.into());
                }
            }
            (b'0'..=b'9' | b'-' | b't' | b'f' | b'n', Some(_)) if !wants_key => {
                let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                at += text[at..].iter().take_while(is_inside).count();
                let blank: &[u8] = match byte {
                    b't' | b'f' => b"true",
                    b'n' => b"null",
                    _ => b"0",
                };
                // A log's `[2020-01-31 …]` starts like an array.
                is_clean &= text[at..].trim_ascii_start().first().is_none_or(|next| b",]}".contains(next));
                found(&path, Span { range: start..at, blank });
            }
            _ => {
                is_clean = false;
                open.clear();
                path.clear();
                at += text[at..].iter().take_while(|byte| **byte != b'\n').count();
            }
        }
    }
    is_clean
}

fn extend(path: &mut Vec<u8>, pieces: &[&[u8]]) {
    let room = MAX_PATH_BYTES.saturating_sub(path.len());
    path.extend(pieces.iter().copied().flatten().take(room));
}

/// Where the closing quote is, or else the text's end.
fn string_end(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|byte| *byte != b'"') {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}
