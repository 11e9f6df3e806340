//! The files that the command reads, and their results' names.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::status::{cannot, usage};
use crate::bundle::Direction;

const EXTENSION: &str = "arh";
const GZIP_EXTENSION: &str = "gz";
pub const STANDARD_STREAM: &str = "-";

pub struct Input {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub file: File,
    /// As it was before the first read.
    pub metadata: Metadata,
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = (path != STANDARD_STREAM).then(|| path.to_owned());
        let file = match &path {
            Some(path) => File::open(path)?,
            None => io::stdin().as_fd().try_clone_to_owned()?.into(),
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(usage("it is a folder; -r takes the files in it"));
        }
        Ok(Self { path, file, metadata })
    }

    pub fn is_same_file(&self, other: &Metadata) -> bool {
        other.is_file() && identity(other) == identity(&self.metadata)
    }

    /// Only a regular file that is still what was read: a log that has grown meanwhile stays.
    pub fn remove(&self) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let now = fs::symlink_metadata(path)?;
        if !now.is_file() {
            return Err(usage("it is kept, because --rm removes only regular files"));
        }
        let is_unchanged = now.len() == self.metadata.len() && now.modified()? == self.metadata.modified()?;
        if !self.is_same_file(&now) || !is_unchanged {
            return Err(io::Error::other("it is kept, because it changed while it was read"));
        }
        fs::remove_file(path).map_err(cannot("remove it"))
    }
}

/// The same for all names of one file.
pub fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// The files that one command was given or has made. Not even `-f` lets one of its results replace them.
#[derive(Default)]
pub struct OwnFiles(RefCell<HashSet<(u64, u64)>>);

impl OwnFiles {
    pub fn add(&self, path: &Path) {
        self.0.borrow_mut().extend(fs::metadata(path).ok().as_ref().map(identity));
    }

    pub fn contains(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|file| self.0.borrow().contains(&identity(&file)))
    }
}

/// The ending of the archives that a codec makes.
pub fn extension(writes_gzip: bool) -> &'static str {
    if writes_gzip { GZIP_EXTENSION } else { EXTENSION }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension() == Some(OsStr::new(extension))
}

pub fn unpacked_path(path: &Path) -> io::Result<PathBuf> {
    match has_extension(path, EXTENSION) || has_extension(path, GZIP_EXTENSION) {
        true => Ok(path.with_extension("")),
        false => Err(usage("its name does not end in .arh or .gz, so name the result with -o, or use -c")),
    }
}

/// The regular files under `folder` that are to be packed, or unpacked. Links are not followed.
pub fn files_under(
    folder: &Path,
    direction: Direction,
    extension: &str,
) -> Vec<Result<PathBuf, (PathBuf, io::Error)>> {
    let is_wanted = |path: &Path| has_extension(path, extension) == (direction == Direction::Unpack);
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let found: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) => {
                (entry.file_type().is_file() && is_wanted(entry.path())).then(|| Ok(entry.into_path()))
            }
            Err(error) => Some(Err((error.path().unwrap_or(folder).to_owned(), error.into()))),
        })
        .collect();
    if found.is_empty() && direction == Direction::Unpack {
        return vec![Err((folder.to_owned(), usage(format!("it holds no file that ends in .{extension}"))))];
    }
    found
}
