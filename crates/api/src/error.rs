use arh_contract::{Failure, HostError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request was not carried out. Each message says what to change.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    /// The request is sound, but the entry or the round is not in a state for it.
    #[error("{0}")]
    Conflict(String),
    #[error("{message}")]
    Quota { message: String, retry_after_s: u64 },
    #[error("{0}")]
    Host(String),
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Host(format!("a record in the history cannot be read: {error}"))
    }
}

impl From<HostError> for Error {
    fn from(error: HostError) -> Self {
        Self::Host(error.detail().into())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Host(failure.detail().into())
    }
}
