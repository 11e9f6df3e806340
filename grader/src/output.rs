//! The folder that a run's files go to. Each appears whole, and none from an earlier run survives.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use arh_contract::{HostError, OrHost, RunResult};
use arh_sandbox::Blob;

const RESULT: &str = "result.json";
const ITEMS: &str = "items.json";
const ARCHIVE: &str = "archive";
const DECOMPRESSOR: &str = "decompress";

pub struct ResultFolder(PathBuf);

impl ResultFolder {
    /// Call before the run, so that a folder that cannot be written costs no waiting.
    pub fn clear(folder: &Path) -> Result<Self, HostError> {
        Self::prepare(folder, &[RESULT, ITEMS])
    }

    /// For a run that will also [`keep`](Self::keep) its two files.
    pub fn clear_with_files(folder: &Path) -> Result<Self, HostError> {
        Self::prepare(folder, &[RESULT, ITEMS, ARCHIVE, DECOMPRESSOR])
    }

    fn prepare(folder: &Path, stale: &[&str]) -> Result<Self, HostError> {
        let prepare = || {
            fs::create_dir_all(folder)?;
            for name in stale {
                match fs::remove_file(folder.join(name)) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => {
                        return Err(io::Error::other(format!("{name}: {error}")));
                    }
                    _ => {}
                }
            }
            tempfile::tempfile_in(folder).map(drop)
        };
        prepare().or_host(format_args!("write to {}", folder.display()))?;
        Ok(Self(folder.to_owned()))
    }

    pub fn keep(&self, archive: &Blob, decompressor: &Blob) -> Result<(), HostError> {
        self.put(ARCHIVE, archive.open().or_host("read the archive")?, 0o666)?;
        self.put(DECOMPRESSOR, decompressor.open().or_host("read the decompressor")?, 0o777)
    }

    /// result.json goes last: whoever sees it sees the rest.
    pub fn write(&self, result: &RunResult) -> Result<(), HostError> {
        if let Some(items) = result.items() {
            let text = serde_json::to_string(&items).or_host("encode the result")? + "\n";
            self.put(ITEMS, text.as_bytes(), 0o666)?;
        }
        let text = serde_json::to_string_pretty(result).or_host("encode the result")? + "\n";
        self.put(RESULT, text.as_bytes(), 0o666).inspect_err(|_| drop(fs::remove_file(self.0.join(ITEMS))))
    }

    fn put(&self, name: &str, content: impl Read, mode: u32) -> Result<(), HostError> {
        let path = self.0.join(name);
        write_atomically(&path, content, mode).or_host(format_args!("write {}", path.display()))
    }
}

/// `mode` is narrowed by the umask.
pub fn write_atomically(path: &Path, mut content: impl Read, mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    io::copy(&mut content, file.as_file_mut())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
