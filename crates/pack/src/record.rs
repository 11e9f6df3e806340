//! The format's records, to and from bytes. Released archives depend on every detail here.

use crc32fast::hash as crc32;

/// Every record begins with it.
pub const MARK: &[u8] = b"\x89A";
pub const START: &[u8] = b"\x89ARH\x01";
/// No head is longer.
pub const MAX_HEAD_BYTES: usize = 96;
/// Of a block's content, and of a decompressor.
pub const MAX_CONTENT_BYTES: u64 = 256 << 20;
pub const MAX_SKIP_BYTES: u64 = 64 << 10;
pub const MAX_MEMORY_MIB: u64 = 1 << 30;
const MAX_PAYLOAD_BYTES: u64 = MAX_CONTENT_BYTES + (1 << 20);
const MAX_NUMBER_BYTES: u32 = 9;

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Start,
    Head(Head),
}

/// What stands before a payload.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    /// From the archive's start.
    pub position: u64,
    pub payload_bytes: u64,
    pub payload_crc: u32,
    pub fields: Fields,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fields {
    Decompressor(Decompressor),
    Block(Block),
    End { bytes: u64, crc: u32 },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decompressor {
    pub memory_mib: u64,
    pub bytes: u64,
    pub sha256: [u8; 32],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub method: Method,
    /// In the archive's content.
    pub offset: u64,
    pub bytes: u64,
    pub crc: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The decompressor writes `skip` bytes before the block's own.
    Codec {
        skip: u64,
    },
    Deflate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Malformed {
    CutShort,
    NoMark,
    Version(u8),
    Checksum,
    OutOfRange,
}

impl Head {
    pub fn new(position: u64, fields: Fields, payload: &[u8]) -> Self {
        Self { position, payload_bytes: payload.len() as u64, payload_crc: crc32(payload), fields }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut head = MARK.to_vec();
        head.push(match self.fields {
            Fields::Decompressor(_) => b'P',
            Fields::Block(Block { method: Method::Codec { .. }, .. }) => b'C',
            Fields::Block(Block { method: Method::Deflate, .. }) => b'D',
            Fields::End { .. } => b'E',
        });
        put_number(&mut head, self.position);
        put_number(&mut head, self.payload_bytes);
        if self.payload_bytes > 0 {
            head.extend(self.payload_crc.to_le_bytes());
        }
        match &self.fields {
            Fields::Decompressor(decompressor) => {
                put_number(&mut head, decompressor.memory_mib);
                put_number(&mut head, decompressor.bytes);
                head.extend(decompressor.sha256);
            }
            Fields::Block(block) => {
                put_number(&mut head, block.offset);
                put_number(&mut head, block.bytes);
                head.extend(block.crc.to_le_bytes());
                if let Method::Codec { skip } = block.method {
                    put_number(&mut head, skip);
                }
            }
            Fields::End { bytes, crc } => {
                put_number(&mut head, *bytes);
                head.extend(crc.to_le_bytes());
            }
        }
        head.extend(crc32(&head).to_le_bytes());
        head
    }

    fn is_in_range(&self) -> bool {
        let is_content = |bytes: u64| (1..=MAX_CONTENT_BYTES).contains(&bytes);
        let fields_are = match &self.fields {
            Fields::Decompressor(decompressor) => {
                is_content(decompressor.bytes) && (1..=MAX_MEMORY_MIB).contains(&decompressor.memory_mib)
            }
            Fields::Block(block) => match block.method {
                Method::Codec { skip } => is_content(block.bytes) && skip <= MAX_SKIP_BYTES,
                Method::Deflate => is_content(block.bytes),
            },
            Fields::End { .. } => self.payload_bytes == 0,
        };
        fields_are && self.payload_bytes <= MAX_PAYLOAD_BYTES
    }
}

fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The record that `bytes` begins with, and its length without the payload.
pub fn parse(bytes: &[u8]) -> Result<(Record, usize), Malformed> {
    let mut cursor = Cursor { bytes, taken: 0 };
    cursor.expect(MARK)?;
    let [kind] = cursor.array()?;
    if kind == b'R' {
        cursor.expect(b"H")?;
        return match cursor.array()? {
            [1] => Ok((Record::Start, cursor.taken)),
            [version] => Err(Malformed::Version(version)),
        };
    }
    let position = cursor.number()?;
    let payload_bytes = cursor.number()?;
    let payload_crc = if payload_bytes > 0 { cursor.crc()? } else { crc32(&[]) };
    let head = Head { position, payload_bytes, payload_crc, fields: cursor.fields(kind)? };
    if crc32(&bytes[..cursor.taken]) != cursor.crc()? {
        return Err(Malformed::Checksum);
    }
    if !head.is_in_range() {
        return Err(Malformed::OutOfRange);
    }
    Ok((Record::Head(head), cursor.taken))
}

struct Cursor<'a> {
    bytes: &'a [u8],
    taken: usize,
}

impl Cursor<'_> {
    fn fields(&mut self, kind: u8) -> Result<Fields, Malformed> {
        Ok(match kind {
            b'P' => Fields::Decompressor(Decompressor {
                memory_mib: self.number()?,
                bytes: self.number()?,
                sha256: self.array()?,
            }),
            b'C' | b'D' => Fields::Block(Block {
                offset: self.number()?,
                bytes: self.number()?,
                crc: self.crc()?,
                method: if kind == b'C' { Method::Codec { skip: self.number()? } } else { Method::Deflate },
            }),
            b'E' => Fields::End { bytes: self.number()?, crc: self.crc()? },
            _ => return Err(Malformed::NoMark),
        })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let array = self.bytes[self.taken..].first_chunk().ok_or(Malformed::CutShort)?;
        self.taken += N;
        Ok(*array)
    }

    fn expect(&mut self, expected: &[u8]) -> Result<(), Malformed> {
        for byte in expected {
            if self.array()? != [*byte] {
                return Err(Malformed::NoMark);
            }
        }
        Ok(())
    }

    fn crc(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for index in 0..MAX_NUMBER_BYTES {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Malformed::OutOfRange)
    }
}

/// The length and checksum of an archive's content so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Total {
    pub bytes: u64,
    pub crc: u32,
}

impl Total {
    pub fn add(&mut self, block: &Block) {
        let mut whole = crc32fast::Hasher::new_with_initial(self.crc);
        whole.combine(&crc32fast::Hasher::new_with_initial_len(block.crc, block.bytes));
        self.crc = whole.finalize();
        self.bytes += block.bytes;
    }
}
