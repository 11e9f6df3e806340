//! What is wrong with an archive, and where.

use std::ops::Range;
use std::{fmt, io};

use arh_contract::text::commas;

/// It reaches a caller inside an [`io::Error`] of the kind `InvalidData`.
#[derive(Clone, Debug, PartialEq)]
pub struct Damage {
    /// The byte of the stream at which the record with the fault begins.
    pub at: u64,
    pub what: String,
    /// The part of the archive's content that is lost, where that is known.
    pub lost: Option<Range<u64>>,
}

impl Damage {
    pub(crate) fn new(at: u64, what: impl fmt::Display) -> Self {
        Self { at, what: what.to_string(), lost: None }
    }

    pub(crate) fn losing(self, offset: u64, bytes: u64) -> Self {
        Self { lost: Some(offset..offset + bytes), ..self }
    }

    pub fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "at byte {}: {}", commas(self.at), self.what)?;
        let Some(lost) = &self.lost else { return Ok(()) };
        let bytes = commas(lost.end - lost.start);
        write!(formatter, " (that is {bytes} bytes of the content, from byte {})", commas(lost.start))
    }
}

impl std::error::Error for Damage {}

impl From<Damage> for io::Error {
    fn from(damage: Damage) -> Self {
        Self::new(io::ErrorKind::InvalidData, damage)
    }
}
