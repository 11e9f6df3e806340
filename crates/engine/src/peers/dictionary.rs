//! zstd's dictionary for a challenge.

use std::fs;
use std::sync::OnceLock;

use arh_contract::{OrHost, Watch};
use arh_grader::Item;

use super::batch::Batch;
use super::catalog::DICTIONARY;
use super::process::{Skip, Trouble, plain_command, run};
use crate::challenge::{Challenge, Data};

/// zstd's own default.
const MAX_BYTES: u64 = 110 << 10;
/// About as much as it trains on. zstd asks for a hundred times the dictionary's size.
const SAMPLE_BYTES: u64 = 100 * MAX_BYTES;
const SAMPLE_FILES: usize = 10_000;

/// Trained when it is first needed.
#[derive(Default)]
pub struct Dictionary(OnceLock<Result<Vec<u8>, Trouble>>);

impl Dictionary {
    pub fn bytes(&self, challenge: &Challenge, watch: &dyn Watch) -> Result<&[u8], Trouble> {
        self.0.get_or_init(|| train(challenge, watch)).as_deref().map_err(Trouble::clone)
    }
}

/// From the public files, and no larger than a decompressor may be.
fn train(challenge: &Challenge, watch: &dyn Watch) -> Result<Vec<u8>, Trouble> {
    let public = challenge.dataset(&Data::Pinned, watch)?;
    let public = public.sample(SAMPLE_BYTES)?;
    let mut sample: Vec<Item> = public.items().iter().filter(|item| item.size() > 0).cloned().collect();
    let step = sample.len().div_ceil(SAMPLE_FILES).max(1);
    sample = sample.into_iter().step_by(step).collect();
    let batch = Batch::new(&sample, None)?;
    let bytes = MAX_BYTES.min(challenge.config.limits.max_decompressor_bytes);
    // Without -B it reads only the start of each file.
    let mut zstd = plain_command(&format!("zstd -q -T1 --train -B32K --maxdict={bytes} -o {DICTIONARY}"));
    match run(zstd.args(batch.names()).current_dir(batch.folder()), batch.folder()) {
        Ok(_) => Ok(fs::read(batch.folder().join(DICTIONARY)).or_host("read zstd's dictionary")?),
        Err(Trouble::Skip(Skip::Failed(_))) => Err(Trouble::Skip(Skip::Failed(
            "zstd could not train one; the public files may be too few".into(),
        ))),
        Err(trouble) => Err(trouble),
    }
}
