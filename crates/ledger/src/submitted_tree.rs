//! The tree that a submission gives, within the rules.

use arh_api::Content;
use arh_contract::Tree;
use arh_contract::config::Submission as Rules;
use arh_contract::tree::FOLDER;

/// The error is why it is refused.
pub fn new_tree(content: Content, base: &Tree, rules: &Rules) -> Result<Tree, String> {
    let files = match content {
        Content::Diff(text) => arh_patch::apply(&text, base, rules)?,
        Content::Files(files) => files,
        Content::Unreadable(reason) => return Err(reason),
    };
    let tree = Tree::new(files, rules.max_tree_bytes).map_err(|error| error.to_string())?;
    let check_editable = rules.editable_check();
    for path in base.files().keys().chain(tree.files().keys()) {
        if base.files().get(path) != tree.files().get(path) {
            check_editable(&format!("{FOLDER}/{path}"))?;
        }
    }
    Ok(tree)
}
