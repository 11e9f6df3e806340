//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::value_parser;

use crate::caps::Resources;
use crate::record::{MAX_CONTENT_BYTES, MAX_MEMORY_MIB};

#[derive(clap::Args)]
pub struct Options {
    /// FILE becomes FILE.arh, and back. With none, or -, standard input goes to standard output
    #[arg(value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    /// Unpack
    #[arg(short, long, alias = "uncompress")]
    pub(super) decompress: bool,
    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "output")]
    pub(super) stdout: bool,
    /// Write to this file
    #[arg(short, long, value_name = "FILE", conflicts_with = "recursive")]
    pub(super) output: Option<PathBuf>,
    /// Overwrite files, pack a FILE.arh again, and use a terminal for an archive
    #[arg(short, long)]
    pub(super) force: bool,
    /// Decode and check archives, and write nothing
    #[arg(short, long, conflicts_with_all = ["output", "rm", "list"])]
    pub(super) test: bool,
    /// Say what archives hold
    #[arg(short, long, conflicts_with_all = ["output", "rm", "salvage"])]
    pub(super) list: bool,
    /// Take the files in folders
    #[arg(short, long)]
    pub(super) recursive: bool,
    /// Remove each source once its result is on disk
    #[arg(long, conflicts_with_all = ["stdout", "salvage", "keep"])]
    pub(super) rm: bool,
    /// Keep the sources, as is the default
    #[arg(short, long)]
    keep: bool,
    /// Print only errors
    #[arg(short, long)]
    pub(super) quiet: bool,
    /// Print a summary for standard output too
    #[arg(short, long, conflicts_with = "quiet")]
    pub(super) verbose: bool,
    /// Blocks at once; 0 is as many as the cores and the memory hold
    #[arg(short = 'T', long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(..=1024))]
    threads: u16,
    /// Use this export's codec and decompressors
    #[arg(long, value_name = "EXPORT")]
    pub(super) codec: Option<PathBuf>,
    /// Put the decompressor in the archive, even if it holds a trained model
    #[arg(long)]
    pub(super) embed: bool,
    /// Name the decompressor by its hash; unpacking then needs the challenge or an export
    #[arg(long, conflicts_with = "embed")]
    pub(super) thin: bool,
    /// Go on after damage, and keep the blocks that are sound
    #[arg(long)]
    pub(super) salvage: bool,
    /// The most input in a block, such as 64MiB [default: by the scored files]
    #[arg(long, value_name = "BYTES", value_parser = block_bytes)]
    pub(super) block_size: Option<u64>,
    /// The cap on a program's CPU seconds for one block
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    cpu_s: Option<u64>,
    /// The cap on a program's address space
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_MEMORY_MIB))]
    memory_mib: Option<u64>,
}

impl Options {
    pub(super) fn resources(&self) -> Resources {
        Resources {
            threads: NonZeroUsize::new(self.threads.into()),
            cpu_s: self.cpu_s,
            memory_mib: self.memory_mib,
        }
    }
}

fn block_bytes(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::parse_size(text).ok().filter(|bytes| (1..=MAX_CONTENT_BYTES).contains(bytes));
    bytes.ok_or("write a size of at most 256MiB, such as 500k or 64MiB")
}
