//! A trainer's input: the challenge's public files, whichever data the programs are then run on.

use std::io::{BufWriter, Read};

use arh_contract::{Config, HostError, OrHost, Watch};
use arh_grader::PinnedCorpus;
use arh_sandbox::{Blob, BlobWriter, reopen};

const PACKING: &str = "put the public files in a tar";

/// Its bytes depend on nothing but the files' paths and contents.
pub fn as_tar(config: &Config, watch: &dyn Watch) -> Result<Blob, HostError> {
    let files = PinnedCorpus(config).open_or_fetch(watch).map_err(|error| {
        let detail = format!("src/train/ always reads the challenge's own public files: {}", error.detail());
        HostError::of_kind(error.kind, detail)
    })?;
    let mut tar = tar::Builder::new(BufWriter::new(BlobWriter::new().or_host(PACKING)?));
    for item in files.items() {
        let content = item.open()?;
        let reader = reopen(content.file()).or_host(PACKING)?.take(item.size());
        tar.append_data(&mut header(item.size()), item.name(), reader).or_host(PACKING)?;
        content.check_unchanged()?;
    }
    let finish = || tar.into_inner()?.into_inner()?.seal();
    finish().or_host(PACKING)
}

fn header(bytes: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Regular);
    header.set_size(bytes);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
