//! A merge keeps both sides' changes, or names the conflict.

use arh_contract::Tree;
use arh_patch::{Merged, merge, render};
use proptest::prelude::*;

use crate::diffs::awkward_tree;
use crate::{applied, tree};

fn merged(ancestor: &Tree, ours: &Tree, theirs: &Tree) -> Merged {
    merge(ancestor, ours, theirs, "entry 7").unwrap()
}

/// Numbered lines, each kept (0), dropped (1), changed (2) or followed by a new one (3).
fn edited(fates: impl IntoIterator<Item = u8>) -> Tree {
    let line = |(number, fate)| match fate {
        1 => String::new(),
        2 => format!("changed {number}\n"),
        3 => format!("line {number}\nafter {number}\n"),
        _ => format!("line {number}\n"),
    };
    tree([("a.c", fates.into_iter().enumerate().map(line).collect::<String>())])
}

fn fates() -> impl Strategy<Value = [u8; 16]> {
    prop::array::uniform16(prop_oneof![6 => Just(0), 1 => 1..4u8])
}

proptest! {
    #![proptest_config(arh_testkit::seeded(500))]

    #[test]
    fn changes_are_all_kept_or_in_conflict(ours in fates(), theirs in fates()) {
        let result = merged(&edited([0; 16]), &edited(ours), &edited(theirs));
        let clash = |at: usize, other: usize| ours[at] != 0 && theirs[other] != 0;
        if result.conflicts.is_empty() {
            prop_assert!((0..16).all(|at| !clash(at, at) || ours[at] == theirs[at]));
            prop_assert_eq!(result.files, edited((0..16).map(|at| ours[at].max(theirs[at]))).into_files());
        } else {
            prop_assert!((0..16).any(|at| (0..16).any(|other| clash(at, other) && at.abs_diff(other) <= 1)));
        }
    }

    #[test]
    fn neither_side_is_preferred(
        ancestor in awkward_tree(), ours in awkward_tree(), theirs in awkward_tree()
    ) {
        let one_way = merged(&ancestor, &ours, &theirs);
        let other_way = merged(&ancestor, &theirs, &ours);
        prop_assert_eq!(&one_way.conflicts, &other_way.conflicts);
        prop_assert!(!one_way.conflicts.is_empty() || one_way.files == other_way.files);
    }
}

#[test]
fn a_conflict_shows_both_sides() {
    let [ancestor, ours, theirs] = ["a\nb", "a\nours", "a\ntheirs\n"].map(|text| tree([("a.c", text)]));
    let result = merged(&ancestor, &ours, &theirs);
    assert_eq!(result.conflicts, ["a.c"]);
    assert_eq!(result.files["a.c"], b"a\n<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> entry 7\n");
}

#[test]
fn what_cannot_be_joined_is_a_conflict() {
    let ancestor = tree([("deleted", "x\n"), ("edited", "x\n"), ("binary", "\0\n1\n2\n3\n")]);
    let ours = tree([("edited", "y\n"), ("binary", "\0 ours\n1\n2\n3\n"), ("file", "x"), ("folder/a", "x")]);
    let theirs =
        tree([("deleted", "y\n"), ("binary", "\0\n1\n2\ntheirs\n"), ("file/a", "x"), ("folder", "x")]);
    let result = merged(&ancestor, &ours, &theirs);
    assert_eq!(result.conflicts, ["binary", "deleted", "edited", "file", "file/a", "folder", "folder/a"]);
    let mut expected = ours.into_files();
    expected.insert("deleted".into(), "y\n".into());
    assert_eq!(result.files, expected);
}

/// Few different lines, in no order: the worst case for a comparison.
fn table(seed: u64, lines: usize) -> Vec<String> {
    let states = std::iter::successors(Some(seed), |state| {
        Some(state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1))
    });
    states.take(lines).map(|state| format!("{},\n", state >> 56)).collect()
}

#[test]
fn scattered_changes_to_a_long_table_merge() {
    let with_insertions = |places: &[usize]| {
        let mut lines = table(1, 60_000);
        places.iter().rev().for_each(|at| lines.insert(*at, "new\n".into()));
        tree([("table", lines.concat())])
    };
    let ours = with_insertions(&[5, 16_384, 59_000]);
    let result = merged(&with_insertions(&[]), &ours, &with_insertions(&[9000, 40_000]));
    assert!(result.conflicts.is_empty());
    assert!(result.files == with_insertions(&[5, 9000, 16_384, 40_000, 59_000]).into_files());
    assert!(render(&with_insertions(&[]), &ours).len() < 500);
}

#[test]
fn a_comparison_past_its_bound_is_still_right() {
    let [old, new] = [1, 2].map(|seed| tree([("table", table(seed, 70_000).concat())]));
    assert!(applied(render(&old, &new), &old) == Ok(new.into_files()));
}
