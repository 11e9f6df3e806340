//! A backup: a tar file of what `.arh/` must hold, to be unpacked in the challenge's folder.

use std::fs::File;
use std::io;
use std::path::Path;

use arh_api::{Error, Result};
use arh_contract::OrHost;
use arh_store::sqlite_path;
use tempfile::NamedTempFile;

use crate::ledger::Ledger;

impl Ledger {
    /// Of one moment, from either database. `to` is whole or absent. Gives the number of entries.
    pub async fn back_up(&self, to: &Path) -> Result<u64> {
        if to.symlink_metadata().is_ok() {
            return Err(Error::Usage(format!("{} exists already; name a new file", to.display())));
        }
        let writing = format!("write {}", to.display());
        let to = std::path::absolute(to).or_host(&writing)?;
        // Beside it, since the temporary folder may be small.
        let folder = to.parent().unwrap_or(&to);
        let staging = tempfile::Builder::new().prefix(".arh-backup").tempdir_in(folder).or_host(&writing)?;
        let entries = self.store.copy_to_sqlite(&sqlite_path(staging.path())).await?;
        pack(staging.path(), &to).or_host(&writing)?;
        File::open(folder).and_then(|folder| folder.sync_all()).or_host(&writing)?;
        Ok(entries)
    }
}

/// Only its owner can read the result, which holds private sources.
fn pack(staging: &Path, to: &Path) -> io::Result<()> {
    let mut archive = tar::Builder::new(NamedTempFile::new_in(staging)?);
    archive.append_path_with_name(sqlite_path(staging), sqlite_path(Path::new("")))?;
    let file = archive.into_inner()?;
    file.as_file().sync_all()?;
    file.persist_noclobber(to)?;
    Ok(())
}
