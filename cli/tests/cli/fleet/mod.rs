//! The job queue, on both databases, and runners. `.ci/postgres` runs the tests that need PostgreSQL.

mod chaos;
pub mod cluster;
mod moving;
mod rig;
mod runners;
mod suite;
