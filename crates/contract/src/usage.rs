//! What one program used.

use serde::{Deserialize, Serialize};

/// What one program used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub cpu_s: f64,
    pub peak_mib: f64,
}
