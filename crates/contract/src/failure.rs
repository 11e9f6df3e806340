//! Why a run has no score, and whose fault that is.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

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

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(into = "String", try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum FailureKind {
    BuildFailed,
    BuildLimit,
    CompressExit,
    CompressCrash,
    CompressCpu,
    CompressTimeout,
    CompressMemory,
    CompressNotStatic,
    DecompressExit,
    DecompressCrash,
    DecompressCpu,
    DecompressTimeout,
    DecompressMemory,
    DecompressorNotStatic,
    DecompressorTooLarge,
    ArchiveTooLarge,
    Mismatch,

    InvalidSet,
    GraderError,
    WorkerNotReady,
    Timeout,
    TooLarge,
    Connection,
    #[strum(to_string = "http_{0}")]
    Http(u16),
    NotJson,
    BadShape,
    WrongCount,
    Null,
    Schema,
}

impl FailureKind {
    pub fn outcome(self) -> Outcome {
        use FailureKind::*;
        match self {
            BuildFailed
            | BuildLimit
            | CompressExit
            | CompressCrash
            | CompressCpu
            | CompressTimeout
            | CompressMemory
            | CompressNotStatic
            | DecompressExit
            | DecompressCrash
            | DecompressCpu
            | DecompressTimeout
            | DecompressMemory
            | DecompressorNotStatic
            | DecompressorTooLarge
            | ArchiveTooLarge
            | Mismatch => Outcome::Invalid,
            InvalidSet | GraderError | WorkerNotReady | Timeout | TooLarge | Connection | Http(_)
            | NotJson | BadShape | WrongCount | Null | Schema => Outcome::Error,
        }
    }

    /// The kinds that a worker may put in an output.
    pub fn is_workers(self) -> bool {
        use FailureKind::*;
        matches!(
            self,
            CompressExit
                | CompressCrash
                | CompressCpu
                | CompressTimeout
                | CompressMemory
                | CompressNotStatic
                | ArchiveTooLarge
        )
    }
}

impl From<FailureKind> for String {
    fn from(kind: FailureKind) -> Self {
        kind.to_string()
    }
}

impl TryFrom<String> for FailureKind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.strip_prefix("http_") {
            Some(status) => status.parse().ok().map(Self::Http),
            None => name.parse().ok(),
        }
        .ok_or_else(|| format!("unknown failure kind {:?}", shorten(&name, 60)))
    }
}

/// A kind and its detail. The detail is always short and safe to print, whoever wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    detail: String,
}

impl Failure {
    pub fn new(kind: FailureKind, detail: impl Display) -> Self {
        Self { kind, detail: shorten(&printable(detail.to_string().trim_end()), MAX_DETAIL_BYTES) }
    }

    pub fn host(detail: impl Display) -> Self {
        Self::new(FailureKind::GraderError, detail)
    }

    pub fn cancelled() -> Self {
        Self::host("cancelled")
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }

    pub fn outcome(&self) -> Outcome {
        self.kind.outcome()
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, self.detail)
    }
}

impl std::error::Error for Failure {}

/// Turns any error into the host's fault, saying what could not be done.
pub trait OrHost<T> {
    fn or_host(self, doing: impl Display) -> Result<T, Failure>;
}

impl<T, E: Display> OrHost<T> for Result<T, E> {
    fn or_host(self, doing: impl Display) -> Result<T, Failure> {
        self.map_err(|error| Failure::host(format_args!("cannot {doing}: {error}")))
    }
}
