//! Tells whether files are still what they should be.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use arh_cache::Cache;
use arh_contract::digest::{sha256, sha256_of_parts, sha256_of_reader};
use walkdir::WalkDir;

/// The folder in the cache with the hashes of files that were read before.
pub const DIGESTS: &str = "digests";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// Reads the files only if their names, sizes or times are new.
    Quick,
    /// Reads every byte, and so also finds what a failing disk changed.
    Thorough,
}

/// All the files under some paths of one folder.
pub struct Files {
    root: PathBuf,
    paths: Vec<PathBuf>,
    /// Changes whenever one of them is written, added, removed or replaced.
    pub stamp: String,
}

impl Files {
    pub fn list(root: &Path, parts: &[&str]) -> io::Result<Self> {
        // A stamp is then the same through any link to the folder.
        let root = &root.canonicalize()?;
        let mut paths = Vec::new();
        let mut facts = Vec::new();
        for part in parts {
            for entry in WalkDir::new(root.join(part)).follow_links(true) {
                let entry = entry?;
                if entry.file_type().is_dir() {
                    continue;
                }
                let file = fs::metadata(entry.path())?;
                facts.extend_from_slice(entry.path().as_os_str().as_encoded_bytes());
                for number in [file.ino(), file.size(), file.ctime() as u64, file.ctime_nsec() as u64] {
                    facts.extend_from_slice(&number.to_le_bytes());
                }
                paths.push(entry.into_path());
            }
        }
        Ok(Self { root: root.to_owned(), paths, stamp: sha256(&facts) })
    }

    /// A hash of their names and contents, which is the same in any folder.
    pub fn digest(&self, cache: &Cache, check: Check) -> io::Result<String> {
        let memo = cache.memo(DIGESTS, 256);
        if check == Check::Quick
            && let Some(known) = memo.recall(&self.stamp)
        {
            return Ok(String::from_utf8_lossy(&known).into_owned());
        }
        let mut lines = Vec::new();
        for path in &self.paths {
            let name = path.strip_prefix(&self.root).unwrap_or(path);
            lines.push(format!("{} {}", name.display(), sha256_of_file(path)?));
        }
        lines.sort();
        let digest = sha256_of_parts(lines);
        memo.remember(&self.stamp, digest.as_bytes());
        Ok(digest)
    }
}

fn sha256_of_file(path: &Path) -> io::Result<String> {
    const READ_AT_ONCE_BYTES: u64 = 1 << 20;
    if fs::metadata(path)?.len() <= READ_AT_ONCE_BYTES {
        return Ok(sha256(&fs::read(path)?));
    }
    sha256_of_reader(File::open(path)?)
}
