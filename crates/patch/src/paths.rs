//! Works out which files an edit means. A folder is dropped from a path only if the diff shows that a tool added it.

use std::collections::HashSet;

use arh_contract::Tree;
use arh_contract::tree::{FOLDER, PARENT_FILE, check_path};

use crate::edit::{Action, Edit, Place};
use crate::text::excerpt;

/// The folders that show a path to be from `src/`, as in a diff made inside a checkout.
pub const TREE_FOLDERS: [&str; 3] = ["compress", "decompress", "common"];
/// For a header that does not show its prefixes, as with `/dev/null` on one side.
const USUAL_PREFIXES: [&str; 4] = ["a/", "b/", "old/", "new/"];

const MAX_PREFIX_FOLDERS: usize = 16;

/// Paths are from `src/`. No `from` creates the file, and no `to` deletes it.
pub struct Operation {
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Where the paths of one diff start.
pub struct Paths<'a> {
    base: &'a Tree,
    /// The folders that its headers show a tool to have added, such as `a/` or `b/mine/`.
    prefixes: HashSet<&'a str>,
    /// Those of them that are, or were compared with, a folder named `src`.
    source_prefixes: HashSet<&'a str>,
    start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Challenge,
    Sources,
}

impl<'a> Paths<'a> {
    pub fn of(edits: &'a [Edit], base: &'a Tree) -> Self {
        let mut paths =
            Self { base, prefixes: HashSet::new(), source_prefixes: HashSet::new(), start: Start::Challenge };
        for pair in edits.iter().filter_map(|edit| edit.prefixes.as_ref()) {
            paths.prefixes.extend(pair.iter().map(String::as_str));
            if pair.iter().any(|prefix| prefix.rsplit('/').nth(1) == Some(FOLDER)) {
                paths.source_prefixes.extend(pair.iter().map(String::as_str));
            }
        }
        let names = edits.iter().flat_map(|edit| edit.names.iter().map(|name| paths.split(edit, name).1));
        let folders: HashSet<&str> = names.filter_map(|path| Some(path.split_once('/')?.0)).collect();
        if !folders.contains(FOLDER) && TREE_FOLDERS.iter().any(|folder| folders.contains(folder)) {
            paths.start = Start::Sources;
        }
        paths
    }

    /// A name as its prefix and its path.
    fn split<'n>(&self, edit: &Edit, name: &'n str) -> (&'n str, &'n str) {
        let is_usual = |prefix: &str| edit.prefixes.is_none() && USUAL_PREFIXES.contains(&prefix);
        let is_prefix = |end: &usize| {
            edit.is_diff() && (self.prefixes.contains(&name[..*end]) || is_usual(&name[..*end]))
        };
        let ends = name.match_indices('/').map(|(at, _)| at + 1).take(MAX_PREFIX_FOLDERS);
        name.split_at(ends.filter(is_prefix).last().unwrap_or(0))
    }

    /// The path from `src/` of the old name (0) or the new one (1).
    fn in_tree(&self, edit: &Edit, side: usize) -> Result<String, String> {
        let name = &edit.names[side];
        let (prefix, path) = self.split(edit, name);
        let inside = path.strip_prefix(FOLDER).and_then(|rest| rest.strip_prefix('/'));
        let leaves_folder = prefix.starts_with('/') || prefix.contains("../");
        check_path(if leaves_folder { name } else { inside.unwrap_or(path) })?;
        if self.start == Start::Sources || self.source_prefixes.contains(prefix) {
            return Ok(path.to_owned());
        }
        if let Some(inside) = inside {
            return Ok(inside.to_owned());
        }
        // A model may leave `src/` out of only some names. git never does.
        let is_in_tree_folder =
            path.split_once('/').is_some_and(|(folder, _)| TREE_FOLDERS.contains(&folder));
        if edit.ids.is_none()
            && edit.action == Action::Change
            && is_in_tree_folder
            && self.base.files().contains_key(path)
        {
            return Ok(path.to_owned());
        }
        Err(format!("{path} is not editable: only files under {FOLDER}/ can change"))
    }

    pub fn resolve(&self, edit: &Edit, exists: impl Fn(&str) -> bool) -> Result<Operation, String> {
        let old = self.in_tree(edit, 0);
        let new = self.in_tree(edit, 1);
        Ok(match edit.action {
            Action::Create => Operation { from: None, to: Some(new?) },
            Action::Delete => Operation { from: Some(old?), to: None },
            Action::Rename | Action::Copy => Operation { from: Some(old?), to: Some(new?) },
            // `diff -u main.c.orig main.c` names one file twice.
            Action::Change if old != new && old.as_deref().is_ok_and(&exists) => {
                let [old, new] = edit.names.each_ref().map(|name| excerpt(name.as_bytes()));
                return Err(format!(
                    "it names both {old} and {new}; name one file, or use git's `rename from` and `rename to`"
                ));
            }
            Action::Change => {
                let path = new?;
                let creates = !exists(&path) && holds_whole_file(edit);
                Operation { from: (!creates).then(|| path.clone()), to: Some(path) }
            }
        })
    }
}

/// Some programs and models name a new file on both sides.
fn holds_whole_file(edit: &Edit) -> bool {
    let [hunk] = edit.hunks() else { return false };
    edit.is_diff() && hunk.lengths()[0] == 0 && matches!(hunk.place, Place::Unstated | Place::Stated(0 | 1))
}

/// `diff -ru` of two checkouts also compares the files in which arh records their bases.
pub fn is_base_record(edit: &Edit) -> bool {
    edit.names.iter().all(|name| name.rsplit('/').next() == Some(PARENT_FILE))
}
