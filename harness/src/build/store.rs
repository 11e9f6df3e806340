//! Recent builds. An entry is the warnings, the programs and any model, each after its length.

use arh_cache::{Cache, Memo};
use arh_sandbox::Blob;

const MAX_ENTRY_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug)]
pub struct Programs {
    pub compress: Blob,
    pub decompress: Blob,
    /// What `src/train/` wrote, if there is one. The programs hold what they embed of it.
    pub model: Option<Blob>,
    /// The names of sources that were not built, then the compiler's warnings. Whole lines, safe to print.
    pub warnings: String,
}

fn memo(cache: &Cache) -> Memo {
    cache.memo("builds", 512)
}

pub fn load(cache: &Cache, key: &str) -> Option<Programs> {
    let entry = memo(cache).recall(key)?;
    let (warnings, rest) = split_counted(&entry)?;
    let (compress, rest) = split_counted(rest)?;
    let (decompress, rest) = split_counted(rest)?;
    let model = split_counted(rest).map(|(model, _)| Blob::from_bytes(model));
    Some(Programs {
        compress: Blob::from_bytes(compress).ok()?,
        decompress: Blob::from_bytes(decompress).ok()?,
        model: model.transpose().ok()?,
        warnings: String::from_utf8_lossy(warnings).into_owned(),
    })
}

pub fn save(cache: &Cache, key: &str, programs: &Programs) {
    let files = [&programs.compress, &programs.decompress].into_iter().chain(&programs.model);
    if files.clone().map(Blob::size).sum::<u64>() > MAX_ENTRY_BYTES {
        return;
    }
    let mut entry = counted(programs.warnings.as_bytes());
    for file in files {
        let Ok(bytes) = file.to_vec() else { return };
        entry.extend(counted(&bytes));
    }
    memo(cache).remember(key, &entry);
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&bytes.len().to_le_bytes(), bytes].concat()
}

fn split_counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(usize::from_le_bytes(*length))
}
