//! Reading the owner's folders.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use arh_contract::text::commas;
use arh_contract::{HostError, HostErrorKind};
use arh_engine::Challenge;
use walkdir::WalkDir;

const MAX_FILES: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum SetKind {
    Public,
    Private,
    /// Private pieces of the file that the corpus was cut from.
    Rest,
}

/// A folder of data that `[audit]` names.
pub struct NamedSet<'a> {
    pub category: &'a str,
    pub kind: SetKind,
    pub key: String,
    pub path: PathBuf,
}

pub fn named_sets(challenge: &Challenge) -> impl Iterator<Item = NamedSet<'_>> {
    let rules = &challenge.config.audit;
    let tables =
        [("unrelated", SetKind::Public, &rules.unrelated), ("private", SetKind::Private, &rules.private)];
    let in_tables = tables.into_iter().flat_map(move |(table, kind, folders)| {
        folders.iter().map(move |(category, folder)| NamedSet {
            category,
            kind,
            key: format!("audit.{table}.{category}"),
            path: challenge.root.join(folder),
        })
    });
    let rest = rules.rest.iter().map(|folder| NamedSet {
        category: "rest",
        kind: SetKind::Rest,
        key: "audit.rest".into(),
        path: challenge.root.join(folder),
    });
    rest.chain(in_tables)
}

/// Each reference's key in messages, and its path. Anyone may read a message, so the key is a number.
pub fn named_references(challenge: &Challenge) -> impl Iterator<Item = (String, PathBuf)> {
    let references = challenge.config.audit.references.iter();
    (1..)
        .zip(references)
        .map(|(number, named)| (format!("path {number} of audit.references"), challenge.root.join(named)))
}

/// Whether all that the gate's audit will read is there. This spares a long run that could get no verdict.
pub fn check_named_paths(challenge: &Challenge) -> Result<(), HostError> {
    let sets = named_sets(challenge).filter(|_| challenge.config.audit.gate).map(|set| (set.key, set.path));
    let mut named = named_references(challenge).chain(sets);
    named.try_for_each(|(key, path)| list(&path).map(drop).map_err(|error| unusable(key, error)))
}

/// The owner's fault.
pub fn unusable(key: impl Display, reason: impl Display) -> HostError {
    HostError::of_kind(HostErrorKind::InvalidSet, format!("cannot use {key} in autoresearch.toml: {reason}"))
}

/// The file `root`, or the plain files under it that are not hidden, in order. Errors name no file.
pub fn list(root: &Path) -> io::Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in walk.filter_entry(shown) {
        let entry = entry.map_err(|error| {
            error.into_io_error().unwrap_or_else(|| io::Error::other("its symlinks form a loop"))
        })?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
        if files.len() > MAX_FILES {
            return Err(io::Error::other(format!("it holds over {} files", commas(MAX_FILES))));
        }
    }
    if files.is_empty() { Err(io::Error::other("it holds no file")) } else { Ok(files) }
}

/// A path from [`list`], without the owner's folders above `root`.
pub fn name(root: &Path, file: &Path) -> String {
    file.strip_prefix(root.parent().unwrap_or(root)).unwrap_or(file).display().to_string()
}

pub fn read_start(file: File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize);
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// At most `count` of `all`, evenly spaced from the first.
pub fn spread<T>(all: &[T], count: usize) -> impl Iterator<Item = &T> {
    let kept = all.len().min(count);
    (0..kept).map(move |index| &all[index * all.len() / kept])
}
