//! The file `.arh/ledger.db`: where it may be, how it is made, and whether it is still the one that was opened.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use arh_api::{Error, Result};
use arh_contract::text::commas;
use arh_contract::{HostError, OrHost};
use nix::sys::stat::{major, minor};
use nix::sys::statvfs::statvfs;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{Connection, Executor, SqliteConnection};

use crate::errors::database_error;

pub const STATE_FOLDER: &str = ".arh";

/// What is written stands in SQLite's log too, until that has about this size.
const LOG_BYTES: u64 = 5_000_000;
/// Kept free for events.
const RESERVE_BYTES: u64 = 1_000_000;

/// As the kernel names them, less any `fuse.` in front.
const NETWORK_FILE_SYSTEMS: &str = "afs beegfs ceph ceph-fuse cifs davfs gcsfuse gfs2 glusterfs gpfs juicefs lustre \
                                    nfs nfs4 ocfs2 rclone s3fs smb3 sshfs";

pub fn sqlite_path(challenge_root: &Path) -> PathBuf {
    challenge_root.join(STATE_FOLDER).join("ledger.db")
}

/// Names the database that the history in this SQLite file has moved to.
pub fn moved_note(sqlite_path: &Path) -> PathBuf {
    sqlite_path.with_file_name("moved")
}

/// SQLite's log needs memory that all its users share, which two hosts do not have. The file need not exist yet.
pub fn check_local_disk(path: &Path) -> Result<(), HostError> {
    let Some(nearest) = path.ancestors().find_map(|path| path.metadata().ok()) else { return Ok(()) };
    let device = format!("{}:{}", major(nearest.dev()), minor(nearest.dev()));
    let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let mounts = String::from_utf8_lossy(&mounts);
    let mount = mounts.lines().find(|line| line.split(' ').nth(2) == Some(&device));
    let kind = mount.and_then(|line| line.split_once(" - ")?.1.split(' ').next()).unwrap_or_default();
    if !NETWORK_FILE_SYSTEMS.split(' ').any(|name| name == kind.trim_start_matches("fuse.")) {
        return Ok(());
    }
    Err(HostError::new(format!(
        "{} is on a network file system ({kind}), where SQLite can lose or damage a history; move {STATE_FOLDER} to a \
         local disk and leave a link to it, or use `arh serve --database-url`",
        path.display()
    )))
}

#[derive(Clone)]
pub(crate) struct SqliteFile {
    path: PathBuf,
    /// Its device and inode when it was opened.
    identity: (u64, u64),
}

impl SqliteFile {
    /// sqlx does not lock SQLite while it migrates, nor SQLite itself wait while it changes its journal's mode.
    pub fn lock_folder(path: &Path) -> io::Result<File> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let folder = File::open(folder)?;
        folder.lock().map(|()| folder)
    }

    /// Makes it if there is none. The folder must be locked.
    pub async fn find(path: &Path) -> Result<Self> {
        if !path.exists() {
            create(path).await?;
        }
        let found = path.metadata().or_host(format_args!("open {}", path.display()))?;
        if found.len() == 0 {
            return Err(Error::Host(format!(
                "{} is empty, so its history is lost; restore a backup, or remove the file to start a new history \
                 with `arh init`",
                path.display()
            )));
        }
        Ok(Self { path: path.into(), identity: (found.dev(), found.ino()) })
    }

    pub fn url(&self) -> String {
        url_of(&self.path)
    }

    /// SQLite goes on writing to a file that has lost its name, and all of that is lost when it closes.
    pub fn check_in_place(&self) -> Result<()> {
        if self.path.metadata().is_ok_and(|now| (now.dev(), now.ino()) == self.identity && now.len() > 0) {
            return Ok(());
        }
        Err(Error::Host(format!(
            "{} was removed, emptied or replaced while this arh had it open; start arh again",
            self.path.display()
        )))
    }

    /// Files are stored in parts, and parts that filled the disk would leave no room to record even that failure.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let disk = statvfs(&self.path).or_host(format_args!("look at {}", self.path.display()))?;
        let free = disk.blocks_available() * disk.fragment_size();
        let needed = bytes + bytes.min(LOG_BYTES) + RESERVE_BYTES;
        // Some file systems report no size at all.
        if free >= needed || disk.blocks() == 0 {
            return Ok(());
        }
        Err(Error::Host(format!(
            "the disk of {} is too full: storing files takes up to {} bytes, and {} are free; `arh prune` may help",
            self.path.display(),
            commas(needed),
            commas(free)
        )))
    }

    /// Asked in each transaction, so that a command which was running during the move cannot fork the history.
    pub fn check_not_moved(&self) -> Result<()> {
        let Ok(name) = fs::read_to_string(moved_note(&self.path)) else { return Ok(()) };
        Err(Error::Usage(format!(
            "this challenge's history has moved to {}; set ARH_SERVER to reach it through its server, or \
             ARH_DATABASE_URL for `arh serve`, `token`, `backup` and `prune`",
            name.trim()
        )))
    }
}

/// Under another name first, so that no crash leaves an empty file, which means a lost history.
async fn create(path: &Path) -> Result<()> {
    let making = format!("make {}", path.display());
    // SQLite would play a removed history's log into the new one.
    for leftover in ["db-wal", "db-shm", "new", "new-journal"] {
        match fs::remove_file(path.with_extension(leftover)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.or_host(&making)?,
        }
    }
    let new = path.with_extension("new");
    // It will hold private sources. SQLite gives its log the same mode.
    File::options().write(true).create_new(true).mode(0o600).open(&new).or_host(&making)?;
    let mut database = SqliteConnection::connect(&url_of(&new)).await.map_err(database_error)?;
    // This writes the first page. It lets space be given back a little at a time, and costs a rewrite if set later.
    database.execute("PRAGMA auto_vacuum = INCREMENTAL").await.map_err(database_error)?;
    database.close().await.map_err(database_error)?;
    Ok(fs::rename(new, path).or_host(&making)?)
}

fn url_of(path: &Path) -> String {
    format!("sqlite://{}?mode=rw", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}
