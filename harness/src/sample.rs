//! The built-in sample: real text that comes with the toolchain.

use std::path::PathBuf;
use std::{fs, io};

use arh_contract::{HostError, HostErrorKind, OrHost};
use arh_sandbox::Blob;

use crate::Toolchain;

const SAMPLE_BYTES: usize = 1_500_000;
const SAMPLE_SHA256: &str = "ecdf989a20887d8824fedb19d6a820f0eb4a29f10e04ab4655f7435ab6565fa5";

/// The start of the toolchain's `lib/std/*.zig`, joined in the order of their names' bytes.
pub fn sample(toolchain: &Toolchain) -> Result<Blob, HostError> {
    let read = || -> io::Result<_> {
        let entries = fs::read_dir(toolchain.folder().join("lib/std"))?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "zig"));
        paths.sort();
        let mut text = Vec::new();
        for path in paths {
            if text.len() < SAMPLE_BYTES {
                text.extend(fs::read(path)?);
            }
        }
        text.truncate(SAMPLE_BYTES);
        let blob = Blob::from_bytes(&text)?;
        Ok((blob.sha256()?, blob))
    };
    let (sha256, blob) = read().or_host("read the sample from the toolchain")?;
    if sha256 != SAMPLE_SHA256 {
        let detail = format!(
            "the sample is not the pinned one: the files in {} were changed; `arh doctor` says how to mend that",
            toolchain.folder().display()
        );
        return Err(HostError::of_kind(HostErrorKind::InvalidSet, detail));
    }
    Ok(blob)
}
