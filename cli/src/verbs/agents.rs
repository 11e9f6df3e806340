//! mcp and loop.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use arh_agents::SessionCache;
use arh_agents::unattended::{Overseer, Plan, Turn};
use arh_api::{Error, Status};
use arh_contract::text::{commas, signed};
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::program;
use crate::ui::{DelayedExit, Ui, entry};
use crate::units::duration;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("end").args(["span", "count"]).required(true).multiple(true)))]
pub struct LoopOptions {
    /// Stop after this long, such as 8h
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    span: Option<Duration>,
    /// Stop after this many turns
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// End a turn after this long, and submit what it left
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    timeout: Duration,
    /// The agent. It starts in a scratch folder, with its task in TASK.md and on standard input
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn mcp(context: &Context) -> Result<Exit, Stop> {
    arh_agents::mcp::serve(sessions(context)?, program::without_peers)?;
    Ok(Exit::Good)
}

pub fn run_loop(options: LoopOptions, context: &Context) -> Result<Exit, Stop> {
    let sessions = sessions(context)?;
    let deadline = options.span.map(|span| Instant::now() + span);
    let plan = Plan {
        command: options.command,
        turns: options.count,
        deadline,
        turn_timeout: options.timeout,
        default_program: program::without_peers,
    };
    let turns = plan.run(&sessions, &context.ui)?;
    let overview = sessions.get()?.client.status()?;
    let accepted =
        turns.iter().flat_map(|turn| &turn.entry).filter(|entry| entry.status == Status::Accepted).count();
    context.ui.answer(&json!({"turns": turns, "status": overview}), |_| {
        format!(
            "turns: {}, accepted: {}\n{}",
            commas(turns.len()),
            commas(accepted),
            entry::overview(&overview)
        )
    });
    Ok(Exit::Good)
}

fn sessions(context: &Context) -> Result<SessionCache, Stop> {
    let context = context.clone();
    let open = move || {
        context.session().map_err(|stop| match stop.status {
            Exit::Error => Error::Host(stop.message),
            _ => Error::Usage(stop.message),
        })
    };
    Ok(SessionCache::new(open)?)
}

impl Overseer for Ui {
    fn guard<T>(&self, folder: &Path, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
        let exit = DelayedExit::new();
        let done = work(&|| {
            self.progress.show("the agent works", None);
            exit.is_due()
        });
        if exit.is_due() {
            self.note(&format!("The turn's work is kept in {}", folder.join("src").display()));
        }
        done
    }

    fn turn_ended(&self, number: u64, turn: Result<&Turn, &Error>) {
        let describe = |turn: &Turn| {
            let outcome = match (&turn.error, &turn.entry) {
                (Some(error), _) => error.clone(),
                (None, Some(entry)) => {
                    let gain = entry.gain.map(|gain| format!(", gain {}", signed(gain))).unwrap_or_default();
                    let idea = entry.note.lines().next().unwrap_or_default();
                    format!("entry {} is {}{gain}: {idea}", entry.id, entry.status)
                }
                (None, None) => format!("it changed nothing; see {}", turn.log.display()),
            };
            format!("the agent {}; {outcome}", turn.command)
        };
        self.note(&format!("turn {number}: {}", turn.map_or_else(Error::to_string, describe)));
    }
}
