//! A stream that can be looked into before it is consumed.

use std::io::{self, Read};

const LEAST_READ_BYTES: usize = 4096;

pub struct Source<R> {
    stream: R,
    /// Read from the stream. The first `consumed` bytes are done with.
    ahead: Vec<u8>,
    consumed: usize,
    position: u64,
    /// A terminal would give more after its end.
    ended: bool,
}

impl<R: Read> Source<R> {
    pub fn new(stream: R) -> Self {
        Self { stream, ahead: Vec::new(), consumed: 0, position: 0, ended: false }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// The next `bytes` bytes, or all that are left.
    pub fn peek(&mut self, bytes: usize) -> io::Result<&[u8]> {
        let missing = bytes.saturating_sub(self.ahead.len() - self.consumed);
        if missing > 0 && !self.ended {
            self.ahead.drain(..self.consumed);
            self.consumed = 0;
            let wanted = missing.max(LEAST_READ_BYTES);
            self.ended = (&mut self.stream).take(wanted as u64).read_to_end(&mut self.ahead)? < wanted;
        }
        let ahead = &self.ahead[self.consumed..];
        Ok(&ahead[..bytes.min(ahead.len())])
    }

    /// Only what [`Self::peek`] has shown.
    pub fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
        self.position += bytes as u64;
    }

    /// Moves the next `bytes` bytes, or all that are left, into the empty `buffer`.
    pub fn take(&mut self, bytes: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
        let ahead = &self.ahead[self.consumed..];
        buffer.extend_from_slice(&ahead[..bytes.min(ahead.len())]);
        self.consumed += buffer.len();
        let missing = bytes - buffer.len();
        if missing > 0 && !self.ended {
            self.ended = (&mut self.stream).take(missing as u64).read_to_end(buffer)? < missing;
        }
        self.position += buffer.len() as u64;
        Ok(())
    }

    /// Undoes the latest [`Self::take`].
    pub fn put_back(&mut self, taken: &[u8]) {
        self.ahead.splice(..self.consumed, taken.iter().copied());
        self.consumed = 0;
        self.position -= taken.len() as u64;
    }
}
