//! Packs a stream.

use std::io::{self, Read, Write};
use std::sync::Arc;

use arh_contract::Side;

use crate::caps::Resources;
use crate::codec::Codec;
use crate::cut::{first_block_bytes, first_line};
use crate::encoder::{Chunk, Encoded, Encoder};
use crate::output::Output;
use crate::pipeline::Pipeline;
use crate::record::{Fields, MAX_CONTENT_BYTES, Method};
use crate::runner::{CancelOnDrop, Runner};
use crate::summary::{Fallback, Summary};

const DEFLATE_BLOCK_BYTES: u64 = 1 << 20;
/// An input of up to this many times the decompressor's size is packed both ways, to see whether that pays.
const SMALL_INPUT_FACTOR: u64 = 256;
const MAX_SMALL_INPUT_BYTES: u64 = 64 << 20;

/// How a [`Writer`] packs.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    /// Name the decompressor by its hash. Otherwise the archive holds it, with any model that is in it.
    pub thin: bool,
    /// By default it follows from the codec's [`Profile`](crate::Profile).
    pub block_bytes: Option<u64>,
    pub resources: Resources,
}

/// The archive is whole only after [`Writer::finish`]. Its bytes do not depend on how writes divide the input.
pub struct Writer<W> {
    output: Output<W>,
    encoder: Option<Arc<Encoder>>,
    runner: CancelOnDrop,
    pipeline: Pipeline<Vec<Encoded>>,
    block_bytes: usize,
    /// The next chunk. One byte more than fits shows that it is not the last.
    filling: Chunk,
    /// All chunks so far, while the input may yet be too small to pay for the decompressor.
    held: Option<Vec<Chunk>>,
    has_failed: bool,
}

