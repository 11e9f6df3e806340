//! What coding agents use arh through. Both parts are thin layers over a session, local or remote.

mod instructions;
pub mod mcp;
mod sessions;
pub mod unattended;

pub use sessions::SessionCache;
