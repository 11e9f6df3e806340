//! A folder of sources that someone edits: checking an entry out into it, and rebasing it.

use std::path::Path;
use std::{fs, io};

use arh_api::{Client, Content, EntryId, Error, Result, Sources};
use arh_contract::tree::{PARENT_FILE, TreeError};
use arh_contract::{OrHost, Tree};
use arh_grader::write_atomically;
use arh_patch::Merged;
use serde::Serialize;

/// A larger folder was named by mistake.
const MAX_FOLDER_BYTES: u64 = 1 << 30;

/// The folder as a submission. One that is no tree is submitted too, so that its refusal is on record.
pub fn content(folder: &Path, max_tree_bytes: u64) -> Result<Content> {
    match Tree::load(folder, max_tree_bytes) {
        Ok(tree) => Ok(Content::Files(tree.into_files())),
        Err(TreeError::Refused(reason)) => Ok(Content::Unreadable(reason)),
        Err(unreadable) => Err(Error::Usage(unreadable.to_string())),
    }
}

pub fn recorded_base(folder: &Path) -> Result<Option<EntryId>> {
    let path = folder.join(PARENT_FILE);
    match fs::read_to_string(&path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        read => {
            let id = read
                .or_host(format_args!("read {}", path.display()))?
                .trim_start_matches('\u{feff}')
                .trim()
                .parse();
            id.map(Some).map_err(|_| {
                Error::Usage(format!(
                    "{} should hold an entry's id; remove it, or give --base",
                    path.display()
                ))
            })
        }
    }
}

/// Makes `folder` hold the sources of entry `id`, or the incumbent's. Hidden files stay.
pub fn checkout(client: &dyn Client, id: Option<EntryId>, folder: &Path) -> Result<Sources> {
    let sources = client.sources(id)?;
    let old = if folder.exists() { load(folder)? } else { Tree::default() };
    if !old.files().is_empty() && !client.has_tree(&old.listing().name)? {
        return Err(Error::Conflict(format!(
            "{} holds work that no entry has; submit it, carry it over with `arh rebase`, delete it, or check out to another folder",
            folder.display()
        )));
    }
    replace(folder, &old, &sources.tree, sources.id)?;
    Ok(sources)
}

#[derive(Debug, Serialize)]
pub struct Rebased {
    pub from: EntryId,
    pub onto: EntryId,
    /// Text files among these hold conflict markers; for the rest, the folder's own version was kept.
    pub conflicts: Vec<String>,
}

/// Merges what `folder` changed since its base with what the incumbent changed.
pub fn rebase(client: &dyn Client, folder: &Path, base: Option<EntryId>) -> Result<Rebased> {
    let from = base.or(recorded_base(folder)?).ok_or_else(|| {
        Error::Usage(format!(
            "{} was not made by `arh checkout`; say which entry it started from with --base ID",
            folder.display()
        ))
    })?;
    let (ancestor, ours, theirs) = (client.sources(Some(from))?.tree, load(folder)?, client.sources(None)?);
    let Merged { files, conflicts } =
        arh_patch::merge(&ancestor, &ours, &theirs.tree, &format!("entry {}", theirs.id))
            .map_err(Error::Conflict)?;
    let merged = Tree::new(files, u64::MAX)
        .map_err(|error| Error::Conflict(format!("nothing was changed, because {error}")))?;
    replace(folder, &ours, &merged, theirs.id)?;
    Ok(Rebased { from, onto: theirs.id, conflicts })
}

fn load(folder: &Path) -> Result<Tree> {
    Tree::load(folder, MAX_FOLDER_BYTES)
        .map_err(|error| Error::Usage(format!("{} was left as it is: {error}", folder.display())))
}

fn replace(folder: &Path, old: &Tree, new: &Tree, base: EntryId) -> Result<()> {
    let write = || {
        for path in old.files().keys().filter(|path| !new.files().contains_key(*path)) {
            fs::remove_file(folder.join(path))?;
            // Folders that this empties go too, in case a file is to take one's name.
            let _ = Path::new(path)
                .ancestors()
                .skip(1)
                .filter(|parent| *parent != "")
                .try_for_each(|parent| fs::remove_dir(folder.join(parent)));
        }
        for (path, content) in new.files() {
            let target = folder.join(path);
            match old.files().get(path) {
                Some(same) if same == content => {}
                // A full disk must not cut short the only copy of someone's edit.
                Some(_) => write_atomically(&target, &content[..], 0o666)?,
                None => fs::create_dir_all(target.parent().unwrap_or(folder))
                    .and_then(|()| fs::write(target, content))?,
            }
        }
        fs::create_dir_all(folder)?;
        fs::write(folder.join(PARENT_FILE), format!("{base}\n"))
    };
    Ok(write().or_host(format_args!("write to {}", folder.display()))?)
}
