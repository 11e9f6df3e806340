//! Unified diffs as people, models and Windows write them.
//!
//! Counts, line numbers and wrapping are forgiven. Anything that could drop or misplace a line is refused.

mod binary;
mod hunks;
mod merge;
mod parse;
mod paths;
mod place;
mod render;

use std::collections::BTreeMap;

use arh_contract::Tree;
use arh_contract::config::Submission as Rules;
use arh_contract::text::commas;

pub use merge::{Merged, merge};
pub use render::render;

use parse::{Body, FileDiff};
use paths::Operation;

type Files = BTreeMap<String, Vec<u8>>;

/// One line of the diff, without its ending.
#[derive(Clone, Copy, Debug)]
struct Line<'a> {
    number: usize,
    text: &'a [u8],
}

impl Line<'_> {
    fn refuse(self, reason: impl std::fmt::Display) -> String {
        format!("line {} of the diff: {reason}", self.number)
    }
}

/// The files of `base` after the diff, or why it is refused, with the file and the line.
pub fn apply(diff: &[u8], base: &Tree, rules: &Rules) -> Result<Files, String> {
    if diff.len() as u64 > rules.max_diff_bytes {
        return Err(format!(
            "the diff is over max_diff_bytes, {} bytes; submit the tree with --src",
            commas(rules.max_diff_bytes)
        ));
    }
    let diff = match encoding_rs::Encoding::for_bom(diff) {
        // Sources need not be UTF-8, so only UTF-16, which PowerShell writes, is decoded.
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
            encoding.decode(diff).0.into_owned().into_bytes()
        }
        bom => diff[bom.map_or(0, |(_, length)| length)..].to_vec(),
    };
    let editable = rules.editable_check();
    let mut files = base.files().clone();
    let mut effort = place::Effort::default();
    let mut bytes: u64 = files.values().map(|content| content.len() as u64).sum();
    for file in parse::parse(&diff)?.into_iter().filter(|file| !paths::is_base_record(file)) {
        let operation =
            paths::resolve(&file, &files, &editable).map_err(|reason| file.start.refuse(reason))?;
        bytes = bytes.saturating_add_signed(change(
            &file,
            operation,
            &mut files,
            rules.max_tree_bytes,
            &mut effort,
        )?);
        if bytes > 2 * rules.max_tree_bytes {
            return Err(file.start.refuse(format_args!(
                "the sources pass max_tree_bytes, {} bytes",
                commas(rules.max_tree_bytes)
            )));
        }
    }
    Ok(files)
}

/// Gives the change in the tree's size.
fn change(
    file: &FileDiff,
    operation: Operation,
    files: &mut Files,
    max_bytes: u64,
    effort: &mut place::Effort,
) -> Result<i64, String> {
    let Operation { from, to, keeps_source } = operation;
    let name = format!(
        "{}/{}",
        arh_contract::tree::FOLDER,
        to.as_ref().or(from.as_ref()).map_or("", String::as_str)
    );
    let old = from
        .as_ref()
        .and_then(|path| if keeps_source { files.get(path).cloned() } else { files.remove(path) })
        .unwrap_or_default();
    let removed = if keeps_source { 0 } else { old.len() as i64 };
    effort.spend(old.len()).map_err(|reason| file.start.refuse(reason))?;
    let new = match &file.body {
        Body::Hunks(hunks) if hunks.is_empty() && to.is_none() => Vec::new(),
        Body::Hunks(hunks) => place::apply_hunks(&old, hunks, &name, effort)?,
        Body::Binary(lines) => binary::apply(lines, &old, max_bytes)
            .map_err(|reason| file.start.refuse(format_args!("{name}: {reason}")))?,
    };
    let added = new.len() as i64;
    match to {
        Some(path) => drop(files.insert(path, new)),
        None if new.is_empty() => {}
        None => {
            return Err(file
                .start
                .refuse(format_args!("it deletes {name}, but does not remove all its lines")));
        }
    }
    Ok(added - removed)
}
