//! One file of a dataset. It is compressed on its own.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arh_contract::HostError;
use arh_contract::text::label;

use crate::corpus::{Corpus, Stamp, changed, invalid_set};

#[derive(Clone, Debug)]
pub struct Item {
    name: PathBuf,
    size: u64,
    sha256: String,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Open(Corpus),
    /// Opened on demand, since a process cannot hold all of a large folder open.
    InFolder {
        folder: Arc<Path>,
        stamp: Stamp,
    },
}

impl Item {
    /// An item that stays open, such as one made in memory.
    pub fn new(name: impl Into<PathBuf>, content: Corpus) -> Self {
        let sha256 = content.sha256().into();
        Self { name: name.into(), size: content.size(), sha256, place: Place::Open(content) }
    }

    /// Reads the file once, to hash it.
    pub(crate) fn in_folder(folder: &Arc<Path>, name: PathBuf) -> Result<Self, HostError> {
        let path = folder.join(&name);
        let content = open_plain(&path).and_then(|file| Corpus::from_file(String::new(), file, None));
        let content = content.map_err(|error| unreadable(&path, &error))?;
        let place = Place::InFolder { folder: folder.clone(), stamp: content.stamp() };
        Ok(Self { name, size: content.size(), sha256: content.sha256().into(), place })
    }

    /// Its path from the dataset's folder. It need not be UTF-8: show [`label`](Self::label) instead.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The name on one line, safe to print.
    pub fn label(&self) -> String {
        label(self.name.as_os_str().as_bytes())
    }

    /// The first-level subfolder. It is empty for a file at the top.
    pub fn category(&self) -> &OsStr {
        self.name.parent().and_then(|folder| folder.iter().next()).unwrap_or_default()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// Fails if the file has changed since it was hashed.
    pub fn open(&self) -> Result<Corpus, HostError> {
        let (folder, stamp) = match &self.place {
            Place::Open(content) => return Ok(content.clone()),
            Place::InFolder { folder, stamp } => (folder, stamp),
        };
        let path = folder.join(&self.name);
        let content = open_plain(&path)
            .and_then(|file| Corpus::from_file(self.label(), file, Some(self.sha256.clone())))
            .map_err(|error| unreadable(&path, &error))?;
        if content.stamp() != *stamp {
            return Err(changed(&self.label()));
        }
        Ok(content)
    }

    pub(crate) fn check_unchanged(&self) -> Result<(), HostError> {
        self.open()?.check_unchanged()
    }
}

/// The file may have become a link or a named pipe since its folder was listed.
fn open_plain(path: &Path) -> io::Result<File> {
    let file =
        File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file)
}

fn unreadable(path: &Path, error: &io::Error) -> HostError {
    invalid_set(format!("cannot read {}: {error}", path.display()))
}
