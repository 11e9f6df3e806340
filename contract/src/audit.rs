//! The `[audit]` table of autoresearch.toml.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// Hold an entry that has a finding which its base did not have.
    pub gate: bool,
}
