//! How long work tells its caller where it is, and learns that it should stop.

use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Stage {
    #[strum(to_string = "downloading the toolchain")]
    FetchToolchain,
    #[strum(to_string = "unpacking the toolchain")]
    UnpackToolchain,
    #[strum(to_string = "building libc (once; about a minute)")]
    BuildLibc,
    #[strum(to_string = "building libc++ (once; a minute or two)")]
    BuildLibcxx,
    #[strum(to_string = "downloading the corpus")]
    FetchCorpus,
    #[strum(to_string = "building")]
    Build,
    #[strum(to_string = "training")]
    Train,
    #[strum(to_string = "compressing")]
    Compress,
    #[strum(to_string = "decompressing")]
    Decompress,
    #[strum(to_string = "waiting for the worker")]
    AwaitWorker,
    #[strum(to_string = "auditing")]
    Audit,
    #[strum(to_string = "running other compressors")]
    Compare,
    #[strum(to_string = "scoring the held-out files")]
    HeldOut,
    #[strum(to_string = "measuring the parts")]
    Explain,
    #[strum(to_string = "tuning")]
    Tune,
}

pub trait Watch: Sync {
    /// `share` runs from 0 to 1, where the work can tell.
    fn progress(&self, _stage: Stage, _share: Option<f64>) {}

    fn cancelled(&self) -> bool {
        false
    }
}

pub struct Unwatched;

impl Watch for Unwatched {}

/// Setting the flag cancels the work.
impl Watch for AtomicBool {
    fn cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}
