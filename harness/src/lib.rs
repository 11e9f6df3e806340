//! The submitter's half of a run: sources, the pinned toolchain, the fixed build, the compressor, the worker.

mod build;
mod parallel;
mod sample;
pub mod scratch;
pub mod slots;
mod toolchain;
pub mod worker;

pub use arh_sandbox::Compression;
pub use build::{
    Build, MODEL_FILE, Programs, Variant, build_smallest, editor_flags, has_trainer, language_of,
    rebuild_script,
};
pub use parallel::in_parallel;
pub use sample::sample;
pub use toolchain::{Language, Toolchain};
