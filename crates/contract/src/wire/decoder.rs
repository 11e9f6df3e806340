//! Decodes one base64 string, given in pieces of any size, into a file.

use std::io::{self, Write};

use base64::Engine;

use super::alphabet::BASE64;

const BATCH_SYMBOLS: usize = 128 << 10;

pub struct Decoder<W> {
    /// `None` once the text has turned out not to be base64.
    file: Option<W>,
    symbols: Vec<u8>,
    decoded: Vec<u8>,
}

impl<W: Write> Decoder<W> {
    pub fn new(file: Option<W>) -> Self {
        Self { file, symbols: Vec::new(), decoded: Vec::new() }
    }

    pub fn push(&mut self, mut symbols: &[u8]) -> io::Result<()> {
        while !symbols.is_empty() {
            // A full batch waits until more follows: only then is padding at its end known to be wrong.
            if self.symbols.len() == BATCH_SYMBOLS {
                if self.symbols.ends_with(b"=") {
                    self.file = None;
                }
                self.flush()?;
            }
            let (now, later) = symbols.split_at(symbols.len().min(BATCH_SYMBOLS - self.symbols.len()));
            self.symbols.extend_from_slice(now);
            symbols = later;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Option<W>> {
        self.flush()?;
        Ok(self.file)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(file) = &mut self.file {
            self.decoded.resize(self.symbols.len(), 0);
            match BASE64.decode_slice(&self.symbols, &mut self.decoded) {
                Ok(length) => file.write_all(&self.decoded[..length])?,
                Err(_) => self.file = None,
            }
        }
        self.symbols.clear();
        Ok(())
    }
}
