//! Studies of a codec on the public files. Each is a set of jobs for the engine, and records nothing.

pub mod explain;
mod quiet;
pub mod tune;
