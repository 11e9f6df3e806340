//! One module a verb. They parse, call the libraries and print; no rule lives here.

pub mod agents;
pub mod audit;
pub mod backup;
pub mod build;
pub mod checkout;
pub mod compare;
mod doctor;
pub mod explain;
pub mod export;
pub mod history;
pub mod init;
pub mod owner;
mod pack;
pub mod prune;
pub mod run;
pub mod runner;
pub mod serve;
pub mod standings;
pub mod submit;
pub mod token;
pub mod trial;
pub mod tune;
pub mod verify;

use arh_pack::Direction;

use crate::args::Verb;
use crate::context::Context;
use crate::exit::{Exit, Stop};

pub fn dispatch(verb: Verb, context: &Context) -> Result<Exit, Stop> {
    if !matches!(verb, Verb::Runner(_) | Verb::Serve(_)) {
        crate::ui::exit_cleanly_on_signals()?;
    }
    if context.show_private && matches!(verb, Verb::Loop(_) | Verb::Mcp) {
        return Err(Stop::usage(
            "--show-private would show an agent the held-out figures; use it with `arh log`",
        ));
    }
    match verb {
        Verb::Init(options) => init::run(options, context),
        Verb::Doctor => doctor::run(context),
        Verb::Build(options) => build::run(options, context),
        Verb::Run(options) => run::run(options, context),
        Verb::Verify(options) => verify::run(options, context),
        Verb::Try(options) => trial::run(options, context),
        Verb::Compare(options) => compare::run(options, context),
        Verb::Explain(options) => explain::run(options, context),
        Verb::Tune(options) => tune::run(options, context),
        Verb::Submit(options) => submit::run(options, context),
        Verb::Wait(options) => submit::wait(options, context),
        Verb::Cancel { id } => submit::cancel(id, context),
        Verb::Status => history::status(context),
        Verb::Log(options) => history::log(options, context),
        Verb::Show(options) => history::show(options, context),
        Verb::Standings(options) => standings::run(options, context),
        Verb::Checkout(options) => checkout::run(options, context),
        Verb::Rebase(options) => checkout::rebase(options, context),
        Verb::Loop(options) => agents::run_loop(options, context),
        Verb::KeepTurn => agents::keep_turn(),
        Verb::Mcp => agents::mcp(context),
        Verb::Review(options) => owner::review(options, context),
        Verb::Revoke(options) => owner::revoke(options, context),
        Verb::Reinstate(options) => owner::reinstate(options, context),
        Verb::Round(options) => owner::round(options, context),
        Verb::Audit(options) => audit::run(options, context),
        Verb::Export(options) => export::run(options, context),
        Verb::Pack(options) => Ok(pack::run(&options, Direction::Pack, context)),
        Verb::Unpack(options) => Ok(pack::run(&options, Direction::Unpack, context)),
        Verb::Runner(options) => runner::run(options, context),
        Verb::Serve(options) => serve::run(options, context),
        Verb::Token(options) => token::run(options, context),
        Verb::Backup(options) => backup::run(options, context),
        Verb::Prune(options) => prune::run(options, context),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <crate::args::Arguments as clap::CommandFactory>::command(),
                "arh",
                &mut script,
            );
            context.ui.file(&script);
            Ok(Exit::Good)
        }
        Verb::Drain => Ok(context.local_client(context.challenge()?)?.drain().map(|()| Exit::Good)?),
    }
}
