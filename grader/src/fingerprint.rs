//! Which results compare with which.

use arh_contract::config::Limits;
use arh_contract::digest::sha256_of_parts;
use arh_contract::recipe;

/// A hash of all that can change a score.
pub fn fingerprint(corpus_sha256: &str, limits: &Limits) -> String {
    let limits = serde_json::json!(limits).to_string();
    sha256_of_parts([corpus_sha256, &recipe::describe(), &arh_sandbox::policy::describe(), &limits])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, every challenge needs a new round after the upgrade. Accept that only if a score can change.
    #[test]
    fn it_is_what_release_0_1_0_gave() {
        assert_eq!(
            fingerprint(&arh_contract::digest::sha256(b"hello\n"), &Limits::default()),
            "8a19f5160e7e6a678890150b15245469b3c92fd763da02cddf45a607fe3d290a"
        );
    }
}
