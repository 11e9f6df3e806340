//! Files that are not quite static x86-64 executables.

use arh_contract::config::Limits;
use arh_contract::{Outcome, Side};
use arh_sandbox::{Blob, Executable};
use arh_testkit::Fixture;
use goblin::elf::Elf;
use goblin::elf::dynamic::DT_NEEDED;
use goblin::elf::header::{EI_CLASS, EI_DATA, ELFCLASS32, ELFDATA2MSB, EM_AARCH64, ET_REL};
use goblin::elf::program_header::{PT_DYNAMIC, PT_GNU_STACK, PT_INTERP, PT_LOAD};
use goblin::elf64::program_header::SIZEOF_PHDR;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::launch;

fn copying_program(fixture: &Fixture) -> Vec<u8> {
    fixture.arh(&["build", "--out", "bin"]).exits(0);
    fixture.read("bin/decompress")
}

fn patched(program: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    [&program[..offset], bytes, &program[offset + bytes.len()..]].concat()
}

/// Appends `content`, and makes it a segment in the place of one that the program can do without.
fn with_segment(program: &[u8], kind: u32, content: &[u8]) -> Vec<u8> {
    let elf = Elf::parse(program).unwrap();
    let spare = elf.program_headers.iter().position(|segment| segment.p_type == PT_GNU_STACK).unwrap();
    let entry =
        [kind.into(), program.len() as u64, 0, 0, content.len() as u64].map(u64::to_le_bytes).concat();
    [&patched(program, elf.header.e_phoff as usize + spare * SIZEOF_PHDR, &entry), content].concat()
}

#[test]
fn only_a_whole_static_x86_64_executable_runs() {
    let fixture = Fixture::new("");
    let program = copying_program(&fixture);
    let verify = |file: &[u8]| fixture.write("file", file).arh(&["verify", "file", "corpus.txt", "--json"]);
    let dynamic = |tags: &[u64]| {
        let entries: Vec<u8> = tags.iter().flat_map(|tag| [*tag, 0]).flat_map(u64::to_le_bytes).collect();
        with_segment(&program, PT_DYNAMIC, &entries)
    };
    verify(&program).exits(0);
    // As a static position-independent executable has.
    verify(&dynamic(&[30, 0])).exits(0);

    let segments = Elf::parse(&program).unwrap().program_headers;
    let loaded = segments.iter().filter(|segment| segment.p_type == PT_LOAD && segment.p_filesz > 0);
    let end = loaded.map(|segment| segment.file_range().end).max().unwrap();
    for (file, reason) in [
        (with_segment(&program, PT_INTERP, b"/lib/ld.so\0"), "names a program interpreter"),
        (dynamic(&[30, DT_NEEDED, 0]), "needs a shared library"),
        (patched(&program, 18, &EM_AARCH64.to_le_bytes()), "for another machine"),
        (patched(&program, EI_CLASS, &[ELFCLASS32]), "not 64-bit"),
        (patched(&program, EI_DATA, &[ELFDATA2MSB]), "little-endian"),
        (patched(&program, 16, &ET_REL.to_le_bytes()), "not a linked program"),
        (patched(&program, 32, &u64::MAX.to_le_bytes()), "cut short"),
        (patched(&program, 56, &[0, 0]), "nothing to load"),
        (program[..40].into(), "cut short"),
        (program[..100].into(), "cut short"),
        (program[..end - 1].into(), "cut short"),
        (b"#!/bin/cat\n".into(), "not an ELF file"),
        (Vec::new(), "not an ELF file"),
    ] {
        let result = verify(&file).exits(1).fails_as("decompressor_not_static").says(reason).json();
        assert!(result["secondary"]["decompress_cpu_s"].is_null(), "it ran: {result}");
    }
}

#[test]
fn no_damage_to_the_headers_is_blamed_on_the_host() {
    let program = copying_program(&Fixture::new(""));
    let header = Elf::parse(&program).unwrap().header;
    let headers_end = header.e_phoff as usize + usize::from(header.e_phnum) * SIZEOF_PHDR;
    let limits = Limits { cpu_s: 1, decompress_memory_mib: 64, ..Limits::default() };
    let config =
        Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let damage = prop::collection::vec((0..headers_end, any::<u8>()), 1..4);
    let check = |damage: Vec<(usize, u8)>| {
        let file =
            damage.iter().fold(program.clone(), |file, (offset, byte)| patched(&file, *offset, &[*byte]));
        let ran = Executable::check(Blob::from_bytes(&file).unwrap(), Side::Decompress)
            .and_then(|executable| launch(&executable, "text", &limits));
        if let Err(failure) = ran {
            prop_assert_eq!(failure.outcome(), Outcome::Invalid, "{}", failure);
        }
        Ok(())
    };
    TestRunner::new(config).run(&damage, check).unwrap();
}
