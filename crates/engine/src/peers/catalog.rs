//! Which compressors there are, and how each is called.

use std::str::FromStr;

use arh_contract::config::Format;
use arh_grader::{Dataset, Item};

/// In the folder that a peer runs in.
pub const DICTIONARY: &str = "dictionary";

/// A compressor with its settings.
#[derive(Clone, Debug)]
pub struct Peer {
    pub name: String,
    pub(super) call: Call,
    /// Well under 1 MB/s.
    pub(super) is_slow: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Call {
    /// Takes many files in one launch, as gzip does, and `-c`, `-d` and `-t`. Each command is plain words.
    Files { encoder: String, decoder: String, suffix: &'static str },
    /// A shell command from standard input to standard output, which `-d` turns round.
    Filter(String),
}

impl Peer {
    pub(super) fn is_built_in(&self) -> bool {
        matches!(self.call, Call::Files { .. })
    }

    pub(super) fn has_dictionary(&self) -> bool {
        matches!(&self.call, Call::Files { encoder, .. } if encoder.ends_with(DICTIONARY))
    }
}

/// `NAME=COMMAND`
impl FromStr for Peer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=').map(|(name, command)| (name.trim(), command.trim())) {
            Some((name, command))
                if !name.is_empty() && !name.contains(char::is_control) && !command.is_empty() =>
            {
                Ok(Self { name: name.into(), call: Call::Filter(command.into()), is_slow: false })
            }
            _ => Err("write NAME=COMMAND, such as 'bzip2=bzip2 -9'"),
        }
    }
}

/// The slowest first, so that the cores finish together. None stores a name, or a checksum that it can leave out.
pub fn built_in(files: &Dataset, format: Format) -> Vec<Peer> {
    let peer = |name: &str, encoder: &str, decoder: &str, suffix| Peer {
        name: name.into(),
        call: Call::Files { encoder: encoder.into(), decoder: decoder.into(), suffix },
        is_slow: false,
    };
    let zstd = |name, options: &str, shared: &str| {
        let encoder = format!("zstd -q --single-thread --no-check {options} {shared}");
        peer(name, encoder.trim_end(), &format!("zstd -q {shared}"), "zst")
    };
    // A window past the largest file gains nothing, and is cleared for every file.
    let largest = files.items().iter().map(Item::size).max().unwrap_or_default();
    let xz = format!("xz -T1 --check=none --lzma2=preset=9e,dict={}", largest.clamp(4096, 64 << 20));
    let bzip3 = format!("bzip3 -B -e -b {}", largest.div_ceil(1 << 20).clamp(1, 256));
    let zopfli = Peer { is_slow: true, ..peer("zopfli", "zopfli", "gzip", "gz") };
    let libdeflate = |level| {
        peer(&format!("libdeflate -{level}"), &format!("libdeflate-gzip -{level}"), "libdeflate-gzip", "gz")
    };
    let gzip = |level| peer(&format!("gzip -{level}"), &format!("gzip -{level} -n"), "gzip", "gz");
    if format == Format::Gzip {
        return vec![zopfli, libdeflate(12), gzip(9), libdeflate(9), gzip(6), libdeflate(6), libdeflate(1)];
    }
    vec![
        zopfli,
        Peer { is_slow: true, ..peer("brotli -11", "brotli -q 11", "brotli", "br") },
        zstd("zstd -19 with a dictionary", "-19", &format!("-D {DICTIONARY}")),
        peer("xz -9e", &xz, "xz -T1", "xz"),
        zstd("zstd -19", "-19", ""),
        libdeflate(12),
        peer("bzip3", &bzip3, "bzip3 -B", "bz3"),
        gzip(9),
        zstd("zstd -3", "-3", ""),
    ]
}
