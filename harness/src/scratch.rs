//! Temporary folders that can also be removed when a signal ends the process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut live = live();
        let folder = tempfile::Builder::new().prefix("arh-").tempdir()?;
        live.push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(self.path());
        live().retain(|path| path != self.path());
    }
}

/// Removes every live folder and exits. Confined programs die with the process.
pub fn clean_up_and_exit(status: i32) -> ! {
    // Held to the end, so that no other thread makes a new folder.
    let live = live();
    for path in live.iter() {
        // Another thread may add a file while the folder is being emptied.
        let _ = (0..3).any(|_| std::fs::remove_dir_all(path).is_ok());
    }
    std::process::exit(status)
}
