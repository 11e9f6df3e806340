//! The job queue, on both databases, and runners. `.ci/postgres` runs the tests that need PostgreSQL.

mod chaos;
pub mod cluster;
mod files;
mod moving;
mod network;
mod outages;
mod rig;
mod runners;
mod storage;
mod suite;
