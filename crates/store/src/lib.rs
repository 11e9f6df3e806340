//! The history in SQLite or PostgreSQL. All of its SQL is here, as named queries on [`Tx`].
//!
//! The state changes only through [`Tx::append`].

mod blobs;
mod connection;
mod copy;
mod entries;
mod events;
mod lineage;
mod queue;
mod rankings;
mod tokens;
mod transaction;

pub use connection::{
    FORMAT_VERSION, POSTGRES_SESSION, STATE_FOLDER, Store, database_name, moved_note, sqlite_path,
};
pub use rankings::Pace;
pub use transaction::Tx;
