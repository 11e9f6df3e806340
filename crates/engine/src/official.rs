//! The official score: of sources, of a running worker, or of anyone's two files.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use arh_contract::config::max_archive_bytes;
use arh_contract::wire::Packed;
use arh_contract::{Failure, HostError, OrHost, RunResult, Side, Tree, Usage, Watch};
use arh_grader::{Corpus, Scorecard, Verified, WorkerClient, admit_decompressor};
use arh_harness::{Compression, Programs, Variant};
use arh_sandbox::{Blob, Executable};

use crate::{Challenge, Data};

pub struct Scored {
    pub result: RunResult,
    /// The two files, if they were verified.
    pub files: Option<Packed<Blob>>,
}

impl Challenge {
    /// `tree` is a result so that sources refused on sight still end in a result.json.
    pub fn score(&self, tree: Result<&Tree, Failure>, data: &Data, watch: &dyn Watch) -> Scored {
        self.on_card(data, watch, |card, corpus| {
            let tree = tree?;
            let programs = card.timed("build", || self.build(tree, &Variant::default(), watch))?;
            let packed = pack(card, &programs, corpus, watch)?;
            Ok((card.verify(corpus, &packed.archive, &packed.decompressor, watch)?, packed))
        })
    }

    pub fn score_worker(&self, worker: &WorkerClient, data: &Data, watch: &dyn Watch) -> Scored {
        let patience = Duration::from_secs(self.config.runner.startup_timeout_s);
        self.on_card(data, watch, |card, corpus| worker.grade(card, corpus, patience, watch))
    }

    pub fn score_files(&self, decompressor: File, archive: File, data: &Data, watch: &dyn Watch) -> Scored {
        self.on_card(data, watch, |card, corpus| {
            // One byte past a cap is enough to refuse a file, however large it is.
            let seal = |file: File, cap: u64| Blob::from_reader(file.take(cap + 1));
            let decompressor =
                seal(decompressor, card.limits().max_decompressor_bytes).or_host("read the decompressor")?;
            let archive = seal(archive, max_archive_bytes(corpus.size())).or_host("read the archive")?;
            let verified = card.verify(corpus, &archive, &decompressor, watch)?;
            Ok((verified, Packed { archive, decompressor, usage: Usage::default() }))
        })
    }

    /// Opens the data, does `run`, and gives the result whichever way that ends.
    pub fn on_card(
        &self,
        data: &Data,
        watch: &dyn Watch,
        run: impl FnOnce(&mut Scorecard, &Corpus) -> Result<(Verified, Packed<Blob>), Failure>,
    ) -> Scored {
        let mut card = Scorecard::new(&self.config);
        // The host first: nothing should be downloaded for a run that cannot happen.
        let corpus =
            arh_sandbox::check_host().and_then(|()| card.timed("corpus", || self.corpus(data, watch)));
        let mut files = None;
        let result = card.finish(corpus.as_ref().map_err(HostError::clone), |card, corpus| {
            let (verified, packed) = run(card, corpus)?;
            files = Some(packed);
            Ok(verified)
        });
        Scored { files: files.filter(|_| result.primary.value.is_some()), result }
    }
}

/// The worker's half of a run.
pub fn pack(
    card: &mut Scorecard,
    programs: &Programs,
    corpus: &Corpus,
    watch: &dyn Watch,
) -> Result<Packed<Blob>, Failure> {
    let limits = &card.limits();
    let compressor = &Executable::check(programs.compress.clone(), Side::Compress)?;
    // Checked again later; this spares a long compression that could not count.
    admit_decompressor(&programs.decompress, limits)?;
    let attempt =
        card.timed("compress", || Compression { compressor, input: corpus.file(), limits, watch }.run());
    card.note_compression(attempt.usage);
    Ok(Packed {
        archive: attempt.result?,
        decompressor: programs.decompress.clone(),
        usage: attempt.usage.unwrap_or_default(),
    })
}
