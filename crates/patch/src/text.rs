//! The submitted bytes as numbered lines.

use std::borrow::Cow;
use std::fmt::Display;

use arh_contract::text::shorten;

pub const BOM: &[u8] = "\u{feff}".as_bytes();

/// One line of the diff, without its LF.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn refuse(self, reason: impl Display) -> String {
        format!("line {} of the diff: {reason}", self.number)
    }

    pub fn trimmed(self) -> &'a [u8] {
        self.text.trim_ascii_end()
    }

    pub fn is_blank(self) -> bool {
        self.trimmed().is_empty()
    }

    pub fn starts_with(self, start: &str) -> bool {
        self.text.starts_with(start.as_bytes())
    }

    /// What follows `start`, without blanks around it.
    pub fn after(self, start: &str) -> Option<&'a [u8]> {
        self.text.strip_prefix(start.as_bytes()).map(<[u8]>::trim_ascii)
    }

    /// The text of a line under `header`. If that ends in CRLF, every line has a CR that is not the sources'.
    pub fn under(self, header: Line) -> &'a [u8] {
        match self.text.strip_suffix(b"\r") {
            Some(text) if header.text.ends_with(b"\r") => text,
            _ => self.text,
        }
    }
}

/// Sources need not be UTF-8, so only UTF-16, which PowerShell writes, is decoded.
pub fn decode(diff: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    let mut text = match encoding_rs::Encoding::for_bom(diff) {
        Some((encoding, length)) if encoding != encoding_rs::UTF_8 => {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&diff[length..]);
            let text = text.ok_or("the diff's UTF-16 is damaged or cut off; save it as UTF-8")?;
            Cow::Owned(text.into_owned().into_bytes())
        }
        _ => Cow::Borrowed(diff.strip_prefix(BOM).unwrap_or(diff)),
    };
    if !text.contains(&b'\n') {
        text.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(text)
}

pub fn lines(text: &[u8]) -> Vec<Line<'_>> {
    let texts = text.strip_suffix(b"\n").unwrap_or(text).split(|byte| *byte == b'\n');
    (1..).zip(texts).map(|(number, text)| Line { number, text }).collect()
}

/// Copying from a web page or a chat leaves no-break spaces, which the author cannot see.
pub fn with_hidden_cause(refusal: String, text: &[u8]) -> String {
    match lines(text).iter().find(|line| contains(line.text, "\u{a0}")) {
        Some(line) => format!(
            "{}\nLine {} has a no-break space, which may be the cause.",
            refusal.trim_end(),
            line.number
        ),
        None => refusal,
    }
}

/// A file's lines, with their endings.
pub fn file_lines(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

pub fn count_lines(content: &[u8]) -> usize {
    content.split_inclusive(|byte| *byte == b'\n').count()
}

pub fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

/// Someone's text, short enough for a message.
pub fn excerpt(text: &[u8]) -> String {
    shorten(&String::from_utf8_lossy(text), 200)
}
