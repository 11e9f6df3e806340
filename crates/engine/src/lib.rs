//! The one path from a codec to its figures: a [`Job`] goes in, and an [`Evaluation`] comes out.
//!
//! `run`, `verify`, `try`, the audit and the gate all ask [`evaluate`]. It knows no database.

mod built;
mod cache;
mod challenge;
mod evaluate;
mod evaluation;
pub mod hidden;
mod job;
mod overlap;
pub mod peers;
pub mod private;
mod run;
pub mod trial;
mod turns;

pub use arh_grader::Floors;
pub use arh_harness::slots::set_slots;
pub use built::Built;
pub use challenge::{Challenge, Data};
pub use evaluate::{evaluate, score};
pub use evaluation::{Conclusion, Evaluation, Scored, Stderr};
pub use job::{Extent, Input, Job, Mode, Reuse, Shortcut, Subject};
pub use turns::{Timed, Turns};
