//! A challenge to try codecs in, whose public files are a few that the sample does not have.
//!
//! A trainer would take long on all the public files, and would look too good on files that it has seen.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;

use arh_contract::config::{CorpusPin, Limits};
use arh_contract::speed::Floor;
use arh_contract::{Config, HostError, OrHost};
use arh_engine::Challenge;
use arh_grader::{Dataset, Item};

const TRAINING_BYTES: u64 = 500_000;

/// Its files go in `folder`. It has no floors, so that its builds serve again when the user tries another.
pub fn stand_in(
    real: &Challenge,
    public: &Dataset,
    sample: &Dataset,
    folder: &Path,
) -> Result<Challenge, HostError> {
    let path = folder.join("training");
    copy_training_files(public, sample, &path)?;
    let files = Dataset::open(&path)?;
    let corpus = CorpusPin {
        name: files.name().into(),
        url: None,
        path: Some(path),
        bytes: files.size(),
        sha256: files.sha256().into(),
    };
    let limits = Limits {
        min_compress_mb_s: Floor::default(),
        min_decompress_mb_s: Floor::default(),
        ..real.config.limits
    };
    Ok(Challenge { root: real.root.clone(), config: Config { corpus, limits, ..real.config.clone() } })
}

fn copy_training_files(public: &Dataset, sample: &Dataset, path: &Path) -> Result<(), HostError> {
    if let Some(file) = public.single_file()? {
        // One file's sample is its start.
        let mut end = vec![0; TRAINING_BYTES.min(file.size()) as usize];
        let offset = file.size() - end.len() as u64;
        file.file().read_exact_at(&mut end, offset).or_host("read the corpus")?;
        return fs::write(path, end).or_host(format_args!("write {}", path.display()));
    }
    let sampled: HashSet<&Path> = sample.items().iter().map(Item::name).collect();
    let others = public.items().iter().filter(|item| !sampled.contains(item.name()));
    let others = Dataset::of_items(public.name(), others.cloned().collect());
    let source = if others.size() > 0 { &others } else { public };
    source.sample(TRAINING_BYTES)?.copy_to(path)
}
