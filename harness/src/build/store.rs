//! Recent builds. An entry is the warnings and the compressor, each after its length, and then the decompressor.

use arh_cache::{Cache, Memo};
use arh_sandbox::Blob;

const MAX_ENTRY_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug)]
pub struct Programs {
    pub compress: Blob,
    pub decompress: Blob,
    /// The names of sources that were not built, then the compiler's warnings. Whole lines, safe to print.
    pub warnings: String,
}

fn memo(cache: &Cache) -> Memo {
    cache.memo("builds", 512)
}

pub fn load(cache: &Cache, key: &str) -> Option<Programs> {
    let entry = memo(cache).recall(key)?;
    let (warnings, programs) = split_counted(&entry)?;
    let (compress, decompress) = split_counted(programs)?;
    Some(Programs {
        compress: Blob::from_bytes(compress).ok()?,
        decompress: Blob::from_bytes(decompress).ok()?,
        warnings: String::from_utf8_lossy(warnings).into_owned(),
    })
}

pub fn save(cache: &Cache, key: &str, programs: &Programs) {
    if programs.compress.size() + programs.decompress.size() <= MAX_ENTRY_BYTES
        && let Ok(compress) = programs.compress.to_vec()
        && let Ok(decompress) = programs.decompress.to_vec()
    {
        let entry = [counted(programs.warnings.as_bytes()), counted(&compress), decompress].concat();
        memo(cache).remember(key, &entry);
    }
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&bytes.len().to_le_bytes(), bytes].concat()
}

fn split_counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(usize::from_le_bytes(*length))
}