impl<W: Write> Writer<W> {
    /// Without a codec, or with one that has a finding, every block is DEFLATE. A codec that writes gzip gives a `.gz`.
    pub fn new(stream: W, codec: Option<&Codec>, options: WriteOptions) -> io::Result<Self> {
        let is_gzip = codec.is_some_and(Codec::writes_gzip);
        let codec = codec.filter(|codec| codec.profile.findings.is_empty());
        let usual_bytes = codec.map_or(DEFLATE_BLOCK_BYTES, |codec| codec.profile.block_bytes());
        let block_bytes = options.block_bytes.unwrap_or(usual_bytes);
        if !(1..=MAX_CONTENT_BYTES).contains(&block_bytes) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a block holds from 1 byte to 256 MiB"));
        }
        let runner = Runner::new(&options.resources, codec.and_then(|codec| codec.profile.peak_mib));
        let encoder =
            codec.map(|codec| Arc::new(Encoder::new(codec.clone(), runner.clone(), options.resources)));
        let with_decompressor = encoder.as_deref().filter(|_| !is_gzip);
        let decompressor = with_decompressor.map(|encoder| decompressor_record(encoder, options.thin));
        let mut output = Output::new(stream, decompressor.transpose()?);
        output.is_gzip = is_gzip;
        Ok(Self {
            output,
            held: with_decompressor.map(|_| Vec::new()),
            encoder,
            runner: CancelOnDrop(runner),
            pipeline: Pipeline::new(options.resources.thread_count()),
            block_bytes: block_bytes as usize,
            filling: Chunk {
                number: 0,
                offset: 0,
                content: Vec::new(),
                first_line: Arc::default(),
                follows_line_end: false,
            },
            has_failed: false,
        })
    }

    /// Has `report` called with the length of each block's content, once the block is written.
    pub fn on_progress(&mut self, report: impl Fn(u64) + Send + 'static) {
        self.output.report = Box::new(report);
    }

    /// Takes up to a block from `input`, with one copy fewer than `write` needs. Gives 0 at its end.
    pub fn fill_from(&mut self, input: impl Read) -> io::Result<usize> {
        self.check_not_failed()?;
        let taken = self.fill(input);
        self.has_failed = taken.is_err();
        taken
    }

    /// Writes the last blocks and the end mark.
    pub fn finish(mut self) -> io::Result<Summary> {
        self.check_not_failed()?;
        if !self.filling.content.is_empty() {
            self.cut()?;
        }
        if let Some(chunks) = self.held.take() {
            self.write_small(chunks)?;
        }
        while self.write_oldest()? {}
        self.output.end()
    }

    /// After an error some of the input is missing, and no end mark may vouch for the rest.
    fn check_not_failed(&self) -> io::Result<()> {
        if self.has_failed {
            Err(io::Error::other("the archive is incomplete after an error"))
        } else {
            Ok(())
        }
    }

    fn fill(&mut self, input: impl Read) -> io::Result<usize> {
        let room = self.block_bytes + 1 - self.filling.content.len();
        self.filling.content.reserve(room);
        let taken = input.take(room as u64).read_to_end(&mut self.filling.content)?;
        if taken == room {
            self.cut()?;
        }
        Ok(taken)
    }

    fn cut(&mut self) -> io::Result<()> {
        let filling = &mut self.filling;
        let length = first_block_bytes(&filling.content, self.block_bytes);
        // gzip would hand on a repeated first line with the rest.
        if filling.number == 0 && !self.output.is_gzip {
            filling.first_line = first_line(&filling.content[..length]).into();
        }
        let mut rest = self.runner.0.buffer();
        rest.extend(filling.content.drain(length..));
        let next = Chunk {
            number: filling.number + 1,
            offset: filling.offset + length as u64,
            content: rest,
            first_line: filling.first_line.clone(),
            follows_line_end: filling.content.ends_with(b"\n"),
        };
        let chunk = std::mem::replace(filling, next);

        let Some(held) = &mut self.held else { return self.start(chunk) };
        held.push(chunk);
        let small_bytes = (SMALL_INPUT_FACTOR * self.output.decompressor_bytes()).min(MAX_SMALL_INPUT_BYTES);
        if self.filling.offset > small_bytes {
            for chunk in self.held.take().unwrap_or_default() {
                self.start(chunk)?;
            }
        }
        Ok(())
    }

    fn start(&mut self, chunk: Chunk) -> io::Result<()> {
        let encoder = self.encoder.clone();
        let runner = self.runner.0.clone();
        self.pipeline.push(chunk.content.len() as u64, move || {
            let blocks = encode(encoder.as_deref(), &chunk);
            runner.recycle(chunk.content);
            blocks
        });
        while self.pipeline.is_full() {
            self.write_oldest()?;
        }
        Ok(())
    }

    /// False if there is none.
    fn write_oldest(&mut self) -> io::Result<bool> {
        let Some(blocks) = self.pipeline.pop() else { return Ok(false) };
        for encoded in blocks? {
            self.output.block(&encoded)?;
            self.runner.0.recycle(encoded.payload);
        }
        Ok(true)
    }

    /// Writes the whole input with the codec or without it, whichever is smaller.
    fn write_small(&mut self, chunks: Vec<Chunk>) -> io::Result<()> {
        let chunks: Vec<_> = chunks.into_iter().map(Arc::new).collect();
        let size =
            |blocks: &[Encoded]| blocks.iter().map(|encoded| encoded.payload.len() as u64).sum::<u64>();
        let cost = self.output.decompressor_bytes();
        let deflated = self.encode_all(&chunks, None)?;
        if size(&deflated) <= cost {
            self.output.summary.unpaid_decompressor_bytes = (!deflated.is_empty()).then_some(cost);
            return self.output.blocks(&deflated);
        }
        let coded = self.encode_all(&chunks, self.encoder.clone())?;
        let is_unused = coded.iter().all(|encoded| encoded.block.method == Method::Deflate);
        if is_unused || size(&coded) + cost < size(&deflated) {
            return self.output.blocks(&coded);
        }
        let summary = &mut self.output.summary;
        let is_smaller = size(&coded) < size(&deflated);
        summary.unpaid_decompressor_bytes = is_smaller.then_some(cost);
        for encoded in &coded {
            match &encoded.fallback {
                Some(fallback) => summary.fallbacks.add(fallback),
                None if !is_smaller => summary.fallbacks.add(&Fallback::LostToDeflate),
                None => {}
            }
        }
        self.output.blocks(&deflated)
    }

    fn encode_all(
        &mut self,
        chunks: &[Arc<Chunk>],
        encoder: Option<Arc<Encoder>>,
    ) -> io::Result<Vec<Encoded>> {
        for chunk in chunks {
            let chunk = chunk.clone();
            let encoder = encoder.clone();
            self.pipeline.push(0, move || encode(encoder.as_deref(), &chunk));
        }
        let mut blocks = Vec::new();
        while let Some(encoded) = self.pipeline.pop() {
            blocks.extend(encoded?);
        }
        Ok(blocks)
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fill_from(bytes)
    }

    /// Flushes the blocks that are written. It ends no block early.
    fn flush(&mut self) -> io::Result<()> {
        self.output.stream.flush()
    }
}

fn encode(encoder: Option<&Encoder>, chunk: &Chunk) -> io::Result<Vec<Encoded>> {
    match encoder {
        Some(encoder) => encoder.encode(chunk),
        None => Ok(vec![chunk.deflated()?]),
    }
}

fn decompressor_record(encoder: &Encoder, thin: bool) -> io::Result<(Fields, Vec<u8>)> {
    let record = encoder.codec.record(encoder.caps(Side::Decompress, 0).memory_mib)?;
    let payload = if thin { &[] } else { encoder.codec.deflated_decompressor()? };
    Ok((Fields::Decompressor(record), payload.to_vec()))
}
