//! Ordinary `.gz`, for a codec that writes gzip. Each block is one member, and gzip reads joined members as one file.

use std::io::{self, BufRead, Read};

use flate2::bufread::{GzDecoder, MultiGzDecoder};

use crate::record::{Block, Method};

/// No archive of our own starts with this.
pub const FIRST_BYTE: u8 = 0x1f;
/// DEFLATE, with no name and no time, from an unknown system.
const HEADER: [u8; 10] = [FIRST_BYTE, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// A last block with fixed codes and nothing in it.
const EMPTY_STREAM: [u8; 2] = [3, 0];

/// Whether `payload` is one member that holds `content`, and nothing more.
pub fn is_member_of(mut payload: &[u8], content: &[u8]) -> bool {
    let mut decoded = Vec::with_capacity(content.len() + 1);
    let read = GzDecoder::new(&mut payload).take(content.len() as u64 + 1).read_to_end(&mut decoded);
    read.is_ok() && decoded == content && payload.is_empty()
}

pub fn member(block: &Block, payload: &[u8]) -> Vec<u8> {
    match block.method {
        Method::Deflate => wrap(payload, block.crc, block.bytes as u32),
        Method::Codec { .. } => payload.to_vec(),
    }
}

pub fn empty_member() -> Vec<u8> {
    wrap(&EMPTY_STREAM, 0, 0)
}

fn wrap(stream: &[u8], crc: u32, bytes: u32) -> Vec<u8> {
    [&HEADER[..], stream, &crc.to_le_bytes(), &bytes.to_le_bytes()].concat()
}

/// Reads any `.gz`. As with gzip, a member's bytes come before its checksum is known.
pub struct GzipReader<R>(MultiGzDecoder<R>);

impl<R: BufRead> GzipReader<R> {
    pub fn new(stream: R) -> Self {
        Self(MultiGzDecoder::new(stream))
    }
}

impl<R: BufRead> Read for GzipReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => {
                io::Error::new(io::ErrorKind::InvalidData, format!("the gzip stream is damaged: {error}"))
            }
        })
    }
}
