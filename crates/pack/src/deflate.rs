//! Raw DEFLATE, for what the codec does not take.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Decompress, FlushDecompress, Status};

/// Its result is decoded again, as a codec's is.
pub fn deflate(content: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content)?;
    let payload = encoder.finish()?;
    if inflate(&payload, content.len() as u64).as_deref() != Some(content) {
        return Err(io::Error::other("DEFLATE did not give a block back; is this host's memory faulty?"));
    }
    Ok(payload)
}

/// `None` unless all of `payload` is one stream of exactly `bytes` bytes.
pub fn inflate(payload: &[u8], bytes: u64) -> Option<Vec<u8>> {
    // No stream expands further, so a false length costs no memory.
    const MAX_RATIO: u64 = 1032;
    if bytes > MAX_RATIO * payload.len() as u64 {
        return None;
    }
    let mut content = vec![0; bytes as usize];
    let mut decoder = Decompress::new(false);
    let status = decoder.decompress(payload, &mut content, FlushDecompress::Finish).ok()?;
    let is_exact = decoder.total_in() == payload.len() as u64 && decoder.total_out() == bytes;
    (status == Status::StreamEnd && is_exact).then_some(content)
}
