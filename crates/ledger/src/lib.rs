//! Intake, review, rounds, quotas and visibility: the rules of a history, over `arh_gate` and `arh_store`.
//!
//! The command line, the server and the runners all work through [`Ledger`]. It builds and runs nothing.

mod backup;
mod board;
mod decide;
mod decompressors;
mod follow_up;
mod intake;
mod jobs;
mod ledger;
mod origins;
mod owner;
mod prune;
mod quota;
mod review;
mod revocation;
mod rounds;
mod shared;
mod standings;
mod submitted_tree;
mod tokens;
mod views;
mod visibility;
mod waiting;

pub use arh_store::{FORMAT_VERSION, STATE_FOLDER};
pub use jobs::{Product, Rivals};
pub use ledger::Ledger;
pub use owner::{local_owner, named_author};
pub use prune::Pruned;
pub use tokens::new_secret;
