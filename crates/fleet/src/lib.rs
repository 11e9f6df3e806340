//! Runs the ledger's jobs under one policy: in a command, inside the server, or on any number of runners.
//!
//! The ledger is the truth. The queue on apalis only says who works on what, and is rebuilt from it at any time.

mod audit;
mod dispatcher;
mod handler;
mod held_out;
mod host;
mod job;
mod lane;
pub mod local;
mod measure;
mod notice;
mod policy;
mod queue;
mod runner;
mod slot;
mod timing;

pub use dispatcher::{DEFAULT_LEASE_S, SHORTEST_LEASE_S, Settings, dispatch};
pub use runner::run;
