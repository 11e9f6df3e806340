//! Recent builds, by the hash of all that went into them. Only arh writes here; no compiler can.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use arh_cache::Cache;
use arh_contract::digest::sha256;
use arh_sandbox::Blob;

use super::Programs;

const MAX_ENTRIES: usize = 512;
const MAX_ENTRY_BYTES: u64 = 2 << 20;

fn folder(cache: &Cache) -> PathBuf {
    cache.root().join("builds")
}

/// An entry is the hex SHA-256 of the rest, the compressor's length, and the two programs.
pub fn load(cache: &Cache, key: &str) -> Option<Programs> {
    let path = folder(cache).join(key);
    let entry = fs::read(&path).ok()?;
    let (_, rest) = entry.split_at_checked(64).filter(|(hash, rest)| *hash == sha256(rest).as_bytes())?;
    let (length, programs) = rest.split_first_chunk()?;
    let (compress, decompress) = programs.split_at_checked(usize::from_le_bytes(*length))?;
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(Programs {
        compress: Blob::from_bytes(compress).ok()?,
        decompress: Blob::from_bytes(decompress).ok()?,
    })
}

pub fn save(cache: &Cache, key: &str, programs: &Programs) -> io::Result<()> {
    if programs.compress.size() + programs.decompress.size() > MAX_ENTRY_BYTES {
        return Ok(());
    }
    let compress = programs.compress.to_vec()?;
    let rest = [&compress.len().to_le_bytes()[..], &compress, &programs.decompress.to_vec()?].concat();
    let folder = folder(cache);
    fs::create_dir_all(&folder)?;
    let mut entry = tempfile::NamedTempFile::new_in(&folder)?;
    entry.write_all(&[sha256(&rest).as_bytes(), &rest].concat())?;
    entry.persist(folder.join(key))?;
    drop_oldest(&folder)
}

fn drop_oldest(folder: &Path) -> io::Result<()> {
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().collect();
    if entries.len() > MAX_ENTRIES {
        entries.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        entries[..MAX_ENTRIES / 4].iter().try_for_each(|entry| fs::remove_file(entry.path()))?;
    }
    Ok(())
}
