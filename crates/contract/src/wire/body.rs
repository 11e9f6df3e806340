//! Writes JSON whose strings are whole files, a piece at a time, with its length known in advance.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use base64::Engine;

use super::alphabet::BASE64;

/// A multiple of three, so that only a file's last piece is padded.
const PIECE_BYTES: u64 = 3 << 16;

/// A file to send, and its length.
pub type Attachment = (Box<dyn Read + Send>, u64);

enum Part {
    Text(String),
    File(io::Take<Box<dyn Read + Send>>),
}

#[derive(Default)]
pub struct Body {
    parts: VecDeque<Part>,
    content_length: u64,
    raw: Vec<u8>,
    unread: Cursor<Vec<u8>>,
}

impl Body {
    pub(super) fn text(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.content_length += text.len() as u64;
        self.parts.push_back(Part::Text(text));
        self
    }

    pub(super) fn file(self, (reader, length): Attachment) -> Self {
        let mut body = self.text("\"");
        body.content_length += length.div_ceil(3) * 4;
        body.parts.push_back(Part::File(reader.take(length)));
        body.text("\"")
    }

    pub fn content_length(&self) -> u64 {
        self.content_length
    }

    pub fn next_piece(&mut self) -> io::Result<Option<Vec<u8>>> {
        match self.parts.pop_front() {
            None => Ok(None),
            Some(Part::Text(text)) => Ok(Some(text.into_bytes())),
            Some(Part::File(mut file)) => {
                self.raw.resize(file.limit().min(PIECE_BYTES) as usize, 0);
                file.read_exact(&mut self.raw)?;
                if file.limit() > 0 {
                    self.parts.push_front(Part::File(file));
                }
                let mut piece = vec![0; self.raw.len().div_ceil(3) * 4];
                BASE64.encode_slice(&self.raw, &mut piece).map_err(io::Error::other)?;
                Ok(Some(piece))
            }
        }
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.position() == self.unread.get_ref().len() as u64 {
            let Some(piece) = self.next_piece()? else { return Ok(0) };
            self.unread = Cursor::new(piece);
        }
        self.unread.read(buffer)
    }
}
