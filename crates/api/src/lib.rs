//! What callers send and get, the same through the command line, HTTP and MCP.

mod client;
mod error;
mod peer;
mod types;
pub mod wire;

pub use arh_gate::{EntryId, SettingsChange, Status};
pub use client::Client;
pub use error::{Error, Result};
pub use peer::{BestPeer, PeerStanding};
pub use types::*;
