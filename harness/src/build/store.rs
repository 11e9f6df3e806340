//! Recent builds. An entry is the compressor's length, then the two programs.

use arh_cache::{Cache, Memo};
use arh_sandbox::Blob;

use super::Programs;

const MAX_ENTRY_BYTES: u64 = 2 << 20;

fn memo(cache: &Cache) -> Memo {
    cache.memo("builds", 512)
}

pub fn load(cache: &Cache, key: &str) -> Option<Programs> {
    let entry = memo(cache).recall(key)?;
    let (length, programs) = entry.split_first_chunk()?;
    let (compress, decompress) = programs.split_at_checked(usize::from_le_bytes(*length))?;
    Some(Programs {
        compress: Blob::from_bytes(compress).ok()?,
        decompress: Blob::from_bytes(decompress).ok()?,
    })
}

pub fn save(cache: &Cache, key: &str, programs: &Programs) {
    if programs.compress.size() + programs.decompress.size() <= MAX_ENTRY_BYTES
        && let (Ok(compress), Ok(decompress)) = (programs.compress.to_vec(), programs.decompress.to_vec())
    {
        memo(cache).remember(key, &[&compress.len().to_le_bytes()[..], &compress, &decompress].concat());
    }
}
