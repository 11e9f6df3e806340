//! Any file is refused as the submission's fault, or is static by a second, plain reading of its headers.
#![no_main]

use arh_contract::{Side, FaultKind};
use arh_sandbox::{Blob, Executable};

const EM_X86_64: usize = 62;
const PT_INTERP: usize = 3;
const SEGMENT_BYTES: usize = 56;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Err(failure) = Executable::check(Blob::from_bytes(file).unwrap(), Side::Decompress) {
        return assert_eq!(failure.kind(), FaultKind::DecompressorNotStatic.into());
    }
    let number =
        |at: usize, bytes| file[at..][..bytes].iter().rfold(0, |sum, byte| sum << 8 | *byte as usize);
    assert!(file.starts_with(b"\x7fELF\x02\x01") && number(18, 2) == EM_X86_64);
    let (table, segments) = (number(32, 8), number(56, 2));
    assert!((0..segments).all(|index| number(table + index * SEGMENT_BYTES, 4) != PT_INTERP));
});
