//! A round trip in about one side's time: the decompressor reads the archive from a pipe as it is written.
//!
//! An official decompressor gets a regular file, and may seek in it. So a failure here proves nothing until
//! it has been seen again that way.

use std::io::Write;
use std::os::fd::AsFd;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use arh_contract::{Failure, OrHost, Side, Stage, Watch};
use arh_grader::{Corpus, Decompression};
use arh_harness::Programs;
use arh_sandbox::{Attempt, Executable};

use super::Run;
use crate::Challenge;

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

pub(super) fn round_trip(
    challenge: &Challenge,
    programs: &Programs,
    corpus: &Corpus,
    watch: &dyn Watch,
) -> Result<Run, Failure> {
    let decompressor = match Executable::check(programs.decompress.clone(), Side::Decompress) {
        Ok(decompressor) => decompressor,
        Err(failure) => return Ok(Run { compress: Attempt::failed(failure), decompress: None }),
    };
    let (decompressor, limits) = (&decompressor, &challenge.config.limits);
    let patience = &Patience { watch, deadline: OnceLock::new() };
    let has_two_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let (reader, mut writer) = std::io::pipe().or_host("make a pipe")?;
    let (sender, pieces) = mpsc::channel::<Vec<u8>>();

    let (compress, overlapped) = std::thread::scope(|scope| {
        // A thread of its own, so that a slow decompressor never holds up the compressor.
        scope.spawn(move || pieces.iter().try_for_each(|piece| writer.write_all(&piece)));
        let overlapped = scope.spawn(move || {
            has_two_cores.then(|| {
                Decompression { decompressor, corpus, limits, watch: patience }
                    .run_unofficially(reader.as_fd())
            })
        });
        let started = Instant::now();
        let compress = challenge
            .compress_prefix(programs, corpus, watch, &mut |piece| drop(sender.send(piece.to_vec())));
        drop(sender);
        let allowed = if compress.result.is_ok() { GRACE + 2 * started.elapsed() } else { Duration::ZERO };
        patience.deadline.get_or_init(|| Instant::now() + allowed);
        (compress, overlapped.join().ok().flatten())
    });

    let decompress = match (&compress.result, overlapped.filter(|attempt| attempt.result.is_ok())) {
        (Err(_), _) => None,
        (Ok(_), Some(decoded)) => Some(decoded),
        (Ok(archive), None) => {
            let archive = archive.open().or_host("open the archive")?;
            Some(Decompression { decompressor, corpus, limits, watch }.run_unofficially(archive.as_fd()))
        }
    };
    Ok(Run { compress, decompress })
}
