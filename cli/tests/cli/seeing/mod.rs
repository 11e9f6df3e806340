//! What shows an agent more than a score.

mod crashes;
mod explain;
mod tune;
