//! Runs the decompressor and compares its output with the corpus as it comes.

use std::io;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;

use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, OrHost, Side, Stage, Usage, Watch};
use arh_sandbox::{Attempt, Blob, Executable, Program, Report, Sink};

use crate::corpus::Corpus;
use crate::gzip::check_gzip;

/// How much of the text around a mismatch an unofficial run shows.
const CONTEXT_BYTES: usize = 40;

/// What turns an archive back.
pub enum Decoder {
    Program(Executable),
    /// The grader's own libraries. They need the archive as a file, and use none of the codec's time.
    Gzip,
}

impl Decoder {
    /// As [`Executable::traced_if`]. The grader's own libraries are never traced.
    pub fn traced_if(&self, is_traced: bool) -> Self {
        match self {
            Self::Program(program) => Self::Program(program.traced_if(is_traced)),
            Self::Gzip => Self::Gzip,
        }
    }
}

pub struct Decompression<'a> {
    pub decompressor: &'a Decoder,
    pub corpus: &'a Corpus,
    pub limits: &'a Limits,
    pub watch: &'a dyn Watch,
}

impl Decompression<'_> {
    pub fn run(self, archive: &Blob) -> Attempt<()> {
        match archive.open().or_host("open the archive") {
            Ok(archive) => self.attempt(archive.as_fd(), false),
            Err(failure) => Attempt::failed(failure.into()),
        }
    }

    /// Takes any descriptor, keeps stderr, and quotes the corpus around a mismatch. Never for a score.
    pub fn run_unofficially(self, archive: BorrowedFd) -> Attempt<()> {
        self.attempt(archive, true)
    }

    fn attempt(self, input: BorrowedFd, unofficial: bool) -> Attempt<()> {
        let Decoder::Program(executable) = self.decompressor else { return self.check_gzip(input) };
        let sink = Comparison {
            corpus: self.corpus,
            watch: self.watch,
            matched: 0,
            expected: Vec::new(),
            wrong: None,
        };
        self.watch.progress(Stage::Decompress, None);
        let program = Program { executable, input, limits: self.limits, keep_stderr: unofficial };
        program.attempt(sink, |sink, report| sink.verdict(report, unofficial))
    }

    fn check_gzip(self, archive: BorrowedFd) -> Attempt<()> {
        let result = match archive.try_clone_to_owned().or_host("open the archive") {
            Ok(archive) => check_gzip(&archive.into(), self.corpus, self.watch),
            Err(error) => Err(error.into()),
        };
        Attempt { usage: Some(Usage::default()), ..Attempt::of(result) }
    }
}

struct Comparison<'a> {
    corpus: &'a Corpus,
    watch: &'a dyn Watch,
    matched: u64,
    expected: Vec<u8>,
    /// What was written from the first wrong byte on.
    wrong: Option<Vec<u8>>,
}

impl Sink for Comparison<'_> {
    fn take(&mut self, bytes: &[u8]) -> io::Result<ControlFlow<()>> {
        let wanted = (self.corpus.size() - self.matched).min(bytes.len() as u64) as usize;
        self.expected.resize(wanted.max(self.expected.len()), 0);
        let expected = &mut self.expected[..wanted];
        self.corpus.file().read_exact_at(expected, self.matched)?;
        if bytes == expected {
            self.matched += wanted as u64;
            return Ok(ControlFlow::Continue(()));
        }
        let right = bytes.iter().zip(expected).take_while(|(written, expected)| written == expected).count();
        self.matched += right as u64;
        self.wrong = Some(bytes[right..].iter().take(CONTEXT_BYTES).copied().collect());
        Ok(ControlFlow::Break(()))
    }

    fn tick(&mut self, _input_position: u64) -> ControlFlow<()> {
        self.watch.progress(
            Stage::Decompress,
            (self.matched > 0).then(|| self.matched as f64 / self.corpus.size() as f64),
        );
        if self.watch.cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Comparison<'_> {
    fn verdict(&self, report: &Report, quote: bool) -> Result<(), Failure> {
        if let Some(failure) = report.failure(Side::Decompress) {
            return Err(failure);
        }
        let offset = self.matched;
        let size = self.corpus.size();
        let what = match &self.wrong {
            None if offset == size => return Ok(()),
            None => format!(
                "decompress exited with status 0 at offset {offset}, short of the corpus's {} bytes",
                commas(size)
            ),
            Some(_) if offset == size => {
                format!("decompress wrote an extra byte at offset {offset}, past the corpus's end")
            }
            Some(_) => format!("decompress wrote a wrong byte at offset {offset}"),
        };
        let context = if quote { self.context().or_host("read the corpus")? } else { String::new() };
        Err(Failure::new(FaultKind::Mismatch, format!("{what}{}{context}", report.denial_note())))
    }

    fn context(&self) -> io::Result<String> {
        let start = self.matched.saturating_sub(CONTEXT_BYTES as u64);
        let mut around =
            vec![0; ((self.matched + CONTEXT_BYTES as u64).min(self.corpus.size()) - start) as usize];
        self.corpus.file().read_exact_at(&mut around, start)?;
        let (before, expected) = around.split_at((self.matched - start) as usize);
        let written = self.wrong.as_deref().unwrap_or_default();
        let [before, expected, written] = [before, expected, written].map(<[u8]>::escape_ascii);
        Ok(format!("\n  after     \"{before}\"\n  expected  \"{expected}\"\n  written   \"{written}\""))
    }
}
