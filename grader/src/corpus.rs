//! One input of a compressor: an open file and its hash.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use arh_contract::digest::sha256_of_reader;
use arh_contract::wire::Attachment;
use arh_contract::{HostError, HostErrorKind, OrHost};
use arh_sandbox::{Blob, reopen};

/// A zip's member is unpacked into memory.
const MAX_UNZIPPED_BYTES: u64 = 16 << 30;

#[derive(Clone, Debug)]
pub struct Corpus {
    name: String,
    file: Arc<File>,
    size: u64,
    sha256: String,
    /// The file's state when it was hashed.
    stamp: Stamp,
}

/// Size, and modification time in seconds and nanoseconds.
pub(crate) type Stamp = (u64, i64, i64);

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

pub(crate) fn invalid_set(detail: impl Display) -> HostError {
    HostError::of_kind(HostErrorKind::InvalidSet, detail)
}

impl Corpus {
    /// A plain file, or the one member of a file whose name ends in `.zip`.
    pub fn open(path: &Path) -> Result<Self, HostError> {
        let open = || {
            // Opening a named pipe would wait for a writer.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let name =
                |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
            match is_zip(path) {
                true => Self::from_blob(name(path.file_stem()), &unzip(path)?),
                false => Self::from_file(name(path.file_name()), File::open(path)?, None),
            }
        };
        open().map_err(|error| invalid_set(format!("cannot read the corpus {}: {error}", path.display())))
    }

    pub fn from_blob(name: impl Into<String>, blob: &Blob) -> io::Result<Self> {
        Self::from_file(name.into(), blob.open()?, Some(blob.sha256()?))
    }

    pub(crate) fn from_file(name: String, file: File, sha256: Option<String>) -> io::Result<Self> {
        let stamp = stamp(&file)?;
        let sha256 = sha256.map_or_else(|| sha256_of_reader(&file), Ok)?;
        Ok(Self { name, file: file.into(), size: stamp.0, sha256, stamp })
    }

    /// The first `bytes`, as a corpus of their own.
    pub fn prefix(&self, bytes: u64) -> Result<Self, HostError> {
        let copy =
            || Self::from_blob(self.name.clone(), &Blob::from_reader(reopen(&self.file)?.take(bytes))?);
        copy().or_host("copy the start of the corpus")
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// Its position means nothing: read at an offset, or [`reopen`] it.
    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn attachment(&self) -> io::Result<Attachment> {
        Ok((Box::new(reopen(&self.file)?), self.size))
    }

    /// A log that grows during a run makes any verdict on it wrong, and that is not the submission's fault.
    pub fn check_unchanged(&self) -> Result<(), HostError> {
        if stamp(&self.file).or_host("look at the corpus")? == self.stamp {
            return Ok(());
        }
        Err(changed(&self.name))
    }
}

pub(crate) fn changed(name: &str) -> HostError {
    invalid_set(format!("the corpus {name} changed during the run; score a copy that nothing writes to"))
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
}

fn unzip(path: &Path) -> io::Result<Blob> {
    let mut zip = zip::ZipArchive::new(BufReader::new(File::open(path)?))?;
    if zip.len() != 1 {
        return Err(io::Error::other(format!("a zip must have one member, and it has {}", zip.len())));
    }
    let member = zip.by_index(0)?;
    let size = member.size();
    if size > MAX_UNZIPPED_BYTES {
        return Err(io::Error::other(format!(
            "its member is over {} GiB; unzip it first",
            MAX_UNZIPPED_BYTES >> 30
        )));
    }
    // One byte more lets the reader reach the end, where it checks the CRC.
    Blob::from_reader(BufReader::with_capacity(1 << 20, member.take(size + 1)))
}
