//! The command line. Each verb's own options are beside its code.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::verbs::{build, init, run, verify};

const EXIT_STATUSES: &str = "\
Exit status: 0 valid or accepted; 1 invalid, or any other verdict; 2 bad usage or configuration;
3 the host's or the owner's fault; 4 still pending.";

/// Builds a compressor, runs it confined, checks the round trip, and keeps only real gains.
#[derive(Parser)]
#[command(name = "arh", version, after_help = EXIT_STATUSES)]
pub struct Arguments {
    /// The challenge's folder [default: this folder, or the nearest parent with an autoresearch.toml]
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Write a challenge with the baseline codec
    Init(init::Options),
    /// Say what this host has and lacks, and how to mend it
    Doctor,
    /// Build `compress` and `decompress` with the fixed flags
    Build(build::Options),
    /// Give the official score
    Run(run::Options),
    /// Check and score anyone's decompressor and archive
    Verify(verify::Options),
}

/// A count of bytes such as `1500000`, `100k` or `2MiB`.
pub fn byte_count(text: &str) -> Result<u64, String> {
    let bytes = parse_size::parse_size(text)
        .map_err(|error| format!("{error}; write a count such as 250000, 100k or 10M"))?;
    if bytes == 0 { Err("must be at least 1".into()) } else { Ok(bytes) }
}
