//! Writes one archive's records, and keeps count.

use std::io::{self, Write};

use crate::encoder::Encoded;
use crate::gzip;
use crate::record::{Fields, Head, Method, START, Total};
use crate::summary::Summary;

pub struct Output<W> {
    pub stream: W,
    /// Its record, until a block needs it.
    decompressor: Option<(Fields, Vec<u8>)>,
    /// It writes members of a `.gz`, and no records.
    pub is_gzip: bool,
    total: Total,
    pub summary: Summary,
    pub report: Box<dyn Fn(u64) + Send>,
}

impl<W: Write> Output<W> {
    pub fn new(stream: W, decompressor: Option<(Fields, Vec<u8>)>) -> Self {
        Self {
            stream,
            decompressor,
            is_gzip: false,
            total: Total::default(),
            summary: Summary::default(),
            report: Box::new(drop),
        }
    }

    /// What the decompressor's record would add.
    pub fn decompressor_bytes(&self) -> u64 {
        let Some((fields, payload)) = &self.decompressor else { return 0 };
        (Head::new(0, fields.clone(), payload).to_bytes().len() + payload.len()) as u64
    }

    pub fn blocks(&mut self, blocks: &[Encoded]) -> io::Result<()> {
        blocks.iter().try_for_each(|encoded| self.block(encoded))
    }

    pub fn block(&mut self, encoded: &Encoded) -> io::Result<()> {
        if encoded.block.method == Method::Deflate {
            self.summary.deflate_blocks += 1;
        } else {
            self.summary.codec_blocks += 1;
            if let Some((fields, payload)) = self.decompressor.take() {
                self.record(fields, &payload)?;
            }
        }
        if let Some(fallback) = &encoded.fallback {
            self.summary.fallbacks.add(fallback);
        }
        self.total.add(&encoded.block);
        (self.report)(encoded.block.bytes);
        if self.is_gzip {
            return self.put(&gzip::member(&encoded.block, &encoded.payload));
        }
        self.record(Fields::Block(encoded.block), &encoded.payload)
    }

    pub fn end(mut self) -> io::Result<Summary> {
        if !self.is_gzip {
            self.record(Fields::End { bytes: self.total.bytes, crc: self.total.crc }, &[])?;
        } else if self.summary.packed_bytes == 0 {
            self.put(&gzip::empty_member())?;
        }
        self.stream.flush()?;
        Ok(Summary { content_bytes: self.total.bytes, ..self.summary })
    }

    fn record(&mut self, fields: Fields, payload: &[u8]) -> io::Result<()> {
        if self.summary.packed_bytes == 0 {
            self.put(START)?;
        }
        self.put(&Head::new(self.summary.packed_bytes, fields, payload).to_bytes())?;
        self.put(payload)
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.summary.packed_bytes += bytes.len() as u64;
        self.stream.write_all(bytes)
    }
}
