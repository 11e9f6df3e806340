//! Diffs as people, models and programs write them.
//!
//! A diff gives the tree that its author had, or is refused with the cause. `reply` accounts for every line of the
//! text, `formats` reads the edits in it, `paths` finds their files, and `series` applies them.

mod binary;
mod blob;
mod compare;
mod cut;
mod edit;
mod effort;
mod formats;
mod merge;
mod paths;
mod place;
mod render;
mod reply;
mod series;
mod splice;
mod text;

use std::collections::BTreeMap;

use arh_contract::Tree;
use arh_contract::config::Submission as Rules;
use arh_contract::text::commas;

pub use merge::{Merged, merge, merge_cleanly};
pub use render::render;

/// The files of `base` after the diff, or why it is refused, with the file and the line.
pub fn apply(diff: &[u8], base: &Tree, rules: &Rules) -> Result<BTreeMap<String, Vec<u8>>, String> {
    if diff.len() as u64 > rules.max_diff_bytes {
        return Err(format!(
            "the diff is over max_diff_bytes, {} bytes; submit the tree with --src",
            commas(rules.max_diff_bytes)
        ));
    }
    let text = text::decode(diff)?;
    let files = reply::read(&text).and_then(|reply| series::apply(&reply, base, rules));
    files.map_err(|refusal| text::with_hidden_cause(refusal, &text))
}
