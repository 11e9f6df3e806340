//! The first codec of a new challenge.

mod built_in;
mod choice;
mod stand_in;

use std::fs;
use std::path::Path;

use arh_contract::config::{Format, Submission};
use arh_contract::{OrHost, Tree, Watch, tree};
use arh_engine::Challenge;

use crate::exit::Stop;
use built_in::{BASELINE, BUILT_IN, BuiltIn, GZIP};

/// A codec's sources, and what to call it.
pub struct Start {
    name: String,
    tree: Tree,
}

impl From<&BuiltIn> for Start {
    fn from(codec: &BuiltIn) -> Self {
        Self { name: codec.name.into(), tree: codec.tree() }
    }
}

impl Start {
    /// A built-in codec, or else a folder of sources, for the challenge in `root`.
    pub fn named(name: &Path, root: &Path) -> Result<Self, Stop> {
        let start = match BUILT_IN.iter().find(|codec| name.as_os_str() == codec.name) {
            Some(codec) => codec.into(),
            None if name.join("compress").is_dir() => {
                Self { name: name.display().to_string(), tree: load(name)? }
            }
            None => {
                return Err(Stop::usage(format!(
                    "--start {} is neither a built-in codec ({}) nor a folder of sources, with compress/ in it",
                    name.display(),
                    names()
                )));
            }
        };
        let sources = root.join(tree::FOLDER);
        if sources.exists() && load(&sources)? != start.tree {
            return Err(Stop::usage(format!(
                "{} holds other sources than --start names, and was kept; move it, or leave out --start",
                sources.display()
            )));
        }
        Ok(start)
    }
}

fn load(folder: &Path) -> Result<Tree, Stop> {
    Tree::load(folder, Submission::default().max_tree_bytes).map_err(Stop::usage)
}

/// Gives the name of the codec that it wrote. A `src/` that is there is left whole.
pub fn write_missing(
    challenge: &Challenge,
    named: Option<Start>,
    watch: &dyn Watch,
) -> Result<Option<String>, Stop> {
    if challenge.src().exists() {
        return Ok(None);
    }
    let config = &challenge.config;
    let is_folder = config.corpus.path.as_deref().is_some_and(Path::is_dir);
    let start = match named {
        Some(start) => start,
        None if config.metric.format == Format::Gzip && !config.limits.has_floor() => (&GZIP).into(),
        None if is_folder || config.limits.has_floor() => {
            choice::smallest_within_floors(challenge, watch)?.into()
        }
        None => BASELINE.into(),
    };
    if config.metric.format == Format::Own && start.name == GZIP.name {
        return Err(Stop::usage("the codec gzip has no decompressor; add --format gzip"));
    }
    // Renamed into place, so that an interrupted init leaves no half of a codec to be kept.
    let write = || {
        let staging = tempfile::tempdir_in(&challenge.root)?;
        let sources = staging.path().join(tree::FOLDER);
        start.tree.write(&sources)?;
        fs::rename(sources, challenge.src())
    };
    write().or_host(format_args!("write {}", challenge.src().display()))?;
    Ok(Some(start.name))
}

/// Of the built-in codecs.
pub fn names() -> String {
    BUILT_IN.iter().map(|codec| codec.name).collect::<Vec<_>>().join(", ")
}
