//! The `arh` command.

mod args;
mod context;
mod docker;
mod exit;
mod intake;
mod own_data;
mod program;
mod start;
mod template;
mod ui;
mod units;
mod verbs;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Arguments;
use crate::context::Context;

fn main() -> ExitCode {
    // Verbs that run no program work regardless, and a launch reports the error.
    let _ = arh_sandbox::prepare_process();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            ui::Ui::new(true).answer(&serde_json::json!({"error": error.to_string()}), |_| String::new());
        }
        error.exit()
    });
    let context = Context::new(arguments.folder, arguments.json, arguments.show_private);
    let status = verbs::dispatch(arguments.verb, &context).unwrap_or_else(|stop| {
        context.ui.complain(&stop.message);
        stop.status
    });
    ExitCode::from(status as u8)
}
