//! Checks a gzip stream with two libraries that share no code, so that it relies on the leniency of neither.
//!
//! Each stops at the first byte that is not the input's, so no stream makes either write more than that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use arh_contract::text::commas;
use arh_contract::{Failure, FaultKind, OrHost, Watch};
use flate2::bufread::GzDecoder;
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

use crate::corpus::Corpus;

const PIECE_BYTES: usize = 64 << 10;
/// The checksum and the length.
const TRAILER_BYTES: u64 = 8;
const READING: &str = "read the archive";

/// Whether `archive`, from its start, is one gzip member that holds `input`, and nothing more.
pub fn check_gzip(archive: &File, input: &Corpus, watch: &dyn Watch) -> Result<(), Failure> {
    let size = archive.metadata().or_host(READING)?.len();
    let mut stream = BufReader::with_capacity(PIECE_BYTES, archive);
    stream.rewind().or_host(READING)?;

    let mut first = GzDecoder::new(&mut stream);
    let header_bytes = first.get_mut().stream_position().or_host(READING)?;
    compare("zlib-rs", first, input, watch)?;
    let end = stream.stream_position().or_host(READING)?;
    if end != size {
        return Err(wrong(format!(
            "compress wrote {} trailing bytes after its gzip stream",
            commas(size - end)
        )));
    }

    stream.seek(SeekFrom::Start(header_bytes)).or_host(READING)?;
    let second =
        Inflater { stream: &mut stream, state: InflateState::new_boxed(DataFormat::Raw), ended: false };
    compare("miniz_oxide", second, input, watch)?;
    if stream.stream_position().or_host(READING)? + TRAILER_BYTES != size {
        return Err(wrong("the two decoders differ on where the gzip stream ends".into()));
    }
    Ok(())
}

fn compare(library: &str, mut decoder: impl Read, input: &Corpus, watch: &dyn Watch) -> Result<(), Failure> {
    use std::os::unix::fs::FileExt;
    let piece_bytes = PIECE_BYTES.min(input.size() as usize + 1);
    let mut decoded = vec![0; piece_bytes];
    let mut expected = vec![0; piece_bytes];
    let mut offset = 0;
    while !watch.cancelled() {
        let count = match decoder.read(&mut decoded) {
            Err(error) if error.raw_os_error().is_some() => Err(error).or_host(READING)?,
            Err(error) => {
                return Err(wrong(format!("{library} cannot read compress's output as gzip: {error}")));
            }
            Ok(0) if offset == input.size() => return Ok(()),
            Ok(0) => {
                return Err(wrong(format!(
                    "the gzip stream ends at offset {offset}, short of the input's end"
                )));
            }
            Ok(count) => count,
        };
        let expected = &mut expected[..count.min((input.size() - offset) as usize)];
        input.file().read_exact_at(expected, offset).or_host("read the corpus")?;
        if decoded[..count] != *expected {
            let right =
                decoded.iter().zip(expected).take_while(|(decoded, expected)| decoded == expected).count();
            let at = offset + right as u64;
            return Err(wrong(format!(
                "{library} decodes a byte that the input does not have at offset {at}"
            )));
        }
        offset += count as u64;
    }
    Err(Failure::cancelled())
}

fn wrong(detail: String) -> Failure {
    Failure::new(FaultKind::Mismatch, detail)
}

/// miniz_oxide's decoder of bare DEFLATE, as a reader.
struct Inflater<R> {
    stream: R,
    state: Box<InflateState>,
    ended: bool,
}

impl<R: BufRead> Read for Inflater<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while !self.ended {
            let step = inflate(&mut self.state, self.stream.fill_buf()?, output, MZFlush::None);
            self.stream.consume(step.bytes_consumed);
            let status = step.status.map_err(|_| io::Error::other("corrupt deflate stream"))?;
            self.ended = status == MZStatus::StreamEnd;
            if step.bytes_written > 0 {
                return Ok(step.bytes_written);
            }
        }
        Ok(0)
    }
}
