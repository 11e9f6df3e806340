//! The caller's side of a challenge, whether its history is here or on a server.

pub mod export;
mod files;
mod http;
pub mod workdir;

pub use arh_ledger::local::LocalClient;
pub use files::kept_file;
pub use http::HttpClient;
