//! Exit statuses, which are part of arh's interface, and the errors that lead to them.

use std::fmt::Display;

use arh_api::{Status, Summary};
use arh_contract::config::ConfigError;
use arh_contract::tree::TreeError;
use arh_contract::{Failure, Fault, HostError, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Valid or accepted.
    Good = 0,
    /// Invalid, or any verdict but accepted.
    Bad = 1,
    /// Bad usage or configuration.
    Usage = 2,
    /// An error outcome: the host's or the owner's fault.
    Error = 3,
    Pending = 4,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Valid => Self::Good,
            Outcome::Invalid => Self::Bad,
            Outcome::Error => Self::Error,
        }
    }
}

/// Why a verb ended early.
#[derive(Debug)]
pub struct Stop {
    pub status: Exit,
    pub message: String,
}

impl Stop {
    pub fn usage(message: impl Display) -> Self {
        Self { status: Exit::Usage, message: message.to_string() }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self { status: failure.outcome().into(), message: failure.to_string() }
    }
}

impl From<HostError> for Stop {
    fn from(error: HostError) -> Self {
        Failure::from(error).into()
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Failure::from(fault).into()
    }
}

impl From<ConfigError> for Stop {
    fn from(error: ConfigError) -> Self {
        Self::usage(error)
    }
}

impl From<TreeError> for Stop {
    fn from(error: TreeError) -> Self {
        match error {
            TreeError::Unreadable(_) => Self::usage(error),
            TreeError::Refused(message) => Self { status: Exit::Bad, message },
        }
    }
}

impl From<&Summary> for Exit {
    fn from(entry: &Summary) -> Self {
        use Status::*;
        match entry.status {
            Error => Self::Error,
            _ if entry.pending => Self::Pending,
            Queued | Running => Self::Pending,
            Accepted => Self::Good,
            Refused | Invalid | NotImproved | Held | Cancelled | Rejected | Revoked => Self::Bad,
        }
    }
}

impl From<arh_api::Error> for Stop {
    fn from(error: arh_api::Error) -> Self {
        use arh_api::Error::*;
        let status = match error {
            Usage(_) | NotFound(_) | Forbidden(_) | Conflict(_) | Quota { .. } => Exit::Usage,
            Host(_) => Exit::Error,
        };
        Self { status, message: error.to_string() }
    }
}
