//! An export's `compress` and `decompress`.

use std::fs::File;
use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::bundle::Bundle;
use crate::command::{self, Options, Status};
use crate::export::Export;

/// Packs and unpacks files with an exported codec, and checks every block.
#[derive(Parser)]
#[command(name = "arh-pack", version, after_help = command::EXIT_STATUSES)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Print one JSON document on stdout
    #[arg(long)]
    json: bool,
}

/// Runs the command line, with the codec that is appended to the running program.
pub fn main() -> ExitCode {
    // A launch reports the error, and DEFLATE works regardless.
    let _ = arh_sandbox::prepare_process();
    let arguments = Arguments::parse();
    let status = run(&arguments).unwrap_or_else(|error| command::give_up(&error, arguments.json));
    ExitCode::from(status as u8)
}

fn run(arguments: &Arguments) -> io::Result<Status> {
    let unreadable = |error| io::Error::other(format!("cannot read itself; is /proc mounted? ({error})"));
    let program = File::open("/proc/self/exe").map_err(unreadable)?;
    let Bundle { codec, direction } = Bundle::read(&program)?;
    let export = Export { codec, folder: std::env::current_exe()?.with_file_name("") };
    Ok(command::run(&arguments.options, direction, arguments.json, &export))
}
