//! A round trip in about one side's time: the decompressor reads the archive from a pipe as it is written.
//!
//! An official decompressor gets a regular file, and may seek in it. So a failure here proves nothing until
//! it has been seen again that way.

use std::io::Write;
use std::os::fd::AsFd;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use arh_contract::{OrHost, Stage, Watch};
use arh_grader::{Corpus, Decoder, Decompression};
use arh_harness::Compression;
use arh_sandbox::{Attempt, Blob};

/// A decompressor that takes the pipe for an empty file could run to its cap. It gets this long after the
/// compressor's end, and twice the compressor's time.
const GRACE: Duration = Duration::from_secs(1);

struct Patience<'a> {
    watch: &'a dyn Watch,
    /// Set when the compressor ends.
    deadline: OnceLock<Instant>,
}

impl Watch for Patience<'_> {
    fn progress(&self, stage: Stage, share: Option<f64>) {
        if self.deadline.get().is_some() {
            self.watch.progress(stage, share);
        }
    }

    fn cancelled(&self) -> bool {
        self.watch.cancelled() || self.deadline.get().is_some_and(|deadline| *deadline <= Instant::now())
    }
}

pub struct Both {
    pub compressed: Attempt<Blob>,
    /// Only if it succeeded.
    pub decoded: Option<Attempt<()>>,
}

/// The caller holds two slots.
pub fn run_both(compression: Compression, decompressor: &Decoder, corpus: &Corpus) -> Both {
    let limits = compression.limits;
    let patience = &Patience { watch: compression.watch, deadline: OnceLock::new() };
    let (reader, mut writer) = match std::io::pipe().or_host("make a pipe") {
        Ok(pipe) => pipe,
        Err(error) => return Both { compressed: Attempt::failed(error.into()), decoded: None },
    };
    let (sender, pieces) = mpsc::channel::<Vec<u8>>();

    std::thread::scope(|scope| {
        // A thread of its own, so that a slow decompressor never holds up the compressor.
        scope.spawn(move || pieces.iter().try_for_each(|piece| writer.write_all(&piece)));
        let decoding = scope.spawn(move || {
            Decompression { decompressor, corpus, limits, watch: patience }.run_unofficially(reader.as_fd())
        });
        let started = Instant::now();
        let compressed = compression.run_unofficially(&mut |piece| drop(sender.send(piece.to_vec())));
        drop(sender);
        let allowed = if compressed.result.is_ok() { GRACE + 2 * started.elapsed() } else { Duration::ZERO };
        patience.deadline.get_or_init(|| Instant::now() + allowed);
        let decoded = decoding.join().ok().filter(|attempt| attempt.result.is_ok());
        Both { compressed, decoded }
    })
}
