//! Reads a stream's records, checks all that can be checked without decoding, and finds its way after damage.

use std::io::{self, Read};

use memchr::memmem;

use crate::damage::Damage;
use crate::record::{
    self, Block, Decompressor, Fields, Head, MARK, MAX_HEAD_BYTES, Malformed, Record, Total,
};
use crate::source::Source;

const SEARCH_STEP_BYTES: usize = 64 << 10;
/// How far past a record of some other archive to look for one of the damaged archive itself.
const MAX_SEARCH_BYTES: usize = 32 << 20;

pub enum Item {
    Start,
    /// The payload is empty where the archive only names it.
    Decompressor {
        at: u64,
        decompressor: Decompressor,
        payload: Vec<u8>,
    },
    Block {
        at: u64,
        block: Block,
        payload: Vec<u8>,
    },
    End,
    /// The scanner can go on after it.
    Damage(Damage),
}

/// An archive whose end mark has not come yet.
struct Archive {
    /// In the stream. It wraps around if more is missing from the archive than stands before it.
    start: u64,
    total: Total,
    is_damaged: bool,
}

impl Archive {
    fn at(start: u64) -> Self {
        Self { start, total: Total::default(), is_damaged: false }
    }
}

pub struct Scanner<R> {
    source: Source<R>,
    archive: Option<Archive>,
    /// No record is known to begin where the source stands.
    is_lost: bool,
    has_begun: bool,
    /// The next item: a decompressor's name, which its head still gives when its payload is damaged.
    queued: Option<Item>,
}

impl<R: Read> Scanner<R> {
    pub fn new(stream: R) -> Self {
        Self { source: Source::new(stream), archive: None, is_lost: false, has_begun: false, queued: None }
    }

    pub fn position(&self) -> u64 {
        self.source.position()
    }

    /// `buffer` gives an empty vector for a payload.
    pub fn next(&mut self, buffer: impl FnOnce() -> Vec<u8>) -> io::Result<Option<Item>> {
        if let Some(item) = self.queued.take() {
            return Ok(Some(item));
        }
        if std::mem::take(&mut self.is_lost) {
            self.find_record()?;
        }
        let at = self.position();
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let bytes = self.source.peek(MAX_HEAD_BYTES)?;
        if bytes.is_empty() {
            return Ok(match self.archive.take() {
                Some(_) => {
                    Some(Item::Damage(Damage::new(at, "the archive is cut short: it has no end mark")))
                }
                None if is_first => Some(Item::Damage(Damage::new(at, "it is empty, so it is no archive"))),
                None => None,
            });
        }
        Ok(Some(match record::parse(bytes) {
            Ok((Record::Start, length)) => self.start(at, length),
            Ok((Record::Head(head), length)) => match self.misplaced(at, &head) {
                Some(damage) => Item::Damage(damage),
                None => {
                    self.source.consume(length);
                    self.with_payload(at, head, buffer())?
                }
            },
            Err(malformed) => self.malformed(at, malformed),
        }))
    }

    fn start(&mut self, at: u64, length: usize) -> Item {
        if self.archive.take().is_some() {
            return Item::Damage(Damage::new(
                at,
                "the archive is cut short: another begins before its end mark",
            ));
        }
        self.source.consume(length);
        self.archive = Some(Archive::at(at));
        Item::Start
    }

    fn malformed(&mut self, at: u64, malformed: Malformed) -> Item {
        let what = match malformed {
            Malformed::CutShort => "the archive is cut short".into(),
            Malformed::Version(version) => {
                format!("the archive has format {version}, so it is damaged or needs a newer arh")
            }
            _ if at == 0 => {
                "this is no archive of `arh pack`, or its start is damaged; what a bare compressor \
                             wrote opens with its export's scored/decompress"
                    .into()
            }
            _ if self.archive.is_none() => "what follows the end mark is no archive, or is damaged".into(),
            Malformed::NoMark | Malformed::Checksum => "a record's head is damaged".into(),
            Malformed::OutOfRange => "a record's head is damaged: a number is out of range".into(),
        };
        self.archive.get_or_insert(Archive::at(at)).is_damaged = true;
        self.is_lost = true;
        Item::Damage(Damage::new(at, what))
    }

