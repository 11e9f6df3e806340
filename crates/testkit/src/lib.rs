//! What the tests share. They drive the real binaries, the real compiler and the real sandbox.

pub mod codec;
mod dial;
mod fixture;
pub mod history;
mod process;
mod property;
mod skip;

pub use dial::{AWAIT_RELEASE, DIAL_BASELINE};
pub use fixture::{Fixture, text};
pub use process::{Ran, Running, binary, children_of, eventually, is_alive, repository};
pub use property::seeded;
pub use skip::{has_user_namespaces, skip, tell};
