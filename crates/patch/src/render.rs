//! Writes the difference of two trees as a diff that can be submitted.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use arh_contract::Tree;
use arh_contract::tree::FOLDER;
use similar::{Algorithm, ChangeTag};

use super::binary;

/// After this the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn render(old: &Tree, new: &Tree) -> Vec<u8> {
    let deadline = Instant::now() + PATIENCE;
    let mut diff = Vec::new();
    for path in old.files().keys().chain(new.files().keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (old.files().get(path), new.files().get(path));
        if before == after {
            continue;
        }
        let [a, b] = ["a", "b"].map(|side| format!("{side}/{FOLDER}/{path}"));
        let (mode, a_name, b_name) = match (before, after) {
            (None, _) => ("new file mode 100644\n", "/dev/null", &*b),
            (_, None) => ("deleted file mode 100644\n", &*a, "/dev/null"),
            _ => ("", &*a, &*b),
        };
        diff.extend(format!("diff --git {a} {b}\n{mode}").bytes());
        let [before, after] = [before, after].map(|content| content.map_or(&[][..], Vec::as_slice));
        if before.contains(&0) || after.contains(&0) {
            diff.extend(b"GIT binary patch\n".iter().copied().chain(binary::literal(after)));
        } else if before != after {
            diff.extend(format!("--- {a_name}\n+++ {b_name}\n").bytes());
            write_hunks(before, after, deadline, &mut diff);
        }
    }
    diff
}

/// similar's own lines also end at a lone CR, which a diff's do not.
fn write_hunks(before: &[u8], after: &[u8], deadline: Instant, diff: &mut Vec<u8>) {
    let [before, after] =
        [before, after].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(deadline));
    for hunk in similar::group_diff_ops(operations, 3) {
        diff.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&before, &after)) {
            let line: &[u8] = change.value();
            diff.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            diff.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                diff.extend_from_slice(b"\n\\ No newline at end of file\n");
            }
        }
    }
}
