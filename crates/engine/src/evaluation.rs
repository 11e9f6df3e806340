//! What a job found.

use std::time::Duration;

use arh_contract::items::ItemFigures;
use arh_contract::result::Secondary;
use arh_contract::wire::Packed;
use arh_contract::{Fault, RunResult};
use arh_sandbox::{Blob, CrashState};
use serde::{Deserialize, Serialize};

pub struct Evaluation {
    pub conclusion: Conclusion,
    pub figures: Secondary,
    /// One for each item, even of one file. Empty if the compressor failed.
    pub items: Vec<ItemFigures>,
    /// Known once the decompressor has run.
    pub archive_sha256: Option<String>,
    /// result.json. There is none if the decompressor was skipped, or if the cache answered.
    pub result: Option<RunResult>,
    /// The archive and the decompressor, if this run verified them.
    pub files: Option<Packed<Blob>>,
    pub stderr: Stderr,
    /// Of the program that failed, if the job was traced.
    pub crash: Option<CrashState>,
    /// How long the programs worked or slept. Waiting for a slot or a core is the host's time, not theirs.
    pub own_time: Duration,
}

/// A score is the metric's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Conclusion {
    /// The round trip held.
    Verified {
        score: u64,
    },
    /// The job skipped the decompressor, so this score can never count.
    Unverified {
        score: u64,
    },
    Invalid(Fault),
}

/// Empty unless the job was unofficial.
#[derive(Clone, Debug, Default)]
pub struct Stderr {
    pub compress: Vec<u8>,
    pub decompress: Vec<u8>,
}

/// An official run, however it ended: the result may be a host's error.
pub struct Scored {
    pub result: RunResult,
    /// The two files, if they were verified.
    pub files: Option<Packed<Blob>>,
}

impl Evaluation {
    pub fn is_verified(&self) -> bool {
        matches!(self.conclusion, Conclusion::Verified { .. })
    }

    /// Verified or not.
    pub fn score(&self) -> Option<u64> {
        match self.conclusion {
            Conclusion::Verified { score } | Conclusion::Unverified { score } => Some(score),
            Conclusion::Invalid(_) => None,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        match &self.conclusion {
            Conclusion::Invalid(fault) => Some(fault),
            _ => None,
        }
    }
}
