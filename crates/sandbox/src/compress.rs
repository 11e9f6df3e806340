//! Runs the compressor on an input, and seals what it wrote.

use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::os::fd::AsFd;

use arh_contract::config::{Limits, max_archive_bytes};
use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, OrHost, Side, Stage, Watch};

use crate::{Attempt, Blob, BlobWriter, Ending, Executable, Program, Sink, reopen};

pub struct Compression<'a> {
    pub compressor: &'a Executable,
    pub input: &'a File,
    pub limits: &'a Limits,
    pub watch: &'a dyn Watch,
}

impl Compression<'_> {
    pub fn run(self) -> Attempt<Blob> {
        self.attempt(false, &mut |_| {})
    }

    /// Keeps stderr, and shows `peek` the archive as it is written. Never for a score.
    pub fn run_unofficially(self, peek: &mut dyn FnMut(&[u8])) -> Attempt<Blob> {
        self.attempt(true, peek)
    }

    fn attempt(self, keep_stderr: bool, peek: &mut dyn FnMut(&[u8])) -> Attempt<Blob> {
        let prepare = || -> io::Result<_> {
            Ok((reopen(self.input)?, self.input.metadata()?.len(), BlobWriter::new()?))
        };
        let (input, input_bytes, archive) = match prepare().or_host("prepare the compressor's files") {
            Ok(prepared) => prepared,
            Err(failure) => return Attempt::failed(failure.into()),
        };
        let cap = max_archive_bytes(input_bytes);
        let sink = Archive { archive, room: cap, input_bytes, peek, watch: self.watch };
        self.watch.progress(Stage::Compress, None);
        let program =
            Program { executable: self.compressor, input: input.as_fd(), limits: self.limits, keep_stderr };
        program.attempt(sink, |sink, report| match report.failure(Side::Compress) {
            Some(failure) => Err(failure),
            None if report.ending == Ending::Stopped => Err(Failure::new(
                FaultKind::ArchiveTooLarge,
                format!("compress wrote over {} bytes, which is twice its input plus 1 MiB", commas(cap)),
            )),
            None => Ok(sink.archive.seal().or_host("seal the archive")?),
        })
    }
}

struct Archive<'a> {
    archive: BlobWriter,
    room: u64,
    input_bytes: u64,
    peek: &'a mut dyn FnMut(&[u8]),
    watch: &'a dyn Watch,
}

impl Sink for Archive<'_> {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        let Some(room) = self.room.checked_sub(bytes.len() as u64) else { return Ok(ControlFlow::Break(())) };
        self.room = room;
        (self.peek)(bytes);
        self.archive.write_all(bytes).map(ControlFlow::Continue)
    }

    fn tick(&mut self, input_position: u64) -> ControlFlow<()> {
        // A compressor that maps its input, or reads it all at once, gives no sign of how far it is.
        let midway = (1..self.input_bytes).contains(&input_position);
        self.watch.progress(Stage::Compress, midway.then(|| input_position as f64 / self.input_bytes as f64));
        if self.watch.cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
