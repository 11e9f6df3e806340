//! A three-way merge of trees.

use std::collections::{BTreeMap, BTreeSet};

use arh_contract::Tree;
use similar::TextMerge;

pub struct Merged {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Text files among these hold conflict markers; for the rest, our version was kept.
    pub conflicts: Vec<String>,
}

/// Joins what `ours` and `theirs` each changed since `ancestor`. The error says why nothing was merged.
pub fn merge(ancestor: &Tree, ours: &Tree, theirs: &Tree, their_name: &str) -> Result<Merged, String> {
    let trees = [ancestor, ours, theirs];
    let paths: BTreeSet<&String> = trees.iter().flat_map(|tree| tree.files().keys()).collect();
    let (mut files, mut conflicts) = (BTreeMap::new(), Vec::new());
    for path in paths {
        let [before, mine, other] = trees.map(|tree| tree.files().get(path));
        let merged = merge_file(before, mine, other, their_name).unwrap_or_else(|marked| {
            conflicts.push(path.clone());
            Some(marked)
        });
        files.extend(merged.map(|content| (path.clone(), content)));
    }
    Ok(Merged { files, conflicts })
}

type Version<'a> = Option<&'a Vec<u8>>;

/// The merged file, or `None` if it is deleted. The error is what to leave when the two changes conflict.
fn merge_file(
    before: Version,
    mine: Version,
    other: Version,
    their_name: &str,
) -> Result<Option<Vec<u8>>, Vec<u8>> {
    match (mine, other) {
        _ if mine == before => Ok(other.cloned()),
        _ if other == before || other == mine => Ok(mine.cloned()),
        (Some(mine), Some(other)) if !mine.contains(&0) && !other.contains(&0) => {
            let mut merge =
                TextMerge::from_lines(before.map_or(&[][..], Vec::as_slice), &mine[..], &other[..]);
            let mut merged = Vec::new();
            merge.labels("base", "yours", their_name).to_writer(&mut merged).expect("writing to memory");
            if merge.is_conflicted() { Err(merged) } else { Ok(Some(merged)) }
        }
        _ => Err(mine.or(other).cloned().unwrap_or_default()),
    }
}
