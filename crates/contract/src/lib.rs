//! What every part of arh agrees on: the challenge file, the build's rules, the wire, results and failures.

pub mod audit;
pub mod config;
pub mod digest;
pub mod failure;
pub mod items;
mod kind;
pub mod ladder;
pub mod recipe;
pub mod result;
pub mod speed;
pub mod text;
pub mod tree;
mod usage;
pub mod watch;
pub mod wire;

pub use config::Config;
pub use failure::{Failure, Fault, HostError, OrHost, Outcome, Side, separate};
pub use kind::{FailureKind, FaultKind, HostErrorKind};
pub use result::RunResult;
pub use tree::Tree;
pub use usage::Usage;
pub use watch::{Stage, Unwatched, Watch};
