//! Why a run has no score, and whose fault that is.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::kind::{FailureKind, FaultKind, HostErrorKind};
use crate::text::{printable, shorten};

/// Keeps result.json under its 64 KiB even if every character needs escaping.
const MAX_DETAIL_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Valid,
    /// The submission's fault.
    Invalid,
    /// The host's or the owner's fault: never charged to a submission, and the only outcome that is retried.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Compress,
    Decompress,
}

/// The codec's own doing. It is a verdict, and is never retried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}{}{detail}", if detail.is_empty() { "" } else { ": " })]
pub struct Fault {
    pub kind: FaultKind,
    detail: String,
}

/// The host's or the owner's doing. It is no verdict, and is never charged to a submission.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {detail}")]
pub struct HostError {
    pub kind: HostErrorKind,
    detail: String,
}

/// For a step that can end either way. [`separate`] takes the two apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(untagged)]
pub enum Failure {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Host(#[from] HostError),
}

/// A detail is always short and safe to print, whoever wrote it.
fn clean_detail(detail: impl Display) -> String {
    shorten(&printable(detail.to_string().trim_end()), MAX_DETAIL_BYTES)
}

impl Fault {
    pub fn new(kind: FaultKind, detail: impl Display) -> Self {
        Self { kind, detail: clean_detail(detail) }
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl HostError {
    pub fn new(detail: impl Display) -> Self {
        Self::of_kind(HostErrorKind::GraderError, detail)
    }

    pub fn of_kind(kind: HostErrorKind, detail: impl Display) -> Self {
        Self { kind, detail: clean_detail(detail) }
    }

    pub fn cancelled() -> Self {
        Self::new("cancelled")
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl Failure {
    pub fn new(kind: impl Into<FailureKind>, detail: impl Display) -> Self {
        match kind.into() {
            FailureKind::Fault(kind) => Fault::new(kind, detail).into(),
            FailureKind::Host(kind) => HostError::of_kind(kind, detail).into(),
        }
    }

    pub fn host(detail: impl Display) -> Self {
        HostError::new(detail).into()
    }

    pub fn cancelled() -> Self {
        HostError::cancelled().into()
    }

    pub fn kind(&self) -> FailureKind {
        match self {
            Self::Fault(fault) => fault.kind.into(),
            Self::Host(error) => error.kind.into(),
        }
    }

    pub fn detail(&self) -> &str {
        match self {
            Self::Fault(fault) => fault.detail(),
            Self::Host(error) => error.detail(),
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Fault(_) => Outcome::Invalid,
            Self::Host(_) => Outcome::Error,
        }
    }
}

/// Leaves the host's error outside, for `?`, and the codec's fault inside, as an answer.
pub fn separate<T>(result: Result<T, Failure>) -> Result<Result<T, Fault>, HostError> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Fault(fault)) => Ok(Err(fault)),
        Err(Failure::Host(error)) => Err(error),
    }
}

/// Turns any error into the host's, saying what could not be done.
pub trait OrHost<T> {
    fn or_host(self, doing: impl Display) -> Result<T, HostError>;
}

impl<T, E: Display> OrHost<T> for Result<T, E> {
    fn or_host(self, doing: impl Display) -> Result<T, HostError> {
        self.map_err(|error| HostError::new(format_args!("cannot {doing}: {error}")))
    }
}
