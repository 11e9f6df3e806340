//! git's binary patches: zlib in base 85, holding a whole file or a delta.
//!
//! Written here because the size must be capped before a small patch can swell.

use std::io::{Read, Write};

use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use crate::effort::Effort;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line starts with the one of these that says how many bytes it holds.
const LENGTHS: &[u8] = DIGITS.split_at(10).1.split_at(52).0;

pub fn apply(
    block: &[&[u8]],
    old: &[u8],
    max_bytes: u64,
    effort: &mut Effort,
) -> Result<Vec<u8>, &'static str> {
    const DAMAGED: &str = "its binary patch is damaged or cut off, or is for another version of the file";
    const TOO_LARGE: &str = "it would pass max_tree_bytes";
    let (header, lines) = block.split_first().ok_or(DAMAGED)?;
    let (form, size) =
        str::from_utf8(header).ok().and_then(|header| header.split_once(' ')).ok_or(DAMAGED)?;
    let size: u64 = size.parse().map_err(|_| DAMAGED)?;
    if size > max_bytes {
        return Err(TOO_LARGE);
    }
    effort.spend(size as usize)?;
    let packed =
        lines.iter().map(|line| decode_line(line)).collect::<Option<Vec<_>>>().ok_or(DAMAGED)?.concat();
    let mut data = Vec::new();
    let unpacked = ZlibDecoder::new(&packed[..]).take(size + 1).read_to_end(&mut data);
    match form {
        _ if unpacked.ok() != Some(size as usize) => Err(DAMAGED),
        "literal" => Ok(data),
        "delta" => {
            let mut delta = &data[..];
            match (varint(&mut delta), varint(&mut delta)) {
                (_, Some(new_size)) if new_size > max_bytes => Err(TOO_LARGE),
                (Some(old_size), Some(new_size)) if old_size == old.len() as u64 => {
                    run_delta(delta, old, new_size as usize).ok_or(DAMAGED)
                }
                _ => Err(DAMAGED),
            }
        }
        _ => Err(DAMAGED),
    }
}

/// The block that makes a file `content`.
pub fn literal(content: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let packed = encoder.write_all(content).and_then(|()| encoder.finish()).expect("writing to memory");
    let mut block = format!("literal {}\n", content.len()).into_bytes();
    for line in packed.chunks(LENGTHS.len()) {
        block.push(LENGTHS[line.len() - 1]);
        for group in line.chunks(4) {
            let word =
                u32::from_be_bytes(std::array::from_fn(|index| group.get(index).copied().unwrap_or(0)));
            block.extend((0..5).rev().map(|place| DIGITS[(word / 85u32.pow(place) % 85) as usize]));
        }
        block.push(b'\n');
    }
    block.push(b'\n');
    block
}

fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (first, digits) = line.split_first()?;
    let length = LENGTHS.iter().position(|letter| letter == first)? + 1;
    let word = |group: &[u8]| {
        let digit = |symbol| DIGITS.iter().position(|digit| digit == symbol);
        group.iter().try_fold(0u32, |word, symbol| word.checked_mul(85)?.checked_add(digit(symbol)? as u32))
    };
    let words =
        digits.chunks_exact(5).map(|group| word(group).map(u32::to_be_bytes)).collect::<Option<Vec<_>>>()?;
    Some(words.as_flattened().get(..length)?.to_vec())
}

fn varint(input: &mut &[u8]) -> Option<u64> {
    let bytes = input.split_off(..=input.iter().take(9).position(|byte| byte & 0x80 == 0)?)?;
    Some(bytes.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

/// An instruction inserts the bytes that follow it, or copies from the old file; its bits say which fields follow.
fn run_delta(mut delta: &[u8], old: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut new = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        let piece = if instruction & 0x80 == 0 {
            delta.split_off(..usize::from(instruction))?
        } else {
            let mut fields = 0usize;
            for bit in (0..7).filter(|bit| instruction >> bit & 1 == 1) {
                fields |= usize::from(*delta.split_off_first()?) << (8 * bit);
            }
            let (offset, length) = (fields & 0xffff_ffff, fields >> 32);
            old.get(offset..offset + if length == 0 { 0x10000 } else { length })?
        };
        if new.len() + piece.len() > size {
            return None;
        }
        new.extend_from_slice(piece);
    }
    (new.len() == size).then_some(new)
}
