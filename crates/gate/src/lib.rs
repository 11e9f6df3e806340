//! The history's events, the state as a fold of them, and every decision about that state.
//!
//! All of it is pure: nothing here reads a clock, a file or a database. Events are stored as JSON, so each released
//! form of one must keep parsing. The state is only derived, and a migration may fold it again.

mod additions;
mod credit;
mod decision;
mod entry;
mod event;
mod frontier;
mod head;
mod measurement;
mod pieces;
mod position;
mod ranking;
mod recovery;
mod settings;
mod standing;
mod status;
mod timing;
mod wording;

pub use additions::{Additions, Kept};
pub use decision::{MAX_ERRORS, Origins, audit_partner, decide, is_decidable, passes, placing, to_beat};
pub use entry::{Entry, Review};
pub use event::{Change, Event, Submission};
pub use frontier::{Frontier, Placing, Point, Rival};
pub use head::Head;
pub use measurement::{HeldOutRun, Measurement};
pub use position::{EntryId, Position};
pub use ranking::{AuthorStanding, Contribution, RoundStandings, Standings, standings};
pub use recovery::{Recovery, after_reinstating, after_revoking, original};
pub use settings::{Settings, SettingsChange};
pub use standing::Standing;
pub use status::Status;
pub use timing::{BASELINE_TIME, Sample, Timing, time_ratio};
