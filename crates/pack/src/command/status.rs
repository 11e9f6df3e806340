//! Exit statuses, which are arh's, and the errors that lead to them.

use std::fmt::Display;
use std::io::{self, ErrorKind};

pub const EXIT_STATUSES: &str = "\
Exit status: 0 done; 1 an archive is damaged or does not decode; 2 bad usage, such as a file or a decompressor
that is not there; 3 the host's fault, such as a full disk.";

/// Of several files, the highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    Damaged = 1,
    Usage = 2,
    Host = 3,
}

impl Status {
    pub(super) fn of(error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidData => Self::Damaged,
            ErrorKind::InvalidInput | ErrorKind::NotFound | ErrorKind::AlreadyExists => Self::Usage,
            _ => Self::Host,
        }
    }
}

pub(super) fn usage(message: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, message.to_string())
}

/// Says what could not be done, and keeps the error's kind.
pub(super) fn cannot(doing: impl Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {doing}: {error}"))
}
