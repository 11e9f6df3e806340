//! Makes blocks that are known to decode.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use arh_contract::Side;

use crate::caps::{Caps, Resources};
use crate::codec::Codec;
use crate::cut::first_block_bytes;
use crate::deflate::deflate;
use crate::gzip::is_member_of;
use crate::record::{Block, Method};
use crate::runner::{Mishap, Runner};
use crate::summary::Fallback;

/// No smaller piece is worth a launch.
const MIN_PIECE_BYTES: u64 = 4096;
/// Pieces that may fail in a row before the rest of their chunk is given up.
const MAX_FAILED_PIECES: u32 = 2;
/// After this many time caps in a row, the codec gets only one chunk in [`RETRY_EVERY`].
const MAX_TIME_CAPS: u32 = 3;
const RETRY_EVERY: u64 = 16;

/// A part of the input. It becomes one block, or several if the codec does not take it whole.
pub struct Chunk {
    pub number: u64,
    pub offset: u64,
    pub content: Vec<u8>,
    /// The input's first line, if it has one.
    pub first_line: Arc<[u8]>,
    pub follows_line_end: bool,
}

pub struct Encoded {
    pub block: Block,
    pub payload: Vec<u8>,
    /// Why the codec did not get it, if the codec was asked.
    pub fallback: Option<Fallback>,
}

impl Chunk {
    pub fn deflated(&self) -> io::Result<Encoded> {
        self.piece(0, self.content.len()).deflated(None)
    }

    fn piece(&self, from: usize, to: usize) -> Piece<'_> {
        let offset = self.offset + from as u64;
        let follows_line_end =
            if from == 0 { self.follows_line_end } else { self.content[from - 1] == b'\n' };
        let header = if follows_line_end { &self.first_line[..] } else { &[] };
        Piece { offset, header, content: &self.content[from..to] }
    }
}

struct Piece<'a> {
    offset: u64,
    /// Shown to the codec before the content, so that every block looks like the start of the input.
    header: &'a [u8],
    content: &'a [u8],
}

impl Piece<'_> {
    fn block(&self, method: Method) -> Block {
        Block {
            method,
            offset: self.offset,
            bytes: self.content.len() as u64,
            crc: crc32fast::hash(self.content),
        }
    }

    fn deflated(&self, fallback: Option<Fallback>) -> io::Result<Encoded> {
        Ok(Encoded { block: self.block(Method::Deflate), payload: deflate(self.content)?, fallback })
    }
}

pub struct Encoder {
    pub codec: Codec,
    runner: Arc<Runner>,
    resources: Resources,
    time_caps_in_a_row: AtomicU32,
}

impl Encoder {
    pub fn new(codec: Codec, runner: Arc<Runner>, resources: Resources) -> Self {
        Self { codec, runner, resources, time_caps_in_a_row: AtomicU32::new(0) }
    }

    pub fn caps(&self, side: Side, bytes: u64) -> Caps {
        self.resources.or(self.codec.profile.caps(side, bytes))
    }

    pub fn encode(&self, chunk: &Chunk) -> io::Result<Vec<Encoded>> {
        let whole = chunk.piece(0, chunk.content.len());
        let keeps_hanging = self.time_caps_in_a_row.load(Ordering::Relaxed) >= MAX_TIME_CAPS;
        if keeps_hanging && !chunk.number.is_multiple_of(RETRY_EVERY) {
            let skipped = Fallback::OutOfTime("it did so on the blocks before".into());
            return Ok(vec![whole.deflated(Some(skipped))?]);
        }
        let piece_bytes = self.codec.profile.file_bytes.max(MIN_PIECE_BYTES) as usize;
        match self.with_codec(&whole)? {
            Ok(encoded) => Ok(vec![encoded]),
            Err(_) if chunk.content.len() > piece_bytes => self.in_pieces(chunk, piece_bytes),
            Err(fallback) => Ok(vec![whole.deflated(Some(fallback))?]),
        }
    }

    /// A codec may cope only with the size that it was scored on, or with all but a few lines.
    fn in_pieces(&self, chunk: &Chunk, piece_bytes: usize) -> io::Result<Vec<Encoded>> {
        let length = chunk.content.len();
        let mut blocks = Vec::new();
        // Where the pieces that have failed in a row begin, and why the first did.
        let mut failed: Option<(usize, Fallback)> = None;
        let mut failures = 0;
        let mut from = 0;
        while from < length && failures < MAX_FAILED_PIECES {
            let room = piece_bytes.saturating_sub(chunk.piece(from, from).header.len()).max(piece_bytes / 2);
            let to = from + first_block_bytes(&chunk.content[from..], room);
            match self.with_codec(&chunk.piece(from, to))? {
                Ok(encoded) => {
                    if let Some((start, fallback)) = failed.take() {
                        blocks.push(chunk.piece(start, from).deflated(Some(fallback))?);
                    }
                    blocks.push(encoded);
                    failures = 0;
                }
                Err(fallback) => {
                    failures +=
                        if matches!(fallback, Fallback::OutOfTime(_)) { MAX_FAILED_PIECES } else { 1 };
                    failed.get_or_insert((from, fallback));
                }
            }
            from = to;
        }
        if let Some((start, fallback)) = failed {
            blocks.push(chunk.piece(start, length).deflated(Some(fallback))?);
        }
        Ok(blocks)
    }

    fn with_codec(&self, piece: &Piece) -> io::Result<Result<Encoded, Fallback>> {
        let payload = self.round_trip(piece)?;
        match payload {
            Err(Fallback::OutOfTime(_)) => _ = self.time_caps_in_a_row.fetch_add(1, Ordering::Relaxed),
            _ => self.time_caps_in_a_row.store(0, Ordering::Relaxed),
        }
        let method = Method::Codec { skip: piece.header.len() as u64 };
        Ok(payload.map(|payload| Encoded { block: piece.block(method), payload, fallback: None }))
    }

    fn round_trip(&self, piece: &Piece) -> io::Result<Result<Vec<u8>, Fallback>> {
        let Piece { header, content, .. } = *piece;
        let bytes = content.len() as u64;
        let caps = self.caps(Side::Compress, bytes);
        let payload = match self.runner.run(&self.codec.compressor, &[header, content], bytes - 1, caps)? {
            Ok(payload) => payload,
            Err(mishap) => return Ok(Err(fallback(mishap, Fallback::NotSmaller))),
        };
        let Some(decompressor) = &self.codec.decompressor else {
            return Ok(if is_member_of(&payload, content) { Ok(payload) } else { Err(Fallback::Wrong) });
        };
        let caps = self.caps(Side::Decompress, bytes);
        let expected_bytes = header.len() as u64 + bytes;
        let decoded = match self.runner.run(decompressor, &[&payload], expected_bytes, caps)? {
            Ok(decoded) => decoded,
            Err(mishap) => return Ok(Err(fallback(mishap, Fallback::Wrong))),
        };
        let is_right = decoded.strip_prefix(header) == Some(content);
        self.runner.recycle(decoded);
        Ok(if is_right { Ok(payload) } else { Err(Fallback::Wrong) })
    }
}

fn fallback(mishap: Mishap, if_too_long: Fallback) -> Fallback {
    match mishap {
        Mishap::TooLong => if_too_long,
        Mishap::OutOfTime(detail) => Fallback::OutOfTime(detail),
        Mishap::OutOfMemory(detail) | Mishap::Failed(detail) => Fallback::Failed(detail),
    }
}
