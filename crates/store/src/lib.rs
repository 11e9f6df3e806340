//! The history in SQLite or PostgreSQL. All of its SQL is here, as named queries on [`Tx`].
//!
//! The state changes only through [`Tx::append`].

mod blobs;
mod connection;
mod copy;
mod entries;
mod errors;
mod events;
mod lineage;
mod pool;
mod query;
mod queue;
mod rankings;
mod space;
mod sqlite_file;
mod tokens;
mod transaction;
mod uploads;

pub use connection::{FORMAT_VERSION, POSTGRES_SESSION, Store, database_name};
pub use pool::{POSTGRES_DEADLINE, TimedPool};
pub use rankings::Pace;
pub use sqlite_file::{STATE_FOLDER, check_local_disk, moved_note, sqlite_path};
pub use transaction::Tx;
pub use uploads::Upload;
