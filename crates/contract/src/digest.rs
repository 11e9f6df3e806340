//! SHA-256, written as lower-case hex.

use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_of_reader(reader: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    // Its buffer is not zeroed first, which would cost more than hashing a small file.
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    while let piece @ [_, ..] = reader.fill_buf()? {
        hasher.update(piece);
        let length = piece.len();
        reader.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// Hashes a list. Each part is preceded by its length, so no two lists give the same stream.
pub fn sha256_of_parts<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}
