//! The cache folder that all of a user's challenges share, and the downloads that fill it.

mod download;
mod folder;
mod memo;
mod proxy;

pub use download::{Download, tls_config};
pub use folder::{Cache, SHARED_LINK};
pub use memo::Memo;
