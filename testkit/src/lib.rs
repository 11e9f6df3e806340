//! What the tests share. They drive the real binaries, the real compiler and the real sandbox.

pub mod codec;
mod fixture;
mod process;

pub use fixture::{Fixture, text};
pub use process::{Ran, Running, binary, children_of, eventually, is_alive, repository};
