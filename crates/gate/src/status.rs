use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// Waiting for a runner, or for earlier entries to be decided.
    Queued,
    Running,
    /// The diff or the tree itself; nothing was built.
    Refused,
    Invalid,
    NotImproved,
    Accepted,
    /// Waiting for the owner.
    Held,
    Cancelled,
    /// By the owner.
    Rejected,
    Revoked,
    /// The host's fault, and no verdict.
    Error,
}

impl Status {
    /// Whether the gate gave it by comparing a score with the incumbent's.
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Accepted | Self::Held | Self::NotImproved)
    }
}
