//! One module a verb. They parse, call the libraries and print; no rule lives here.

pub mod build;
mod doctor;
pub mod init;
pub mod run;
pub mod verify;

use crate::args::Verb;
use crate::context::Context;
use crate::exit::{Exit, Stop};

pub fn dispatch(verb: Verb, context: &Context) -> Result<Exit, Stop> {
    crate::ui::exit_cleanly_on_signals()?;
    match verb {
        Verb::Init(options) => init::run(options, context),
        Verb::Doctor => doctor::run(context),
        Verb::Build(options) => build::run(options, context),
        Verb::Run(options) => run::run(options, context),
        Verb::Verify(options) => verify::run(options, context),
    }
}
