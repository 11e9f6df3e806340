//! Which results compare with which.

use arh_contract::config::{Format, GateMode, Limits, MetricName};
use arh_contract::digest::sha256_of_parts;
use arh_contract::{Config, recipe};

/// A hash of all that can change a score. A key at its default adds nothing, so that released challenges keep theirs.
pub fn fingerprint(config: &Config, corpus_sha256: &str, limits: &Limits) -> String {
    let limits = serde_json::json!(limits).to_string();
    let mut parts = vec![corpus_sha256.into(), recipe::describe(), arh_sandbox::policy::describe(), limits];
    if config.metric.name != MetricName::default() {
        parts.push(format!("metric {}", config.metric.name));
    }
    if config.metric.format != Format::default() {
        parts.push(format!("format {}", config.metric.format));
    }
    // Entries of the other mode have no time that compares.
    if config.gate.mode != GateMode::default() {
        parts.push(format!("gate {}", config.gate.mode));
    }
    if let Some(held_out) = &config.held_out {
        parts.push(format!("held out {}", held_out.sha256));
    }
    sha256_of_parts(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, every challenge needs a new round after the upgrade. Accept that only if a score can change.
    #[test]
    fn it_is_what_release_0_1_0_gave() {
        assert_eq!(
            fingerprint(&Config::default(), &arh_contract::digest::sha256(b"hello\n"), &Limits::default()),
            "8a19f5160e7e6a678890150b15245469b3c92fd763da02cddf45a607fe3d290a"
        );
    }
}
