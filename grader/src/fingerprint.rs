//! Which results compare with which.

use arh_contract::config::Limits;
use arh_contract::digest::sha256_of_parts;
use arh_contract::recipe;

/// A hash of all that can change a score.
pub fn fingerprint(corpus_sha256: &str, limits: &Limits) -> String {
    let limits = serde_json::json!(limits).to_string();
    sha256_of_parts([corpus_sha256, &recipe::describe(), &arh_sandbox::policy::describe(), &limits])
}
