//! A backup: a tar file of what `.arh/` must hold, to be unpacked in the challenge's folder.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use arh_api::{Error, Result};
use arh_contract::OrHost;
use arh_engine::private::{HELD_OUT_PATH, ORIGINS_PATH, REST_PATH};
use arh_store::sqlite_path;
use tempfile::NamedTempFile;

use crate::ledger::Ledger;

impl Ledger {
    /// Of one moment, from either database. `to` is whole or absent. Gives the number of entries.
    pub async fn back_up(&self, to: &Path) -> Result<u64> {
        if to.symlink_metadata().is_ok() {
            return Err(Error::Usage(format!("{} exists already; name a new file", to.display())));
        }
        let private_files = self.private_files()?;
        let writing = format!("write {}", to.display());
        let to = std::path::absolute(to).or_host(&writing)?;
        // Beside it, since the temporary folder may be small.
        let folder = to.parent().unwrap_or(&to);
        let staging = tempfile::Builder::new().prefix(".arh-backup").tempdir_in(folder).or_host(&writing)?;
        let entries = self.store.copy_to_sqlite(&sqlite_path(staging.path())).await?;
        pack(staging.path(), &private_files, &to).or_host(&writing)?;
        File::open(folder).and_then(|folder| folder.sync_all()).or_host(&writing)?;
        Ok(entries)
    }

    /// What `init` put in `.arh/`, and the held-out files wherever they are: each one's path, and its name in the tar.
    fn private_files(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let root = &self.challenge.root;
        let made_by_init = [REST_PATH, ORIGINS_PATH].map(|name| (root.join(name), PathBuf::from(name)));
        let mut files: Vec<_> = made_by_init.into_iter().filter(|(path, _)| path.exists()).collect();
        if let Some(path) = self.challenge.config.held_out.as_ref().and_then(|pin| pin.path.as_ref()) {
            let is_inside = |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
            let name = path.strip_prefix(root).ok().filter(is_inside).unwrap_or(Path::new(HELD_OUT_PATH));
            let real =
                path.canonicalize().or_host(format_args!("find the held-out files, {}", path.display()))?;
            files.push((real, name.into()));
        }
        Ok(files)
    }
}

/// Only its owner can read the result, which holds private sources and data.
fn pack(staging: &Path, private_files: &[(PathBuf, PathBuf)], to: &Path) -> io::Result<()> {
    let mut archive = tar::Builder::new(NamedTempFile::new_in(staging)?);
    archive.append_path_with_name(sqlite_path(staging), sqlite_path(Path::new("")))?;
    archive.follow_symlinks(false);
    for (path, name) in private_files {
        match path.is_dir() {
            true => archive.append_dir_all(name, path)?,
            false => archive.append_path_with_name(path, name)?,
        }
    }
    let file = archive.into_inner()?;
    file.as_file().sync_all()?;
    file.persist_noclobber(to)?;
    Ok(())
}
