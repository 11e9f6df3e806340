//! Applies edits as git does: all of one commit to the tree as it was before it, and commits in order.

use std::collections::{BTreeMap, BTreeSet};

use arh_contract::Tree;
use arh_contract::config::Submission as Rules;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;

use crate::edit::{Action, Body, Edit, Format};
use crate::effort::Effort;
use crate::paths::{self, Operation, Paths};
use crate::reply::Reply;
use crate::text::Line;
use crate::{binary, blob, cut, splice};

type Files = BTreeMap<String, Vec<u8>>;

/// The tree before the current commit, and what that commit has done so far.
struct Series<'a> {
    files: Files,
    removed: BTreeSet<String>,
    written: BTreeMap<String, Written<'a>>,
    /// Of `files` and `written` together.
    bytes: usize,
    effort: Effort,
}

struct Written<'a> {
    content: Vec<u8>,
    by: Line<'a>,
    action: Action,
}

pub fn apply(reply: &Reply, base: &Tree, rules: &Rules) -> Result<Files, String> {
    let paths = Paths::of(&reply.edits, base);
    let editable = rules.editable_check();
    let mut series = Series::new(base);
    for (index, edit) in reply.edits.iter().enumerate() {
        if edit.starts_commit || edit.format != Format::Git {
            series.commit()?;
        }
        if paths::is_base_record(edit) {
            continue;
        }
        let refuse = |reason: String| edit.start.refuse(reason);
        let operation = paths.resolve(edit, |path| series.has(path)).map_err(refuse)?;
        let changed_source = if edit.action == Action::Copy { None } else { operation.from.as_ref() };
        for path in changed_source.into_iter().chain(&operation.to) {
            editable(&format!("{FOLDER}/{path}")).map_err(refuse)?;
        }
        if series.starts_another_commit(edit, &operation) {
            series.commit()?;
        }
        let content = series.new_content(edit, &operation, rules.max_tree_bytes)?;
        if index + 1 == reply.edits.len() {
            let old = operation.from.as_ref().map_or(&[][..], |path| &series.files[path]);
            cut::check(edit, reply.ending, old, &content)?;
        }
        series.record(edit, operation, content);
        // A commit's old and new files are held together, and a later one may remove some.
        if series.bytes as u64 > rules.max_tree_bytes.saturating_mul(3) {
            return Err(refuse(format!(
                "the sources pass max_tree_bytes, {} bytes",
                commas(rules.max_tree_bytes)
            )));
        }
    }
    series.commit()?;
    Ok(series.files)
}

impl<'a> Series<'a> {
    fn new(base: &Tree) -> Self {
        Self {
            files: base.files().clone(),
            removed: BTreeSet::new(),
            written: BTreeMap::new(),
            bytes: base.files().values().map(Vec::len).sum(),
            effort: Effort::default(),
        }
    }

    fn has(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.written.contains_key(path)
    }

    /// Diffs that were joined have no message between them, but no commit of git's would hold both edits.
    fn starts_another_commit(&self, edit: &Edit, operation: &Operation) -> bool {
        if operation.to.as_ref().is_some_and(|path| self.written.contains_key(path)) {
            return true;
        }
        let Some(from) = &operation.from else { return false };
        let Some(written) = self.written.get(from) else {
            // svn writes a move as a rename and a deletion.
            return edit.action == Action::Change && self.removed.contains(from);
        };
        let may_read_old = match edit.action {
            Action::Copy => true,
            Action::Rename => matches!(written.action, Action::Rename | Action::Copy),
            _ => false,
        };
        let reads_new = || edit.ids.is_some_and(|[old_id, _]| blob::has_id(&written.content, old_id));
        !may_read_old || !self.files.contains_key(from) || reads_new()
    }

    fn new_content(&mut self, edit: &Edit, operation: &Operation, max_bytes: u64) -> Result<Vec<u8>, String> {
        let path = operation.to.as_ref().or(operation.from.as_ref());
        let name = format!("{FOLDER}/{}", path.map_or("", String::as_str));
        let mut old: &[u8] = &[];
        if let Some(from) = &operation.from {
            old = self.files.get(from).ok_or_else(|| {
                edit.start.refuse(format_args!(
                    "the base has no {FOLDER}/{from}; to add a file, diff it against /dev/null"
                ))
            })?;
            // Each of the two contents may be hashed for its id.
            let steps = old.len() + self.written.get(from).map_or(0, |written| written.content.len());
            self.effort.spend(steps).map_err(|reason| edit.start.refuse(reason))?;
        }
        let deletes = operation.to.is_none();
        let new = match &edit.body {
            Body::Hunks(hunks) if hunks.is_empty() && deletes => Vec::new(),
            Body::Hunks(hunks) if hunks.is_empty() => old.to_vec(),
            Body::Hunks(_) => splice::apply_hunks(old, edit, &name, &mut self.effort)?,
            Body::Binary(lines) => {
                // A delta fits any file of the right length.
                if operation.from.is_some() && edit.ids.is_some_and(|[old_id, _]| !blob::has_id(old, old_id))
                {
                    return Err(edit
                        .start
                        .refuse(format_args!("its binary patch is for another version of {name}")));
                }
                binary::apply(lines, old, max_bytes, &mut self.effort)
                    .map_err(|reason| edit.start.refuse(format_args!("{name}: {reason}")))?
            }
        };
        self.effort.spend(new.len()).map_err(|reason| edit.start.refuse(reason))?;
        if deletes && !new.is_empty() {
            return Err(edit
                .start
                .refuse(format_args!("it deletes {name}, but does not remove all its lines")));
        }
        Ok(new)
    }

    fn record(&mut self, edit: &Edit<'a>, operation: Operation, content: Vec<u8>) {
        if edit.action != Action::Copy {
            self.removed.extend(operation.from);
        }
        if let Some(path) = operation.to {
            self.bytes += content.len();
            self.written.insert(path, Written { content, by: edit.start, action: edit.action });
        }
    }

    fn commit(&mut self) -> Result<(), String> {
        for path in std::mem::take(&mut self.removed) {
            self.bytes -= self.files.remove(&path).map_or(0, |content| content.len());
        }
        for (path, written) in std::mem::take(&mut self.written) {
            // Nothing is lost with an empty file, and a SEARCH/REPLACE block has no other way to fill one.
            if self.files.get(&path).is_some_and(|content| !content.is_empty()) {
                return Err(written
                    .by
                    .refuse(format_args!("it creates {FOLDER}/{path}, which the base already has")));
            }
            self.files.insert(path, written.content);
        }
        Ok(())
    }
}