    /// Says so if a sound record is not the one that should come here. It then is, the next time.
    fn misplaced(&mut self, at: u64, head: &Head) -> Option<Damage> {
        let start = at.wrapping_sub(head.position);
        let Some(archive) = &mut self.archive else {
            self.archive = Some(Archive { is_damaged: true, ..Archive::at(start) });
            return Some(Damage::new(at, "the archive's start is missing"));
        };
        let expected = archive.total.bytes;
        let offset = match &head.fields {
            Fields::Decompressor(_) => expected,
            Fields::Block(block) => block.offset,
            Fields::End { bytes, .. } => *bytes,
        };
        if start == archive.start && offset == expected {
            return None;
        }
        *archive = Archive { start, total: Total { bytes: offset, crc: 0 }, is_damaged: true };
        Some(match offset > expected {
            true => {
                Damage::new(at, "blocks before this record are missing").losing(expected, offset - expected)
            }
            false => {
                Damage::new(at, "this record is out of place: bytes before it were added, lost or moved")
            }
        })
    }

    fn with_payload(&mut self, at: u64, head: Head, mut payload: Vec<u8>) -> io::Result<Item> {
        self.source.take(head.payload_bytes as usize, &mut payload)?;
        let archive = self.archive.as_mut().expect("a record in its place is in an archive");
        if let Fields::Block(block) = &head.fields {
            archive.total.add(block);
        }
        let is_whole = payload.len() as u64 == head.payload_bytes;
        if !is_whole || crc32fast::hash(&payload) != head.payload_crc {
            // If bytes are missing from it, the next record begins inside what was taken for it.
            self.source.put_back(&payload);
            self.is_lost = true;
            let fault = if is_whole { "is damaged" } else { "is cut short" };
            return Ok(Item::Damage(match head.fields {
                Fields::Decompressor(decompressor) => {
                    self.queued = Some(Item::Decompressor { at, decompressor, payload: Vec::new() });
                    Damage::new(at, format!("the decompressor {fault}"))
                }
                Fields::Block(block) => {
                    Damage::new(at, format!("a block {fault}")).losing(block.offset, block.bytes)
                }
                Fields::End { .. } => unreachable!("an end mark has no payload"),
            }));
        }
        Ok(match head.fields {
            Fields::Decompressor(decompressor) => Item::Decompressor { at, decompressor, payload },
            Fields::Block(block) => Item::Block { at, block, payload },
            Fields::End { crc, .. } => {
                let differs = !archive.is_damaged && archive.total.crc != crc;
                self.archive = None;
                match differs {
                    true => {
                        Item::Damage(Damage::new(at, "the blocks are not those that the end mark sums up"))
                    }
                    false => Item::End,
                }
            }
        })
    }

    /// Moves to the next record of the damaged archive, or else to the next of any, or else to the end.
    ///
    /// The first is preferred because a payload may hold another archive, which is content and not records.
    fn find_record(&mut self) -> io::Result<()> {
        let start = self.archive.as_ref().map_or(0, |archive| archive.start);
        let mut nearest = None;
        let mut from = 0;
        while from < MAX_SEARCH_BYTES {
            let position = self.position().wrapping_sub(start);
            let window = self.source.peek(from + SEARCH_STEP_BYTES + MAX_HEAD_BYTES)?;
            let to = window.len().min(from + SEARCH_STEP_BYTES);
            if from == to {
                break;
            }
            let marks = memmem::find_iter(&window[from..], MARK).map(|index| from + index);
            for index in marks.take_while(|index| *index < to) {
                match record::parse(&window[index..]) {
                    Ok((Record::Head(head), _)) if head.position == position.wrapping_add(index as u64) => {
                        self.source.consume(index);
                        return Ok(());
                    }
                    Ok((record, _)) => _ = nearest.get_or_insert((index, record)),
                    Err(_) => {}
                }
            }
            match nearest {
                Some(_) => from = to,
                None => self.source.consume(to),
            }
        }
        if !matches!(nearest, Some((_, Record::Head(_)))) {
            self.archive = None;
        }
        self.source.consume(nearest.map_or(0, |(index, _)| index));
        Ok(())
    }
}
