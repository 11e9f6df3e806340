//! The history's events, and the state as a pure fold of them. No module here does I/O.
//!
//! These types are stored as JSON, so a change to them is a change of format.

mod entry;
mod event;
mod head;
mod standing;

pub use entry::{Entry, Position, Review, Status};
pub use event::{Change, Event, Measurement, Submission};
pub use head::Head;
pub use standing::Standing;

pub type EntryId = u64;
