//! Which files of a folder are its items.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use arh_contract::HostError;
use arh_contract::config::{MAX_FOLDER_BYTES, MAX_ITEMS, MAX_NAME_BYTES};
use arh_contract::text::commas;
use walkdir::WalkDir;

use crate::corpus::invalid_set;

#[derive(Debug, Default)]
pub struct Listing {
    /// The regular files' paths from the folder, in the order of their bytes.
    pub names: Vec<PathBuf>,
    /// Files and folders whose name starts with a dot, such as `.git` and `.env`.
    pub hidden: usize,
    /// Symbolic links, which are never followed, and pipes, sockets and devices.
    pub irregular: usize,
}

impl Listing {
    /// Reads no file, so a folder past a limit is refused quickly.
    pub fn of(folder: &Path) -> Result<Self, HostError> {
        let refuse =
            |reason: String| invalid_set(format!("cannot use the folder {}: {reason}", folder.display()));
        let mut listing = Self::default();
        let mut bytes = 0;
        let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|error| refuse(error.to_string()))?;
            let kind = entry.file_type();
            if entry.file_name().as_bytes().starts_with(b".") {
                listing.hidden += 1;
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if kind.is_file() {
                let name = entry.path().strip_prefix(folder).expect("the walk stays in its folder");
                bytes += entry.metadata().map_err(|error| refuse(error.to_string()))?.len();
                check_limits(listing.names.len() + 1, bytes, name).map_err(refuse)?;
                listing.names.push(name.to_owned());
            } else if !kind.is_dir() {
                listing.irregular += 1;
            }
        }
        if listing.names.is_empty() {
            return Err(refuse("it has no files; links and hidden files do not count".into()));
        }
        listing.names.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Ok(listing)
    }
}

fn check_limits(count: usize, bytes: u64, name: &Path) -> Result<(), String> {
    if count > MAX_ITEMS {
        return Err(format!("it has over {} files; use a part of them", commas(MAX_ITEMS)));
    }
    if bytes > MAX_FOLDER_BYTES {
        return Err(format!("it has over {} bytes; use a part of its files", commas(MAX_FOLDER_BYTES)));
    }
    if name.as_os_str().len() > MAX_NAME_BYTES {
        return Err(format!("the path {} is over {} bytes long", name.display(), commas(MAX_NAME_BYTES)));
    }
    Ok(())
}
