//! What a stream of archives holds, found without running anything.

use std::collections::BTreeSet;
use std::io::{self, Read};

use serde::Serialize;

use crate::record::Method;
use crate::scanner::{Item, Scanner};

/// Of all the archives in a stream together.
#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub archives: u64,
    pub packed_bytes: u64,
    pub content_bytes: u64,
    pub codec_blocks: u64,
    pub deflate_blocks: u64,
    /// The SHA-256 of each decompressor that is in the stream.
    pub embedded: BTreeSet<String>,
    /// And of each that is only named.
    pub needed: BTreeSet<String>,
}

/// Fails at the first damage.
pub fn list(stream: impl Read) -> io::Result<Listing> {
    let mut scanner = Scanner::new(stream);
    let mut listing = Listing::default();
    while let Some(item) = scanner.next(Vec::new)? {
        match item {
            Item::Start => listing.archives += 1,
            Item::Decompressor { decompressor, payload, .. } => {
                let set = if payload.is_empty() { &mut listing.needed } else { &mut listing.embedded };
                set.insert(hex::encode(decompressor.sha256));
            }
            Item::Block { block, .. } => {
                listing.content_bytes += block.bytes;
                match block.method {
                    Method::Codec { .. } => listing.codec_blocks += 1,
                    Method::Deflate => listing.deflate_blocks += 1,
                }
            }
            Item::End => {}
            Item::Damage(damage) => return Err(damage.into()),
        }
    }
    listing.packed_bytes = scanner.position();
    Ok(listing)
}
