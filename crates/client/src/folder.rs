//! A folder of sources that someone edits.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use arh_api::{Client, EntryId, EntryView, Error, Result, Sources};
use arh_contract::{HostError, OrHost, Tree};
use arh_engine::Challenge;
use arh_grader::write_atomically;

use crate::parent::{Origin, Parent};

/// Names the default folder within a turn of the loop.
pub const SOURCES_VARIABLE: &str = "ARH_SRC";

/// A larger folder was named by mistake.
const MAX_FOLDER_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The challenge's `src/`, or within a turn of the loop, the turn's.
    pub fn default_for(challenge: &Challenge) -> Self {
        std::env::var_os(SOURCES_VARIABLE).map_or_else(|| Self::new(challenge.src()), Self::new)
    }

    pub fn parent(&self) -> Result<Option<Parent>> {
        Parent::read(&self.path)
    }

    /// A refused entry has no tree, and leaves the parent as it was.
    pub fn set_parent(&self, entry: &EntryView, origin: Origin) -> Result<(), HostError> {
        if entry.tree_sha256.is_none() {
            return Ok(());
        }
        Parent { id: entry.summary.id, tree_sha256: entry.tree_sha256.clone(), origin }.write(&self.path)
    }

    /// Makes it hold the sources of entry `id`, or the incumbent's. Hidden files stay.
    pub fn checkout(&self, client: &dyn Client, id: Option<EntryId>, origin: Origin) -> Result<Sources> {
        let sources = client.sources(id)?;
        let old = if self.path.exists() { self.load()? } else { Tree::default() };
        if !old.files().is_empty() && !client.has_tree(&old.listing().name)? {
            return Err(Error::Conflict(format!(
                "{self} holds work that no entry has; submit it, carry it over with `arh rebase`, delete it, or check out to another folder"
            )));
        }
        self.replace(&old, &sources.tree, &sources, origin)?;
        Ok(sources)
    }

    pub(crate) fn load(&self) -> Result<Tree> {
        Tree::load(&self.path, MAX_FOLDER_BYTES)
            .map_err(|error| Error::Usage(format!("{self} was left as it is: {error}")))
    }

    /// Turns its files from `old` into `new`, which builds on `parent`.
    pub(crate) fn replace(
        &self,
        old: &Tree,
        new: &Tree,
        parent: &Sources,
        origin: Origin,
    ) -> Result<(), HostError> {
        self.write_changes(old, new).or_host(format_args!("write to {self}"))?;
        Parent { id: parent.id, tree_sha256: Some(parent.tree.listing().name), origin }.write(&self.path)
    }

    pub(crate) fn write_changes(&self, old: &Tree, new: &Tree) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        for path in old.files().keys().filter(|path| !new.files().contains_key(*path)) {
            fs::remove_file(self.path.join(path))?;
            // Folders that this empties go too, in case a file is to take one's name.
            let mut above = Path::new(path).ancestors().skip(1).filter(|folder| *folder != "");
            let _ = above.try_for_each(|folder| fs::remove_dir(self.path.join(folder)));
        }
        for (path, content) in new.files() {
            let target = self.path.join(path);
            match old.files().get(path) {
                Some(same) if same == content => {}
                // A full disk must not cut short the only copy of someone's edit.
                Some(_) => write_atomically(&target, &content[..], 0o666)?,
                None => {
                    fs::create_dir_all(target.parent().unwrap_or(&self.path))?;
                    fs::write(target, content)?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(formatter)
    }
}
