//! The codec and the decompressors that `arh export` wrote.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use arh_sandbox::Blob;

use crate::bundle::Bundle;
use crate::codec::Codec;
use crate::reader::Decompressors;

/// In an export. Each file in it is named by its SHA-256.
pub const DECOMPRESSORS_FOLDER: &str = "decompressors";

/// A folder that `arh export` wrote.
pub struct Export {
    pub codec: Codec,
    pub(crate) folder: PathBuf,
}

impl Export {
    /// `path` is an export's folder, or one of its two programs.
    pub fn open(path: &Path) -> io::Result<Self> {
        let program = if path.is_dir() { path.join("compress") } else { path.to_owned() };
        let unusable = |reason: &dyn std::fmt::Display| {
            let message = format!("{} is no export of this arh: {reason}", program.display());
            io::Error::new(io::ErrorKind::InvalidInput, message)
        };
        let bundle =
            File::open(&program).and_then(|file| Bundle::read(&file)).map_err(|error| unusable(&error))?;
        Ok(Self { codec: bundle.codec, folder: program.with_file_name("") })
    }
}

impl Decompressors for Export {
    fn find(&self, sha256: &str) -> io::Result<Option<Blob>> {
        if self.codec.decompressor().sha256()? == sha256 {
            return Ok(Some(self.codec.decompressor().clone()));
        }
        match Blob::from_path(&self.folder.join(DECOMPRESSORS_FOLDER).join(sha256)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }
}
