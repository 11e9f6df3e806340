//! Unpacks a stream of archives.

use std::io::{self, BufRead, Read};

use arh_contract::Side;
use arh_sandbox::{Blob, Executable};

use crate::caps::{Caps, Resources};
use crate::damage::Damage;
use crate::deflate::inflate;
use crate::pipeline::Pipeline;
use crate::record::{Block, Decompressor, Method};
use crate::runner::{CancelOnDrop, Mishap, Runner};
use crate::scanner::{Item, Scanner};

/// Where the decompressors that thin archives name are kept.
pub trait Decompressors: Sync {
    /// By its hash in hex. The reader checks that it has that hash.
    fn find(&self, sha256: &str) -> io::Result<Option<Blob>>;
}

/// How a [`Reader`] unpacks.
#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    pub decompressors: Option<&'a dyn Decompressors>,
    /// Let reading go on after an error that holds a [`Damage`], with the next block that is sound.
    pub salvage: bool,
    pub resources: Resources,
}

/// Gives no byte of a block until the whole block has passed its checks.
pub struct Reader<'a, R> {
    scanner: Scanner<R>,
    options: ReadOptions<'a>,
    runner: CancelOnDrop,
    pipeline: Pipeline<Decoded>,
    /// The latest that a record gave or named.
    decoder: Option<Decoder>,
    /// Whether that record was in the archive which is being read.
    has_decoder: bool,
    has_scanned_all: bool,
    current: Decoded,
    /// Every read after an error fails too, so that none can be taken for the end.
    error: Option<(io::ErrorKind, String)>,
}

#[derive(Default)]
struct Decoded {
    bytes: Vec<u8>,
    consumed: usize,
}

#[derive(Clone)]
struct Decoder {
    record: Decompressor,
    /// `None` if it is only named, and is not to be found.
    program: Option<Executable>,
}

impl<'a, R: Read> Reader<'a, R> {
    /// Nothing is read from `stream` until the first read.
    pub fn new(stream: R, options: ReadOptions<'a>) -> Self {
        Self {
            scanner: Scanner::new(stream),
            options,
            runner: CancelOnDrop(Runner::new(&options.resources, None)),
            pipeline: Pipeline::new(options.resources.thread_count()),
            decoder: None,
            has_decoder: false,
            has_scanned_all: false,
            current: Decoded::default(),
            error: None,
        }
    }

    /// How much of the stream has been read.
    pub fn packed_bytes(&self) -> u64 {
        self.scanner.position()
    }

    fn can_go_on_after(&self, error: &io::Error) -> bool {
        self.options.salvage && Damage::of(error).is_some()
    }

    fn fill_pipeline(&mut self) {
        while !self.has_scanned_all && !self.pipeline.is_full() {
            if let Err(error) = self.scan() {
                self.has_scanned_all = !self.can_go_on_after(&error);
                self.pipeline.push_error(error);
            }
        }
    }

    fn scan(&mut self) -> io::Result<()> {
        match self.scanner.next(|| self.runner.0.buffer())? {
            None => self.has_scanned_all = true,
            Some(Item::Start | Item::End) => self.has_decoder = false,
            Some(Item::Decompressor { at, decompressor, payload }) => {
                self.has_decoder = false;
                self.decoder = Some(self.load(at, decompressor, &payload)?);
                self.has_decoder = true;
            }
            Some(Item::Block { at, block, payload }) => self.start(at, block, payload)?,
            Some(Item::Damage(damage)) => return Err(damage.into()),
        }
        Ok(())
    }

