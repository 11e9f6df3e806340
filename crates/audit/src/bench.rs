//! What all the runs of one audit share: the corpus, the caps, the cores and the memory of earlier runs.

use std::sync::{Condvar, Mutex};

use arh_cache::{Cache, Memo};
use arh_contract::config::Limits;
use arh_contract::{Failure, OrHost, Outcome, Stage, Tree, Watch};
use arh_grader::Corpus;
use arh_harness::{Programs, Variant};
use arh_sandbox::Blob;

use crate::{Audit, Depth};

const PROBE_BYTES: u64 = 100_003;
/// Odd, and past what 16 and 20 bits can count.
pub const SMALL_BYTES: usize = 70_001;
pub const LARGE_BYTES: usize = 1_100_001;
const LEAST_BYTES: usize = 8_193;

pub struct Bench<'a> {
    pub audit: &'a Audit<'a>,
    pub corpus: &'a Corpus,
    /// The start of the corpus, on which a codec's pace is taken.
    pub probe: Corpus,
    pub memo: Memo,
    free_places: Mutex<usize>,
    place_freed: Condvar,
}

impl<'a> Bench<'a> {
    pub fn new(audit: &'a Audit<'a>, corpus: &'a Corpus) -> Result<Self, Failure> {
        Ok(Self {
            audit,
            corpus,
            probe: corpus.prefix(PROBE_BYTES)?,
            memo: Cache::locate()?.memo("audits", 4096),
            free_places: audit.challenge.runs_at_once()?.into(),
            place_freed: Condvar::new(),
        })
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
    pub fn try_build(&self, tree: &Tree, debug: bool) -> Result<Option<Programs>, Failure> {
        match self.audit.challenge.build(tree, &Variant { debug, ..Variant::default() }, self) {
            Err(failure) if failure.outcome() == Outcome::Error => Err(failure),
            built => Ok(built.ok()),
        }
    }

    /// The checks fan out each on its own, so this keeps their runs to what the host can hold.
    pub fn in_turn<T>(&self, run: impl FnOnce() -> T) -> T {
        const UNPOISONED: &str = "nothing panics under this lock";
        let places = || self.free_places.lock().expect(UNPOISONED);
        *self.place_freed.wait_while(places(), |free| *free == 0).expect(UNPOISONED) -= 1;
        let ended = run();
        *places() += 1;
        self.place_freed.notify_one();
        ended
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

pub fn input(bytes: &[u8]) -> Result<Corpus, Failure> {
    Ok(Blob::from_bytes(bytes)
        .and_then(|blob| Corpus::from_blob("input", &blob))
        .or_host("store an input")?)
}
