//! What a codec's score comes to once its files are packed.

use std::io::{self, Read, Seek};

use serde::Serialize;

use crate::codec::Codec;
use crate::writer::{WriteOptions, Writer};

/// Sizes of whole archives.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// Of the files, each packed on its own with the decompressor embedded where that pays.
    pub packed_bytes: u64,
    /// Likewise with `--thin`. Where embedding paid, it is derived, and may be a few bytes a file too high.
    pub thin_bytes: u64,
    /// About the size from which such a file pays for the decompressor; `None` if DEFLATE does as well.
    pub embedding_pays_from_bytes: Option<u64>,
}

/// Packs each of `files`.
pub fn estimate<F: Read + Seek>(
    codec: &Codec,
    files: impl IntoIterator<Item = io::Result<F>>,
) -> io::Result<Estimate> {
    let cost = codec.deflated_decompressor()?.len() as u64;
    let mut content_bytes = 0;
    let mut deflate_bytes = 0;
    let mut packed_bytes = 0;
    let mut thin_bytes = 0;
    for file in files {
        let mut file = file?;
        let mut pack = |codec, thin| {
            file.rewind()?;
            let mut writer =
                Writer::new(io::sink(), codec, WriteOptions { thin, ..WriteOptions::default() })?;
            while writer.fill_from(&mut file)? > 0 {}
            writer.finish()
        };
        let embedded = pack(Some(codec), false)?;
        content_bytes += embedded.content_bytes;
        packed_bytes += embedded.packed_bytes;
        deflate_bytes += pack(None, false)?.packed_bytes;
        thin_bytes += match embedded.codec_blocks {
            0 => pack(Some(codec), true)?.packed_bytes,
            _ => embedded.packed_bytes - cost,
        };
    }
    let saved = deflate_bytes.saturating_sub(thin_bytes);
    let pays_from = (u128::from(cost) * u128::from(content_bytes)).checked_div(saved.into());
    Ok(Estimate { packed_bytes, thin_bytes, embedding_pays_from_bytes: pays_from.map(|bytes| bytes as u64) })
}
