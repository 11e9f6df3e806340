//! What is to be measured, as a value.

use std::fs::File;

use arh_contract::config::Limits;
use arh_contract::{Fault, Tree};
use arh_grader::{Corpus, Dataset, Floors, WorkerClient};

use crate::built::Built;
use crate::challenge::{Challenge, Data};

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub challenge: &'a Challenge,
    pub subject: Subject<'a>,
    pub input: Input<'a>,
    /// The caps on the two programs. A build has the challenge's.
    pub limits: Limits,
    pub floors: Floors,
    pub extent: Extent<'a>,
    pub mode: Mode,
    pub reuse: Reuse,
}

impl<'a> Job<'a> {
    /// A whole round trip under the challenge's caps, measured anew. Other jobs say how they differ from it.
    pub fn official(challenge: &'a Challenge, subject: Subject<'a>, input: Input<'a>) -> Self {
        Self {
            challenge,
            subject,
            input,
            limits: challenge.config.limits,
            floors: Floors::Judged,
            extent: Extent::RoundTrip,
            mode: Mode::Official,
            reuse: Reuse::Never,
        }
    }
}

/// Where the archive and the decompressor come from.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Sources(&'a Tree),
    /// Sources that are known not to build. They still get a result.
    Refused(&'a Fault),
    Built(&'a Built),
    Files {
        decompressor: &'a File,
        archive: &'a File,
        /// For a metric that counts it. It is run, and must make this archive.
        compressor: Option<&'a File>,
    },
    Worker(&'a WorkerClient),
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// The job opens it, and fetches it if need be.
    Named(&'a Data),
    Open(&'a Corpus),
    Set(&'a Dataset),
}

/// How far to go.
#[derive(Clone, Copy, Debug)]
pub enum Extent<'a> {
    RoundTrip,
    /// The decompressor is skipped if any of these applies.
    RoundTripUnless(&'a [Shortcut]),
    CompressOnly,
}

/// Applies to a run that is neither small enough nor fast enough to matter.
#[derive(Clone, Copy, Debug)]
pub struct Shortcut {
    pub score_over: u64,
    pub min_compress_cpu_s: f64,
}

impl Extent<'_> {
    pub(crate) fn skips_decompressor(self, score: u64, compress_cpu_s: f64) -> bool {
        let applies = |shortcut: &Shortcut| {
            score > shortcut.score_over && compress_cpu_s >= shortcut.min_compress_cpu_s
        };
        match self {
            Self::RoundTrip => false,
            Self::RoundTripUnless(shortcuts) => shortcuts.iter().any(applies),
            Self::CompressOnly => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Nothing that the programs say is kept, and no detail quotes the input.
    Official,
    /// For the codec's author: keeps stderr, quotes the input at a mismatch, and may run both sides at once.
    Unofficial,
    /// As unofficial, one side at a time, and keeps the state in which a program crashed.
    Traced,
}

/// Whether the cache of runs may answer. It knows built programs on an open input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Never,
    /// A run with the same number may. A caller that wants several runs of one job numbers them.
    Take(u32),
}
