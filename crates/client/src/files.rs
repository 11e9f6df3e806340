//! An entry's kept files, held in memory.

use arh_api::{Client, EntryId, KeptFile, Result};
use arh_contract::OrHost;
use arh_sandbox::{Blob, BlobWriter};

pub fn kept_file(client: &dyn Client, id: EntryId, file: KeptFile) -> Result<Blob> {
    let mut writer = BlobWriter::new().or_host("hold a file")?;
    client.copy_kept_file(id, file, &mut writer)?;
    Ok(writer.seal().or_host("hold a file")?)
}
