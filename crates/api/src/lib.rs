//! What callers send and get, the same through the command line, HTTP and MCP.

mod client;
mod csv;
mod error;
mod peer;
mod types;
pub mod wire;

pub use arh_gate::{
    AuthorStanding, EntryId, Point, RoundStandings, Sample, SettingsChange, Standings, Status, time_ratio,
};
pub use client::Client;
pub use csv::standings_csv;
pub use error::{Error, Result};
pub use peer::{BestPeer, PeerStanding};
pub use types::*;
