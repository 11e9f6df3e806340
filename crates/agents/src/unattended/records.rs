//! What loops keep in `.arh/loop/`, for `status` and `show`. Locks tell the living from what a killed loop left.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use arh_api::{EntryId, Summary};
use arh_contract::{HostError, OrHost};
use arh_grader::write_atomically;
use arh_ledger::STATE_FOLDER;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::output::Spent;

/// A turn that is under way.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunningTurn {
    pub number: u64,
    pub agent: String,
    pub base: EntryId,
    pub started_at: Timestamp,
    pub transcript: String,
}

/// The turn that made an entry. The time and the cost are the whole turn's.
#[derive(Debug, Serialize, Deserialize)]
pub struct EntrysTurn {
    pub transcript: String,
    pub seconds: f64,
    #[serde(flatten)]
    pub spent: Spent,
}

/// The loops' folder of one challenge.
pub struct Records {
    pub(super) folder: PathBuf,
}

/// One of the numbers that agents go by, which no other loop on this challenge has meanwhile.
pub(super) struct Seat {
    pub number: u64,
    _lock: File,
}

/// Shows a turn as running until it is dropped.
pub(super) struct Announcement {
    _locked: tempfile::NamedTempFile,
}

impl Records {
    /// Of the challenge in `root`.
    pub fn of(root: &Path) -> Self {
        Self { folder: root.join(STATE_FOLDER).join("loop") }
    }

    /// Oldest first.
    pub fn running_turns(&self) -> Vec<RunningTurn> {
        let read = |path: PathBuf| {
            let file = File::open(path).ok()?;
            let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
            serde_json::from_reader(io::BufReader::new(is_held.then_some(file)?)).ok()
        };
        let files = fs::read_dir(self.folder.join("running")).into_iter().flatten().flatten();
        let mut turns: Vec<RunningTurn> = files.filter_map(|file| read(file.path())).collect();
        turns.sort_by_key(|turn| turn.started_at);
        turns
    }

    /// `None` unless a loop in this folder made it.
    pub fn turn_of(&self, entry: &Summary) -> Option<EntrysTurn> {
        serde_json::from_slice(&fs::read(self.path_of(entry)).ok()?).ok()
    }

    pub(super) fn link(&self, entry: &Summary, turn: &EntrysTurn) -> io::Result<()> {
        self.subfolder("entries")?;
        write_atomically(&self.path_of(entry), &serde_json::to_vec(turn)?[..], 0o666)
    }

    pub(super) fn take_seat(&self) -> Result<Seat, HostError> {
        let take = || {
            let folder = self.subfolder("seats")?;
            for number in 1.. {
                let lock = File::create(folder.join(number.to_string()))?;
                match lock.try_lock() {
                    Ok(()) => return Ok(Seat { number, _lock: lock }),
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(error)) => return Err(error),
                }
            }
            unreachable!("there are more numbers than locks")
        };
        take().or_host(format_args!("write to {}", self.folder.display()))
    }

    pub(super) fn announce(&self, seat: &Seat, turn: &RunningTurn) -> Result<Announcement, HostError> {
        let announce = || -> io::Result<_> {
            let folder = self.subfolder("running")?;
            let name = seat.number.to_string();
            let _ = fs::remove_file(folder.join(&name));
            let mut file = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?;
            file.write_all(&serde_json::to_vec(turn)?)?;
            file.as_file().lock()?;
            Ok(Announcement { _locked: file })
        };
        announce().or_host(format_args!("write to {}", self.folder.display()))
    }

    /// Another history may have used the same id.
    fn path_of(&self, entry: &Summary) -> PathBuf {
        self.folder.join(format!("entries/{}-{}.json", entry.id, entry.submitted_at.as_millisecond()))
    }

    fn subfolder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.folder.join(name);
        fs::create_dir_all(&folder).map(|()| folder)
    }
}
