//! Keeping pieces of what a slice leaves out of a file, since the file may go away.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::pieces::piece;

const MAX_PIECES: u64 = 256;
const MIN_PIECE_BYTES: u64 = 4 << 10;
const MAX_PIECE_BYTES: u64 = 128 << 10;

/// Writes pieces from all over `file` after its first `slice` bytes, each named by where it was.
///
/// A small rest is kept whole. `folder` is made anew.
pub fn keep_rest(file: &File, slice: u64, folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    let rest = file.metadata()?.len().saturating_sub(slice);
    let count = (rest / MIN_PIECE_BYTES).clamp(1, MAX_PIECES);
    let bytes = rest.div_ceil(count).min(MAX_PIECE_BYTES);
    for index in 0..count {
        // The first starts at the slice's end, and the last ends at the file's.
        let offset = slice + (rest - bytes) * index / (count - 1).max(1);
        fs::write(folder.join(format!("{offset:015}")), piece(file, offset, bytes)?)?;
    }
    Ok(())
}
