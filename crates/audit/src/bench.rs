//! What all the runs of one audit share: the corpus, the caps and the deadline.

use arh_contract::config::Limits;
use arh_contract::{HostError, OrHost, Stage, Tree, Watch, separate};
use arh_engine::Built;
use arh_grader::Corpus;
use arh_harness::Variant;
use arh_sandbox::Blob;

use crate::deadline::Deadline;
use crate::public::PublicData;
use crate::{Audit, Depth};

const PROBE_BYTES: u64 = 100_003;
/// Odd, and past what 16 and 20 bits can count.
pub const SMALL_BYTES: usize = 70_001;
pub const LARGE_BYTES: usize = 1_100_001;
const LEAST_BYTES: usize = 8_193;

pub struct Bench<'a> {
    pub audit: &'a Audit<'a>,
    pub corpus: &'a PublicData,
    /// The start of the corpus's largest file, on which a codec's pace is taken.
    pub probe: Corpus,
    pub deadline: Deadline,
}

impl<'a> Bench<'a> {
    pub fn new(audit: &'a Audit<'a>, corpus: &'a PublicData, deadline: Deadline) -> Result<Self, HostError> {
        Ok(Self { audit, corpus, probe: corpus.start_of_largest(PROBE_BYTES)?, deadline })
    }

    pub fn limits(&self) -> Limits {
        self.audit.challenge.config.limits
    }

    /// The length of most short inputs. At the gate, they should not take much longer than the score did.
    pub fn short_bytes(&self) -> usize {
        match self.audit.depth {
            Depth::Gate => (self.corpus.size() as usize / 16).clamp(LEAST_BYTES, SMALL_BYTES) | 1,
            _ => SMALL_BYTES,
        }
    }

    /// `None` if the sources do not build this way.
    pub fn try_build(&self, tree: &Tree, debug: bool) -> Result<Option<Built>, HostError> {
        let variant = Variant { debug, ..Variant::default() };
        Ok(separate(Built::new(self.audit.challenge, tree, &variant, self))?.ok())
    }
}

/// Many runs go on at once, so no single one's progress means anything.
impl Watch for Bench<'_> {
    fn progress(&self, _: Stage, _: Option<f64>) {
        self.audit.watch.progress(Stage::Audit, None);
    }

    fn cancelled(&self) -> bool {
        self.audit.watch.cancelled()
    }
}

pub fn input(bytes: &[u8]) -> Result<Corpus, HostError> {
    Blob::from_bytes(bytes).and_then(|blob| Corpus::from_blob("input", &blob)).or_host("store an input")
}
