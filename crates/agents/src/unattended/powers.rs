//! Which files a confined agent may read and write.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use arh_api::{Error, Result};
use arh_cache::Cache;
use arh_contract::OrHost;
use arh_contract::config::FILE_NAME;
use arh_engine::Challenge;
use arh_ledger::STATE_FOLDER;
use arh_sandbox::Confinement;
use walkdir::WalkDir;

use super::plan::Allowed;
use super::presets::State;

/// A confinement in the making.
pub struct Powers {
    confinement: Confinement,
    /// The hidden paths in which the owner cannot allow anything.
    secret: Vec<PathBuf>,
    /// What the gate trusts, and is not hidden.
    trusted: Vec<PathBuf>,
}

impl Powers {
    /// Reading all but the challenge's secrets, and writing nothing. `scratch` holds every arh's temporary folders.
    pub fn least(challenge: &Challenge, scratch: &Path) -> Result<Self> {
        let root = &challenge.root;
        let audit = &challenge.config.audit;
        let mut secret = challenge.private_paths()?;
        let has_private_data = !secret.is_empty();
        let references = audit.references.iter().map(|path| root.join(path));
        let sets = audit.private.values().map(|path| root.join(path));
        secret.extend(sets.chain(references.clone()).flat_map(links_in));
        secret.extend(references);
        // A cache has the runs on private data, and the gate builds from it.
        let cache = Cache::locate()?;
        secret.extend([cache.root(), cache.for_toolchain().root(), scratch].map(Path::to_owned));
        secret.push(root.join(STATE_FOLDER));
        let secret: Vec<PathBuf> = secret.iter().map(|path| real(path)).collect();

        let mut hidden = secret.clone();
        // The owner's results, exports and backups are likely to be there, with figures on the private data.
        hidden.extend(has_private_data.then(|| real(root)));
        let arh = std::env::current_exe().or_host("find arh itself")?;
        let trusted =
            [root.join(FILE_NAME), arh.clone()].into_iter().chain(challenge.config.corpus.path.clone());
        let confinement =
            Confinement { hidden, hides_names: has_private_data, readable: vec![arh], writable: Vec::new() };
        Ok(Self { confinement, secret, trusted: trusted.map(|path| real(&path)).collect() })
    }

    /// For arh's own choices, which need no check.
    pub fn add(&mut self, readable: impl IntoIterator<Item = PathBuf>, writable: &[&Path]) {
        self.confinement.readable.extend(readable.into_iter().map(|path| real(&path)));
        self.confinement.writable.extend(writable.iter().map(|path| real(path)));
    }

    /// Such as the script in `python3 /path/to/agent.py`.
    pub fn add_named_files(&mut self, arguments: &[OsString]) {
        let named = arguments.iter().map(Path::new).filter(|path| path.is_absolute() && path.is_file());
        let open: Vec<PathBuf> = named.map(real).filter(|path| self.secret_around(path).is_none()).collect();
        self.confinement.readable.extend(open);
    }

    pub fn add_state(&mut self, state: State) -> Result<()> {
        if let State::Folder(folder) = &state {
            fs::create_dir_all(folder).or_host(format_args!("make {}", folder.display()))?;
        }
        let (State::Folder(path) | State::File(path)) = state;
        self.add_writable(real(&path))
    }

    pub fn add_allowed(&mut self, allowed: &Allowed) -> Result<()> {
        for path in &allowed.readable {
            let path = self.checked(path)?;
            self.confinement.readable.push(path);
        }
        allowed.writable.iter().try_for_each(|path| self.add_writable(self.checked(path)?))
    }

    pub fn into_confinement(self) -> Confinement {
        self.confinement
    }

    fn add_writable(&mut self, path: PathBuf) -> Result<()> {
        let mut guarded = self.confinement.hidden.iter().chain(&self.trusted);
        let within = self.trusted.iter().find(|trusted| path.starts_with(trusted));
        if let Some(guarded) = guarded.find(|guarded| guarded.starts_with(&path)).or(within) {
            return Err(Error::Usage(format!(
                "an agent that writes {} could change {}; name a folder of its own",
                path.display(),
                guarded.display()
            )));
        }
        self.confinement.writable.push(path);
        Ok(())
    }

    fn checked(&self, path: &Path) -> Result<PathBuf> {
        let refused = |cause: String| Error::Usage(format!("cannot allow {}: {cause}", path.display()));
        let path = path.canonicalize().map_err(|error| refused(error.to_string()))?;
        match self.secret_around(&path) {
            Some(secret) => Err(refused(format!("no agent may see into {}; move it out", secret.display()))),
            None => Ok(path),
        }
    }

    /// The nearest counts: a challenge may stand in the folder that its data came from.
    fn secret_around(&self, path: &Path) -> Option<&PathBuf> {
        let around = self.confinement.hidden.iter().filter(|hidden| path.starts_with(hidden));
        around.max_by_key(|hidden| hidden.as_os_str().len()).filter(|nearest| self.secret.contains(nearest))
    }
}

/// The audit follows links, so what they lead to is a part of the set.
fn links_in(set: PathBuf) -> impl Iterator<Item = PathBuf> {
    let members = WalkDir::new(set).follow_links(true).into_iter().flatten();
    members.filter(|member| member.path_is_symlink()).map(walkdir::DirEntry::into_path)
}

/// Without links, as far as it exists.
fn real(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((parent, name))) => real(parent).join(name),
        (Err(_), None) => path.to_owned(),
    }
}
