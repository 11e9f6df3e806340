//! Any stream is read to its end, or is reported as damaged. Damage to an archive never gives other bytes.
#![no_main]

use std::io::{BufRead, ErrorKind, Write};
use std::num::NonZeroUsize;

use arh_pack::{Damage, ReadOptions, Reader, Resources, WriteOptions, Writer, list};

const RESOURCES: Resources = Resources { threads: NonZeroUsize::new(1), cpu_s: Some(1), memory_mib: Some(128) };

/// The blocks that come out, and how many faults were met.
fn read(stream: &[u8], salvage: bool) -> (Vec<Vec<u8>>, usize) {
    let options = ReadOptions { decompressors: None, salvage, resources: RESOURCES };
    let mut reader = Reader::new(stream, options);
    let mut blocks = Vec::new();
    let mut faults = 0;
    loop {
        match reader.fill_buf().map(<[u8]>::to_vec) {
            Ok(block) if block.is_empty() => return (blocks, faults),
            Ok(block) => {
                reader.consume(block.len());
                blocks.push(block);
            }
            Err(error) => {
                assert!(Damage::of(&error).is_some() || error.kind() == ErrorKind::NotFound, "{error}");
                faults += 1;
                if !salvage {
                    return (blocks, faults);
                }
            }
        }
    }
}

/// Gives what can be salvaged, and whether there was a fault.
fn check_any(stream: &[u8]) -> (Vec<Vec<u8>>, usize) {
    let (blocks, faults) = read(stream, false);
    let (salvaged, all_faults) = read(stream, true);
    assert!(salvaged.starts_with(&blocks));
    assert_eq!(faults == 0, all_faults == 0);
    if faults == 0 {
        assert_eq!(list(stream).unwrap().content_bytes, blocks.concat().len() as u64);
    }
    (salvaged, faults)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check_any(input);

    // Chance never gets past a checksum, so the input also says how to cut and join a sound archive.
    let Some((edits, content)) = input.split_first_chunk::<8>() else { return };
    let content: Vec<u8> = content.iter().take(300).map(|byte| byte & 0x7f).collect();
    let mut archive = Vec::new();
    let options = WriteOptions { thin: false, block_bytes: Some(60), resources: RESOURCES };
    let mut writer = Writer::new(&mut archive, None, options).unwrap();
    writer.write_all(&content).unwrap();
    writer.finish().unwrap();
    let (blocks, faults) = read(&archive, false);
    assert!(faults == 0 && blocks.concat() == content);

    let place = |index: usize| usize::from(u16::from_le_bytes([edits[index], edits[index + 1]])) % (archive.len() + 1);
    let middle = &archive[place(2).min(place(4))..place(4)];
    let edited = [&archive[..place(0)], middle, &archive[place(6)..]].concat();
    let (salvaged, faults) = check_any(&edited);
    assert!(salvaged.iter().all(|block| blocks.contains(block)));
    assert!(faults > 0 || edited.chunks(archive.len()).all(|copy| copy == archive));
});
