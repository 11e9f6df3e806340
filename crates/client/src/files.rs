//! An entry's kept files, held in memory.

use arh_api::{Client, EntryId, KeptFile, Result};
use arh_contract::OrHost;
use arh_sandbox::{Blob, BlobWriter};

pub fn kept_file(client: &dyn Client, id: EntryId, file: KeptFile) -> Result<Blob> {
    hold(|writer| client.copy_kept_file(id, file, writer))
}

/// One of [`Client::decompressors`].
pub fn kept_decompressor(client: &dyn Client, sha256: &str) -> Result<Blob> {
    hold(|writer| client.copy_decompressor(sha256, writer))
}

fn hold(copy: impl FnOnce(&mut BlobWriter) -> Result<()>) -> Result<Blob> {
    let mut writer = BlobWriter::new().or_host("hold a file")?;
    copy(&mut writer)?;
    Ok(writer.seal().or_host("hold a file")?)
}