    fn load(&self, at: u64, record: Decompressor, payload: &[u8]) -> io::Result<Decoder> {
        let sha256 = hex::encode(record.sha256);
        let blob = if payload.is_empty() {
            let known = self.decoder.as_ref().filter(|known| known.record.sha256 == record.sha256);
            if let Some(program) = known.and_then(|known| known.program.clone()) {
                return Ok(Decoder { record, program: Some(program) });
            }
            let found = self.options.decompressors.map_or(Ok(None), |kept| kept.find(&sha256));
            let not_fetched = |error: io::Error| {
                io::Error::new(error.kind(), format!("it needs the decompressor {sha256}, but: {error}"))
            };
            let Some(blob) = found.map_err(not_fetched)? else {
                return Ok(Decoder { record, program: None });
            };
            blob
        } else {
            let damaged = || Damage::new(at, "the decompressor does not inflate");
            Blob::from_bytes(&inflate(payload, record.bytes).ok_or_else(damaged)?)?
        };
        if blob.sha256()? != sha256 {
            let whose = if payload.is_empty() { "kept copy of the" } else { "archive's" };
            return Err(Damage::new(at, format!("the {whose} decompressor {sha256} has another hash")).into());
        }
        let program =
            Executable::check(blob, Side::Decompress).map_err(|fault| Damage::new(at, fault.detail()))?;
        Ok(Decoder { record, program: Some(program) })
    }

    fn start(&mut self, at: u64, block: Block, payload: Vec<u8>) -> io::Result<()> {
        let damage = move |what: &str| Damage::new(at, what).losing(block.offset, block.bytes);
        let runner = self.runner.0.clone();
        let held_bytes = block.bytes + payload.len() as u64;
        let check = move |decoded: Decoded| {
            let content = decoded.bytes.get(decoded.consumed..).unwrap_or_default();
            match content.len() as u64 == block.bytes && crc32fast::hash(content) == block.crc {
                true => Ok(decoded),
                false => Err(damage("a block decodes to other bytes than were packed").into()),
            }
        };
        let Method::Codec { skip } = block.method else {
            self.pipeline.push(held_bytes, move || {
                let bytes =
                    inflate(&payload, block.bytes).ok_or_else(|| damage("a block does not inflate"))?;
                check(Decoded { bytes, consumed: 0 })
            });
            return Ok(());
        };

        let (true, Some(Decoder { record, program })) = (self.has_decoder, self.decoder.clone()) else {
            return Err(damage("a block has no decompressor before it").into());
        };
        let Some(program) = program else {
            let needed = format!(
                "it needs the decompressor {}, which is not here; unpack it in the challenge that it was packed \
                 in, or with an export of that challenge (--codec EXPORT)",
                hex::encode(record.sha256)
            );
            return Err(match self.options.salvage {
                true => damage(&needed).into(),
                false => io::Error::new(io::ErrorKind::NotFound, needed),
            });
        };
        let caps = self.options.resources.or(Caps::for_unpacking(block.bytes, record.memory_mib));
        self.pipeline.push(held_bytes, move || {
            let ran = runner.run(&program, &[&payload], skip + block.bytes, caps)?;
            runner.recycle(payload);
            let bytes = ran.map_err(|mishap| damage(&explain(mishap)))?;
            check(Decoded { bytes, consumed: skip as usize })
        });
        Ok(())
    }
}

fn explain(mishap: Mishap) -> String {
    match mishap {
        Mishap::TooLong => "a block decodes to more bytes than it declares".into(),
        Mishap::OutOfTime(detail) => format!("a block is not decoded: {detail}; --cpu-s raises the cap"),
        Mishap::OutOfMemory(detail) => {
            format!("a block is not decoded: {detail}; --memory-mib raises the cap")
        }
        Mishap::Failed(detail) => format!("a block does not decode: {detail}"),
    }
}

impl<R: Read> BufRead for Reader<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if let Some((kind, message)) = &self.error {
            return Err(io::Error::new(*kind, message.clone()));
        }
        if self.current.consumed == self.current.bytes.len() {
            self.runner.0.recycle(std::mem::take(&mut self.current).bytes);
            self.fill_pipeline();
            match self.pipeline.pop() {
                None => {}
                Some(Ok(decoded)) => self.current = decoded,
                Some(Err(error)) => {
                    if !self.can_go_on_after(&error) {
                        self.error = Some((error.kind(), error.to_string()));
                    }
                    return Err(error);
                }
            }
        }
        Ok(&self.current.bytes[self.current.consumed..])
    }

    fn consume(&mut self, bytes: usize) {
        self.current.consumed = (self.current.consumed + bytes).min(self.current.bytes.len());
    }
}

impl<R: Read> Read for Reader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}
