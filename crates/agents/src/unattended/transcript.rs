//! Keeps what agents print, within bounds.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use arh_contract::text::commas;

use super::output::Output;

/// A longer transcript keeps this much of its start, and as much of its end.
const HALF_BYTES: usize = 4_000_000;
/// Of all transcripts together.
const MAX_TOTAL_BYTES: u64 = 500_000_000;
pub const EXTENSION: &str = "log";

/// Reads `printed` to its end. A full disk cuts the transcript short, and does not stop the agent.
pub fn record(mut printed: impl Read, mut file: File) -> Output {
    let mut output = Output::default();
    let mut end = VecDeque::new();
    let mut room = HALF_BYTES;
    let mut left_out = 0;
    let mut buffer = vec![0; 1 << 16];
    loop {
        let bytes = match printed.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => break,
            Ok(count) => &buffer[..count],
        };
        output.read(bytes);
        let (start, rest) = bytes.split_at(room.min(bytes.len()));
        let _ = file.write_all(start);
        room -= start.len();
        end.extend(rest);
        left_out += end.drain(..end.len().saturating_sub(HALF_BYTES)).len();
    }
    if left_out > 0 {
        let _ = write!(file, "\n[arh left out {} bytes here]\n", commas(left_out));
    }
    let _ = file.write_all(end.make_contiguous());
    output.end_line();
    output
}

/// Their names begin with their times.
pub fn remove_oldest(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let mut transcripts: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end == EXTENSION)).collect();
    transcripts.sort();
    let mut total = 0;
    for path in transcripts.iter().rev() {
        total += path.metadata().map_or(0, |file| file.len());
        if total > MAX_TOTAL_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}
