//! Diffs as people, models and programs write them.

mod diffs;
mod formats;
mod merging;
mod programs;
mod replies;

use std::collections::BTreeMap;

use arh_contract::Tree;
use arh_contract::config::Submission as Rules;

fn tree<C: AsRef<[u8]>>(files: impl IntoIterator<Item = (&'static str, C)>) -> Tree {
    let files = files.into_iter().map(|(path, content)| (path.to_owned(), content.as_ref().to_vec()));
    Tree::new(files.collect(), u64::MAX).unwrap()
}

fn applied(diff: impl AsRef<[u8]>, base: &Tree) -> Result<BTreeMap<String, Vec<u8>>, String> {
    arh_patch::apply(diff.as_ref(), base, &Rules::default())
}

#[track_caller]
fn assert_gives(diff: &str, base: &Tree, expected: &Tree) {
    let files = applied(diff, base).unwrap_or_else(|refusal| panic!("{refusal}\n{diff}"));
    let shown = |files: &BTreeMap<String, Vec<u8>>| -> Vec<String> {
        files.iter().map(|(path, content)| format!("{path}: {}", content.escape_ascii())).collect()
    };
    assert_eq!(shown(&files), shown(expected.files()), "{diff}");
}

#[track_caller]
fn assert_refused(diff: &str, base: &Tree, cause: &str) {
    let refusal = applied(diff, base).expect_err(diff);
    assert!(refusal.contains(cause), "{refusal}\nshould say {cause:?} of\n{diff}");
}
