//! The `arh` command.

mod args;
mod context;
mod docker;
mod exit;
mod template;
mod ui;
mod verbs;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Arguments;
use crate::context::Context;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let context = Context::new(arguments.folder, arguments.json);
    let status = verbs::dispatch(arguments.verb, &context).unwrap_or_else(|stop| {
        context.ui.complain(&stop.message);
        stop.status
    });
    ExitCode::from(status as u8)
}
