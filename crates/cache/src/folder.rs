//! Where the cache is, and how a folder in it is made whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arh_contract::{HostError, OrHost, Stage, Watch};
use etcetera::BaseStrategy;

/// A symbolic link of this name in a cache makes it use the toolchain of the cache that it leads to.
pub const SHARED_LINK: &str = "shared";

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `ARH_CACHE_DIR`, else `arh` in the XDG cache folder. Nothing is made until something is stored.
    pub fn locate() -> Result<Self, HostError> {
        let root = match std::env::var_os("ARH_CACHE_DIR").filter(|folder| !folder.is_empty()) {
            Some(folder) => std::path::absolute(folder).or_host("resolve ARH_CACHE_DIR")?,
            None => etcetera::choose_base_strategy()
                .or_host("find a cache folder (set ARH_CACHE_DIR)")?
                .cache_dir()
                .join("arh"),
        };
        Ok(Self { root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the toolchain and its libraries are: here, unless [`SHARED_LINK`] leads to another cache.
    pub fn for_toolchain(&self) -> Self {
        match fs::read_link(self.root.join(SHARED_LINK)) {
            Ok(other) => Self { root: self.root.join(other) },
            Err(_) => self.clone(),
        }
    }

    /// The folder `name`, made by `fill` if it is not there.
    ///
    /// `fill` works in a staging folder that is then renamed, under a lock, so a folder that exists is whole:
    /// a second run waits for the first, and an interrupted one leaves only what the next clears.
    pub fn folder(
        &self,
        name: &str,
        stage: Stage,
        watch: &dyn Watch,
        fill: impl FnOnce(&Path) -> Result<(), HostError>,
    ) -> Result<PathBuf, HostError> {
        self.sound_folder(name, stage, watch, Path::is_dir, fill)
    }

    /// As [`Self::folder`], but a folder that is not `sound` is made again. It stays until the new one is whole.
    pub fn sound_folder(
        &self,
        name: &str,
        stage: Stage,
        watch: &dyn Watch,
        sound: impl Fn(&Path) -> bool,
        fill: impl FnOnce(&Path) -> Result<(), HostError>,
    ) -> Result<PathBuf, HostError> {
        let folder = self.root.join(name);
        if sound(&folder) {
            return Ok(folder);
        }
        let _lock = self.lock(&folder, stage, watch)?;
        if !sound(&folder) {
            let staging = self.root.join(format!("{name}.partial"));
            let _ = fs::remove_dir_all(&staging);
            fs::create_dir(&staging).map_err(|error| self.unwritable(error))?;
            let made = fill(&staging).and_then(|()| self.publish(&staging, &folder));
            let _ = fs::remove_dir_all(&staging);
            made?;
        }
        Ok(folder)
    }

    pub fn unwritable(&self, error: impl std::fmt::Display) -> HostError {
        let root = self.root.display();
        HostError::new(format!(
            "cannot write to the cache {root}: {error}; mend that, or set ARH_CACHE_DIR to another folder"
        ))
    }

    fn publish(&self, staging: &Path, folder: &Path) -> Result<(), HostError> {
        let synced_then_renamed = || -> io::Result<()> {
            // Else a power cut could leave the folder's name without its files' contents.
            nix::unistd::syncfs(File::open(staging)?)?;
            if folder.symlink_metadata().is_ok() {
                fs::remove_dir_all(folder)?;
            }
            fs::rename(staging, folder)
        };
        synced_then_renamed().map_err(|error| self.unwritable(error))
    }

    /// Waits until no other process is making `target`, a path in the cache. Dropping the file lets go.
    pub fn lock(&self, target: &Path, stage: Stage, watch: &dyn Watch) -> Result<File, HostError> {
        let path = target.with_added_extension("lock");
        let create =
            || fs::create_dir_all(path.parent().unwrap_or(&self.root)).and_then(|()| File::create(&path));
        let lock = create().map_err(|error| self.unwritable(error))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::Error(error)) => return Err(self.unwritable(error)),
                Err(TryLockError::WouldBlock) if watch.cancelled() => return Err(HostError::cancelled()),
                Err(TryLockError::WouldBlock) => watch.progress(stage, None),
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
