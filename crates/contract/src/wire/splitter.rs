//! Reads JSON in pieces, in bounded memory.
//!
//! It knows only where strings start and end. A string under one of the given keys is decoded into a file,
//! and replaced by that file's number. The rest is the skeleton, whose syntax serde_json judges.

use std::io::{self, Write};

use serde_json::Value;

use super::decoder::Decoder;
use crate::{HostError, HostErrorKind, OrHost};

pub const MAX_ITEMS: usize = 16;
const MAX_SKELETON_BYTES: usize = 256 << 10;
/// Longer strings lose their tail: no key or detail needs more.
const MAX_STRING_BYTES: usize = 16 << 10;
const MAX_FILES: usize = 2 * MAX_ITEMS;
/// Files are values in `{"list": [{"key": ...}]}`.
const FILE_DEPTH: isize = 3;

enum State<W> {
    Between,
    /// In a string whose opening quote is at `start` in the skeleton.
    Text {
        start: usize,
        cut: bool,
    },
    File(Decoder<W>),
}

pub struct Splitter<W> {
    file_keys: &'static [&'static str],
    new_file: fn() -> io::Result<W>,
    state: State<W>,
    /// The escape being read, from its backslash on.
    escape: Vec<u8>,
    depth: isize,
    after_file_key: bool,
    skeleton: Vec<u8>,
    files: Vec<Option<W>>,
}

pub struct Document<W> {
    pub(super) skeleton: Value,
    files: Vec<Option<W>>,
}

impl<W> Document<W> {
    pub(super) fn take_file(&mut self, object: &Value, key: &str) -> Result<W, String> {
        let number = object.get(key).and_then(Value::as_str).and_then(|text| text.parse::<usize>().ok());
        number
            .and_then(|number| self.files.get_mut(number)?.take())
            .ok_or_else(|| format!("`{key}` must be a string of standard, padded base64"))
    }
}

impl<W: Write> Splitter<W> {
    pub(super) fn new(file_keys: &'static [&'static str], new_file: fn() -> io::Result<W>) -> Self {
        Self {
            file_keys,
            new_file,
            state: State::Between,
            escape: Vec::new(),
            depth: 0,
            after_file_key: false,
            skeleton: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Fails with `too_large`, `not_json`, or as the host's fault if a file cannot be written.
    pub fn push(&mut self, mut piece: &[u8]) -> Result<(), HostError> {
        while let Some(&byte) = piece.first() {
            let used = if matches!(self.state, State::Between) {
                self.between_strings(byte)?;
                1
            } else if !self.escape.is_empty() || byte == b'\\' {
                self.in_escape(byte)?;
                1
            } else if byte == b'"' {
                self.end_string()?;
                1
            } else {
                let run = memchr::memchr2(b'"', b'\\', piece).unwrap_or(piece.len());
                self.in_string(&piece[..run])?;
                run
            };
            piece = &piece[used..];
            if self.skeleton.len() > MAX_SKELETON_BYTES {
                return Err(self.overflow());
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Document<W>, HostError> {
        if !matches!(self.state, State::Between) {
            return Err(not_json("it ends inside a string"));
        }
        Ok(Document { skeleton: self.parse().map_err(not_json)?, files: self.files })
    }

    fn parse(&self) -> serde_json::Result<Value> {
        serde_json::from_slice(self.skeleton.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.skeleton))
    }

    fn overflow(&self) -> HostError {
        match self.parse() {
            Err(error) if error.is_syntax() => not_json(error),
            _ => {
                let detail =
                    format!("the body holds over {} KiB of JSON beside its files", MAX_SKELETON_BYTES >> 10);
                HostError::of_kind(HostErrorKind::TooLarge, detail)
            }
        }
    }

    fn between_strings(&mut self, byte: u8) -> Result<(), HostError> {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {
                if self.skeleton.last() != Some(&b' ') {
                    self.skeleton.push(b' ');
                }
                return Ok(());
            }
            b'"' if self.after_file_key && self.skeleton.trim_ascii_end().ends_with(b":") => {
                let file = (self.files.len() < MAX_FILES).then(self.new_file).transpose();
                self.state = State::File(Decoder::new(file.or_host("store the body")?));
            }
            b'"' => self.state = State::Text { start: self.skeleton.len(), cut: false },
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
        self.after_file_key &= byte == b':';
        self.skeleton.push(byte);
        Ok(())
    }

    fn in_escape(&mut self, byte: u8) -> Result<(), HostError> {
        self.escape.push(byte);
        let length = if self.escape.get(1) == Some(&b'u') { 6 } else { 2 };
        if self.escape.len() < length {
            return Ok(());
        }
        match &mut self.state {
            State::File(decoder) => decoder.push(&[unescape(&self.escape)?]).or_host("store the body")?,
            State::Text { start, cut: cut @ false } => {
                *cut = self.skeleton.len() >= *start + MAX_STRING_BYTES && !is_low_surrogate(&self.escape);
                if !*cut {
                    self.skeleton.extend_from_slice(&self.escape);
                }
            }
            State::Text { cut: true, .. } | State::Between => {}
        }
        self.escape.clear();
        Ok(())
    }

    fn in_string(&mut self, run: &[u8]) -> Result<(), HostError> {
        match &mut self.state {
            State::File(decoder) => decoder.push(run).or_host("store the body")?,
            State::Text { start, cut: cut @ false } => {
                let room = (*start + MAX_STRING_BYTES).saturating_sub(self.skeleton.len());
                let starts_character = |byte: &u8| byte & 0xc0 != 0x80;
                let end = run.iter().skip(room).position(starts_character).map(|extra| room + extra);
                *cut = end.is_some();
                self.skeleton.extend_from_slice(&run[..end.unwrap_or(run.len())]);
            }
            State::Text { cut: true, .. } | State::Between => {}
        }
        Ok(())
    }

    fn end_string(&mut self) -> Result<(), HostError> {
        match std::mem::replace(&mut self.state, State::Between) {
            State::File(decoder) => {
                self.skeleton.extend_from_slice(format!("{}\"", self.files.len()).as_bytes());
                self.files.push(decoder.finish().or_host("store the body")?);
            }
            State::Text { start, .. } => {
                self.skeleton.push(b'"');
                self.after_file_key = self.depth == FILE_DEPTH
                    && serde_json::from_slice::<String>(&self.skeleton[start..])
                        .is_ok_and(|key| self.file_keys.contains(&key.as_str()));
            }
            State::Between => {}
        }
        Ok(())
    }
}

/// The byte that an escape stands for; 0, which is not base64, for any that base64 has no use for.
fn unescape(escape: &[u8]) -> Result<u8, HostError> {
    match escape {
        br"\/" => Ok(b'/'),
        [_, b'"' | b'\\' | b'b' | b'f' | b'n' | b'r' | b't'] => Ok(0),
        [_, b'u', digits @ ..] => {
            let mut code = [0; 2];
            hex::decode_to_slice(digits, &mut code).map_err(|_| not_json("it has a bad \\u escape"))?;
            Ok(if code[0] == 0 { code[1] } else { 0 })
        }
        _ => Err(not_json("it has a bad escape")),
    }
}

/// The second half of a character, which must stay with the first.
fn is_low_surrogate(escape: &[u8]) -> bool {
    matches!(escape, [_, b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..])
}

fn not_json(reason: impl std::fmt::Display) -> HostError {
    HostError::of_kind(HostErrorKind::NotJson, format!("the body is not JSON: {reason}"))
}
