//! Small results by the hash of all that went into them. Only arh writes here; no compiler or program can.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use arh_contract::digest::sha256;

use crate::folder::Cache;

/// It only saves time, so an entry that cannot be read or written is no error.
pub struct Memo {
    folder: PathBuf,
    max_entries: usize,
}

impl Cache {
    pub fn memo(&self, name: &str, max_entries: usize) -> Memo {
        Memo { folder: self.root().join(name), max_entries }
    }
}

impl Memo {
    /// An entry is its own hash in hex, then its bytes.
    pub fn recall(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(key);
        let entry = fs::read(&path).ok()?;
        let (hash, bytes) = entry.split_at_checked(64)?;
        if hash != sha256(bytes).as_bytes() {
            return None;
        }
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes.to_vec())
    }

    pub fn remember(&self, key: &str, bytes: &[u8]) {
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut entry = tempfile::NamedTempFile::new_in(&self.folder)?;
            entry.write_all(&[sha256(bytes).as_bytes(), bytes].concat())?;
            entry.persist(self.folder.join(key))?;
            self.forget_least_used()
        };
        let _ = write();
    }

    fn forget_least_used(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        if entries.len() > self.max_entries {
            entries
                .sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
            entries[..self.max_entries / 4].iter().try_for_each(|entry| fs::remove_file(entry.path()))?;
        }
        Ok(())
    }
}
