//! Temporary folders that are removed even if a signal ends the process: at once, or after SIGKILL by the next arh.
//!
//! A user's folders share one private parent, so finding leftovers never lists the whole temporary folder.
//! Each is locked while it is in use.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use arh_contract::digest::sha256;
use nix::unistd::geteuid;

const PREFIX: &str = "arh-scratch-";
/// Another arh may remove the empty parent, or a new folder that is not locked yet.
const ATTEMPTS: usize = 8;

static LIVE: Mutex<Vec<Folder>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<Folder>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, PartialEq)]
struct Folder {
    path: PathBuf,
    /// `None` if it stands directly in the temporary folder, where no other arh looks.
    parent: Option<PathBuf>,
}

impl Folder {
    fn remove(&self) {
        // After a signal, another thread may add a file while the folder is being emptied.
        let _ = (0..3).any(|_| fs::remove_dir_all(&self.path).is_ok());
        if let Some(parent) = &self.parent {
            // It fails, as it should, while the parent holds other folders.
            let _ = fs::remove_dir(parent);
        }
    }
}

pub struct Scratch {
    folder: Folder,
    _lock: Option<File>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::path::absolute(std::env::temp_dir())?)
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// In another place than the temporary folder. `temporary` is absolute.
    pub fn new_in(temporary: &Path) -> io::Result<Self> {
        let parent = temporary.join(parent_name()?);
        let mut live = live();
        let scratch = match (0..ATTEMPTS).find_map(|_| Self::locked_in(&parent)) {
            Some(scratch) => scratch,
            // Someone else has taken the parent's name, or the file system has no locks.
            None => {
                Self { folder: Folder { path: make_folder(temporary)?.keep(), parent: None }, _lock: None }
            }
        };
        live.push(scratch.folder.clone());
        drop(live);
        if let Some(parent) = &scratch.folder.parent {
            remove_leftovers(parent);
        }
        Ok(scratch)
    }

    fn locked_in(parent: &Path) -> Option<Self> {
        let _ = DirBuilder::new().mode(0o700).create(parent);
        if !is_private(parent) {
            return None;
        }
        let folder = make_folder(parent).ok()?;
        let lock = try_lock(folder.path())?;
        // Until now either could be removed, and the parent's name taken by another user.
        if !is_private(parent) || !folder.path().is_dir() {
            return None;
        }
        Some(Self { folder: Folder { path: folder.keep(), parent: Some(parent.into()) }, _lock: Some(lock) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.folder.remove();
        live().retain(|folder| *folder != self.folder);
    }
}

/// Hosts that share a temporary folder may not see each other's locks, so each has its own parent.
fn parent_name() -> io::Result<String> {
    let host = sha256(nix::sys::utsname::uname()?.nodename().as_encoded_bytes());
    Ok(format!("{PREFIX}{}-{}", geteuid(), &host[..8]))
}

fn make_folder(parent: &Path) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)
}

/// A real folder of this user's, in which no one else can write.
fn is_private(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    metadata.is_dir() && metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

fn try_lock(folder: &Path) -> Option<File> {
    let file = File::open(folder).ok()?;
    file.try_lock().ok()?;
    Some(file)
}

/// The caller's own folder is in `parent`, so that cannot be replaced meanwhile.
fn remove_leftovers(parent: &Path) {
    let Ok(entries) = fs::read_dir(parent) else { return };
    for entry in entries.flatten() {
        let is_scratch = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        let is_own_folder =
            entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == geteuid().as_raw());
        if is_scratch
            && is_own_folder
            && let Some(_lock) = try_lock(&entry.path())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Removes every live folder and exits. Confined programs die with the process.
pub fn clean_up_and_exit(status: i32) -> ! {
    // Held to the end, so that no other thread makes a new folder.
    let live = live();
    live.iter().for_each(Folder::remove);
    std::process::exit(status)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn with_file(folder: PathBuf) -> PathBuf {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("file"), "").unwrap();
        folder
    }

    #[test]
    fn only_unlocked_scratch_folders_are_removed() {
        let temporary = tempfile::tempdir().unwrap();
        let in_use = Scratch::new_in(temporary.path()).unwrap();
        let parent = in_use.path().parent().unwrap();
        let kept = [
            with_file(in_use.path().into()),
            with_file(parent.join("other")),
            with_file(temporary.path().join("arh-turn-a")),
            with_file(temporary.path().join("arh-scratch-a")),
        ];
        let leftover = with_file(parent.join("arh-scratch-left"));
        symlink(&kept[2], leftover.join("link")).unwrap();
        symlink(&kept[3], parent.join("arh-scratch-link")).unwrap();

        Scratch::new_in(temporary.path()).unwrap();
        assert!(!leftover.exists());
        assert!(kept.iter().all(|folder| folder.join("file").exists()));
    }

    #[test]
    fn a_parent_that_is_a_link_or_open_to_others_is_left_alone() {
        let plants: [fn(&Path, &Path) -> io::Result<()>; 2] = [
            |folder, parent| symlink(folder, parent),
            |folder, parent| {
                fs::set_permissions(folder, fs::Permissions::from_mode(0o777))?;
                fs::rename(folder, parent)
            },
        ];
        for plant in plants {
            let temporary = tempfile::tempdir().unwrap();
            let parent = temporary.path().join(parent_name().unwrap());
            with_file(temporary.path().join("planted/arh-scratch-a"));
            plant(&temporary.path().join("planted"), &parent).unwrap();

            let scratch = Scratch::new_in(temporary.path()).unwrap();
            assert_eq!(scratch.path().parent(), Some(temporary.path()));
            drop(scratch);
            assert!(parent.join("arh-scratch-a/file").exists());
        }
    }

    #[test]
    fn folders_that_come_and_go_at_once_spare_each_other() {
        let temporary = tempfile::tempdir().unwrap();
        let work = || {
            for _ in 0..200 {
                let scratch = Scratch::new_in(temporary.path()).unwrap();
                fs::write(scratch.path().join("file"), "").unwrap();
                fs::read(scratch.path().join("file")).unwrap();
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
    }
}
