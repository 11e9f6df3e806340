//! git's ids for the contents of files.

use sha1::{Digest, Sha1};

fn header(content: &[u8]) -> String {
    format!("blob {}\0", content.len())
}

pub fn id(content: &[u8]) -> String {
    hex::encode(Sha1::new().chain_update(header(content)).chain_update(content).finalize())
}

/// Whether `start` begins the content's id, in a repository of either hash.
pub fn has_id(content: &[u8], start: &[u8]) -> bool {
    const SHORTEST: usize = 4;
    let sha256 = || arh_contract::digest::sha256(&[header(content).as_bytes(), content].concat());
    start.len() >= SHORTEST
        && (id(content).as_bytes().starts_with(start) || sha256().as_bytes().starts_with(start))
}
