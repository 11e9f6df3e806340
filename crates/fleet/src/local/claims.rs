//! Who is working on what, as file locks in `.arh/`. The kernel drops a dead process's locks at once.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use arh_api::{EntryId, Error, Result};
use arh_contract::OrHost;
use arh_engine::Challenge;
use arh_ledger::{Ledger, STATE_FOLDER};

/// As many jobs as the cores and the memory hold at their caps, or `ARH_JOBS`.
pub fn default_jobs(challenge: &Challenge) -> Result<usize> {
    if let Ok(jobs) = std::env::var("ARH_JOBS") {
        return jobs
            .parse()
            .ok()
            .filter(|jobs| *jobs > 0)
            .ok_or_else(|| Error::Usage("ARH_JOBS must be a number from 1 up".into()));
    }
    Ok(challenge.runs_at_once()?)
}

#[derive(Clone)]
pub struct Claims {
    folder: PathBuf,
    slots: usize,
}

/// Held until dropped.
pub struct Claim {
    path: PathBuf,
    _lock: File,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Claims {
    pub fn new(challenge: &Challenge, slots: usize) -> Self {
        Self { folder: challenge.root.join(STATE_FOLDER).join("locks"), slots }
    }

    /// `None` if another has it.
    pub fn entry(&self, id: EntryId) -> Result<Option<Claim>> {
        self.try_claim(&format!("entry-{id}"))
    }

    /// One of the machine's places for a job, which all commands share.
    pub fn slot(&self) -> Result<Option<Claim>> {
        (0..self.slots).find_map(|slot| self.try_claim(&format!("slot-{slot}")).transpose()).transpose()
    }

    /// Counts a failure for each running entry that nobody holds.
    pub async fn record_abandoned(&self, ledger: &Ledger) -> Result<()> {
        for entry in ledger.running().await? {
            if let Some(_claim) = self.entry(entry.id)? {
                ledger.record_abandoned(&entry).await?;
            }
        }
        Ok(())
    }

    pub(super) fn try_claim(&self, name: &str) -> Result<Option<Claim>> {
        let path = self.folder.join(name);
        let claim = || loop {
            // Not its parents: a challenge that was deleted stays deleted.
            let _ = fs::create_dir(&self.folder);
            let lock = File::create(&path)?;
            match lock.try_lock() {
                // A holder removes its file as it lets go, so a lock on a file without a name claims nothing.
                Ok(()) if lock.metadata()?.nlink() == 0 => {}
                Ok(()) => return Ok(Some(Claim { path: path.clone(), _lock: lock })),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        };
        Ok(claim().or_host(format_args!("lock {}", path.display()))?)
    }
}
