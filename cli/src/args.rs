//! The command line. Each verb's own options are beside its code.

use std::path::PathBuf;

use arh_api::EntryId;
use clap::{Parser, Subcommand};

use crate::verbs::{
    audit, backup, build, checkout, compare, export, history, init, owner, prune, run, runner, serve,
    standings, submit, token, trial, verify,
};

const EXIT_STATUSES: &str = "\
Exit status: 0 valid or accepted; 1 invalid, or any other verdict; 2 bad usage or configuration;
3 the host's or the owner's fault; 4 still pending.";

/// Builds a compressor, runs it confined, checks the round trip, and keeps only real gains.
#[derive(Parser)]
#[command(name = "arh", version = version(), after_help = EXIT_STATUSES)]
pub struct Arguments {
    /// The challenge's folder [default: this folder, or the nearest parent with an autoresearch.toml]
    #[arg(short = 'C', value_name = "DIR", global = true, env = arh_agents::unattended::CHALLENGE_VARIABLE)]
    pub folder: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// For the owner: use and show the held-out files' figures, and the audit's private sets'
    #[arg(long, global = true)]
    pub show_private: bool,
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Write a challenge with the baseline codec, or fetch ARH_SERVER's
    Init(init::Options),
    /// Say what this host has and lacks, and how to mend it
    Doctor,
    /// Build `compress` and `decompress` with the fixed flags
    Build(build::Options),
    /// Give the official score
    Run(run::Options),
    /// Check and score anyone's decompressor and archive
    Verify(verify::Options),
    /// Take a quick, unofficial look at prefixes of the corpus, beside the incumbent
    Try(trial::Options),
    /// Set an entry beside zstd, xz and the other compressors that are installed
    Compare(compare::Options),
    /// Show where the archive's bytes go: by file, column, JSON key, kind of line or kind of token
    Explain(crate::verbs::explain::Options),
    /// Search the constants that the sources mark with a range, and write the best values back
    Tune(crate::verbs::tune::Options),
    /// Submit the sources or a diff, and wait for the verdict
    Submit(submit::Options),
    /// Wait for an entry's verdict
    Wait(submit::WaitOptions),
    /// Withdraw an entry that is not decided yet
    Cancel { id: EntryId },
    /// Show the incumbent, the size to beat and the queue
    Status,
    /// List entries, newest first
    Log(history::LogOptions),
    /// Show one entry
    Show(history::ShowOptions),
    /// Rank the authors by credit, for each round and in all
    Standings(standings::Options),
    /// Write an entry's sources to a folder, and record it as the folder's parent
    Checkout(checkout::Options),
    /// Merge your changes onto the incumbent
    Rebase(checkout::RebaseOptions),
    /// Give confined coding agents one turn after another, and submit what they leave
    Loop(crate::verbs::agents::LoopOptions),
    /// Serve the agent's verbs as MCP tools on standard input and output
    Mcp,
    /// Approve or reject a held entry, or sign off an accepted one
    Review(owner::ReviewOptions),
    /// Take out what an entry was the first to add, and every entry that keeps it
    Revoke(owner::RevokeOptions),
    /// Undo a revocation
    Reinstate(owner::ReinstateOptions),
    /// Start a new round after a change of rules, keeping the history
    Round(owner::RoundOptions),
    /// Check that a codec holds up beyond the scored file
    Audit(audit::Options),
    /// Write what it takes to use or publish an entry without arh
    Export(export::Options),
    /// Compress files with the incumbent or an export, as one would with zstd, and check every block
    #[command(after_help = arh_pack::command::EXIT_STATUSES)]
    Pack(arh_pack::command::Options),
    /// Decompress what `arh pack` wrote; it needs no challenge
    #[command(after_help = arh_pack::command::EXIT_STATUSES)]
    Unpack(arh_pack::command::Options),
    /// Take jobs from a server's PostgreSQL database
    Runner(runner::Options),
    /// Serve the challenge's API and pages, and run its queue
    Serve(serve::Options),
    /// Create, list or revoke the server's tokens
    Token(token::Options),
    /// Copy the history to a file, also while a server runs
    Backup(backup::Options),
    /// Free the stored files that no result needs
    Prune(prune::Options),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Work through the queue; `submit --no-wait` starts this
    #[command(name = arh_fleet::local::DRAIN_VERB, hide = true)]
    Drain,
    /// Confine an agent, and end all that it starts; `loop` starts this
    #[command(name = arh_agents::unattended::KEEPER_VERB, hide = true)]
    KeepTurn,
}

fn version() -> &'static str {
    let (result, history, zig) =
        (arh_contract::result::SCHEMA, arh_ledger::FORMAT_VERSION, arh_contract::recipe::ZIG_VERSION);
    format!("{} (result schema {result}, history format {history}, zig {zig})", env!("CARGO_PKG_VERSION"))
        .leak()
}
