//! The kinds of failure, as result.json spells them.

use serde::{Deserialize, Serialize};

use crate::text::shorten;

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
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FaultKind {
    BuildFailed,
    BuildLimit,
    TrainFailed,
    CompressExit,
    CompressCrash,
    CompressCpu,
    CompressTimeout,
    CompressSlow,
    CompressMemory,
    CompressNotStatic,
    DecompressExit,
    DecompressCrash,
    DecompressCpu,
    DecompressTimeout,
    DecompressSlow,
    DecompressMemory,
    DecompressorNotStatic,
    DecompressorTooLarge,
    ArchiveTooLarge,
    Mismatch,
    /// Any failure on the held-out files. It has no detail.
    HeldOutFailed,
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
pub enum HostErrorKind {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(into = "String", try_from = "String")]
pub enum FailureKind {
    #[strum(transparent)]
    Fault(FaultKind),
    #[strum(transparent)]
    Host(HostErrorKind),
}

impl FaultKind {
    /// The kinds that a worker may put in an output.
    pub fn is_workers(self) -> bool {
        use FaultKind::*;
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

    /// Whether a cap on time or a floor may have caused it. Sizes repeat exactly, but such a fault need not.
    pub fn depends_on_time(self) -> bool {
        use FaultKind::*;
        matches!(
            self,
            BuildLimit
                | TrainFailed
                | CompressCpu
                | CompressTimeout
                | CompressSlow
                | DecompressCpu
                | DecompressTimeout
                | DecompressSlow
                | HeldOutFailed
        )
    }
}

impl From<FaultKind> for FailureKind {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

impl From<HostErrorKind> for FailureKind {
    fn from(kind: HostErrorKind) -> Self {
        Self::Host(kind)
    }
}

impl From<HostErrorKind> for String {
    fn from(kind: HostErrorKind) -> Self {
        kind.to_string()
    }
}

impl From<FailureKind> for String {
    fn from(kind: FailureKind) -> Self {
        kind.to_string()
    }
}

impl TryFrom<String> for HostErrorKind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let kind = match name.strip_prefix("http_") {
            Some(status) => status.parse().ok().map(Self::Http),
            None => name.parse().ok(),
        };
        kind.ok_or_else(|| format!("unknown failure kind {:?}", shorten(&name, 60)))
    }
}

impl TryFrom<String> for FailureKind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map(Self::Fault).or_else(|_| name.try_into().map(Self::Host))
    }
}
