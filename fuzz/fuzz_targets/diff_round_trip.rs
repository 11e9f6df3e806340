//! The diff that arh writes between any two trees turns the one into the other.
#![no_main]

use arh_contract::config::Submission;
use arh_contract::Tree;

type Files<'a> = Vec<(&'a str, &'a [u8])>;

fn tree(files: Files) -> Option<Tree> {
    Tree::new(files.into_iter().map(|(path, content)| (path.into(), content.into())).collect(), u64::MAX).ok()
}

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8], Files, Files)| {
    // One file is always in both, since random names seldom meet.
    let (before, after, mut old, mut new) = input;
    old.push(("main.c", before));
    new.push(("main.c", after));
    let (Some(old), Some(new)) = (tree(old), tree(new)) else { return };
    if old != new {
        let written = arh_patch::render(&old, &new);
        let applied = arh_patch::apply(&written, &old, &Submission::default());
        assert_eq!(applied.as_ref(), Ok(new.files()), "\n{}", written.escape_ascii());
    }
});
