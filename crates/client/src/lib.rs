//! The caller's side of a challenge, whether its history is here or on a server.

mod change;
mod codec;
pub mod compare;
pub mod export;
mod files;
mod folder;
mod http;
mod lineage;
mod local;
mod parent;
mod rebase;
pub mod rescore;
mod session;
mod showing_private;
mod shown;
mod study;
pub mod text;
mod trial;

pub use change::{Change, Remarks};
pub use codec::EntryCodec;
pub use files::{kept_decompressor, kept_file};
pub use folder::{Folder, SOURCES_VARIABLE};
pub use http::HttpClient;
pub use local::LocalClient;
pub use parent::{Origin, Parent};
pub use rebase::{Rebase, Rebased};
pub use session::Session;
pub use showing_private::ShowingPrivate;
pub use shown::EntryWithDiff;
pub use study::{ExplainRequest, TuneRequest};
pub use trial::{TrialError, TrialRequest};
