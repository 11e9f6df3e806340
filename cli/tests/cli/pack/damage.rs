//! Archives that are damaged, or that a stranger made.

use arh_pack::{Damage, WriteOptions, list};

use super::format::STORED;
use super::{export, pack, table, unpack, with_export};

fn flipped(archive: &[u8], bit: usize) -> Vec<u8> {
    let mut damaged = archive.to_vec();
    damaged[bit / 8] ^= 1 << (bit % 8);
    damaged
}

#[test]
fn every_cut_and_every_flipped_bit_is_reported_with_its_place() {
    let export = export();
    let content = [table(40, 7), b"no row\n".repeat(5)].concat();
    let options = WriteOptions { thin: true, block_bytes: Some(650), ..WriteOptions::default() };
    let (archive, summary) = pack(&export, &content, options);
    assert_eq!((summary.codec_blocks, summary.deflate_blocks), (1, 1));
    assert_eq!(unpack(&export, &archive).unwrap(), content);

    let place = |damaged: &[u8]| Damage::of(&unpack(&export, damaged).unwrap_err()).unwrap().at as usize;
    for length in 0..archive.len() {
        assert!(place(&archive[..length]) <= length);
    }
    for bit in 0..8 * archive.len() {
        assert!(place(&flipped(&archive, bit)) <= bit / 8);
    }
    assert_eq!(place(&[&archive[..], b"\n"].concat()), archive.len());
}

#[test]
fn flipped_bits_in_joined_archives_and_their_decompressor_are_found_without_running_it() {
    list(STORED).unwrap();
    // All of the first heads, and then about one in each byte.
    for bit in (0..800).chain((800..8 * STORED.len()).step_by(7)) {
        assert!(Damage::of(&list(&flipped(STORED, bit)[..]).unwrap_err()).is_some());
    }
}

#[test]
fn salvage_recovers_the_other_blocks() {
    let fixture = with_export();
    fixture.shell("out/compress --block-size 10k table").exits(0);
    let (content, archive) = (fixture.read("table"), fixture.read("table.arh"));
    let middle = archive.len() / 2;
    let damaged = [
        flipped(&archive, 8 * middle),
        [&archive[..middle], &archive[middle + 10..]].concat(),
        [&archive[..middle], b"added", &archive[middle..]].concat(),
    ];
    for damaged in damaged {
        fixture.write("bad.arh", damaged);
        fixture.arh(&["unpack", "bad.arh"]).exits(1).says("at byte");
        assert!(!fixture.path("bad").exists());
        fixture.arh(&["unpack", "--salvage", "-f", "-o", "saved", "bad.arh"]).exits(1).says("salvaged");
        let saved = fixture.read("saved");
        let lost = content.len() - saved.len();
        let before = saved.iter().zip(&content).take_while(|(saved, whole)| saved == whole).count();
        assert!((1..=10_000).contains(&lost) && saved[before..] == content[before + lost..]);
    }

    // Its export can stand in for a decompressor that is damaged.
    fixture.write("bad.arh", flipped(&archive, 8 * 100));
    fixture.shell("out/decompress --salvage bad.arh").exits(1).says("the decompressor is damaged");
    assert!(fixture.read("bad") == content);
}

fn number(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn crc(bytes: &[u8]) -> Vec<u8> {
    crc32fast::hash(bytes).to_le_bytes().into()
}

/// The stored archive's start and decompressor, then a block with sound checksums that declares `content`.
fn forged(a: u16, content: &[u8]) -> Vec<u8> {
    let mut archive = STORED[..STORED.windows(3).position(|bytes| bytes == b"\x89AC").unwrap()].to_vec();
    let mut add = |kind: u8, fields: &[Vec<u8>], payload: &[u8]| {
        let payload_crc = if payload.is_empty() { Vec::new() } else { crc(payload) };
        let start = vec![0x89, b'A', kind];
        let head =
            [start, number(archive.len()), number(payload.len()), payload_crc, fields.concat()].concat();
        archive.extend([&head, &crc(&head), payload].concat());
    };
    let payload = [a.to_le_bytes(), [0, 0]].concat();
    add(b'C', &[number(0), number(content.len()), crc(content), number(0)], &payload);
    add(b'E', &[number(content.len()), crc(content)], &[]);
    archive
}

#[test]
fn a_strangers_archive_gives_the_bytes_that_it_declares_or_nothing() {
    let fixture = with_export();
    let unpack = |a, content: &[u8], options: &str| {
        fixture.write("forged.arh", forged(a, content));
        fixture.shell(&format!("$ARH unpack -c {options} forged.arh"))
    };
    let content = b"a,b,sum\n7,0,7\n";
    assert_eq!(unpack(7, content, "").exits(0).stdout.as_bytes(), content);
    for (a, options, words) in [
        (8, "", "other bytes than were packed"),
        (60002, "--cpu-s 1", "--cpu-s raises the cap"),
        (60003, "", "more bytes than it declares"),
        (60004, "", "the sandbox denied it was open"),
        (7, "--memory-mib 20", "--memory-mib raises the cap"),
    ] {
        assert_eq!(unpack(a, content, options).exits(1).says(words).stdout, "");
    }
}
