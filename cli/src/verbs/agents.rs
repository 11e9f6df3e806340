//! mcp and loop.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use arh_agents::Workplace;
use arh_agents::unattended::{Overseer, Plan, Turn};
use arh_contract::text::{commas, signed};
use arh_ledger::Status;
use serde_json::json;

use crate::args::duration;
use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::{DelayedExit, Ui, entry};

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
    arh_agents::mcp::serve(workplace(context)?)?;
    Ok(Exit::Good)
}

pub fn run_loop(options: LoopOptions, context: &Context) -> Result<Exit, Stop> {
    let workplace = workplace(context)?;
    let deadline = options.span.map(|span| Instant::now() + span);
    let plan =
        Plan { command: options.command, turns: options.count, deadline, turn_timeout: options.timeout };
    let turns = plan.run(&workplace, &context.ui)?;
    let overview = workplace.desk.status()?;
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

fn workplace(context: &Context) -> Result<Workplace, Stop> {
    let (challenge, desk) = context.desk()?;
    let program = std::fs::read(challenge.root.join("PROGRAM.md"));
    let program =
        program.map_or(crate::template::PROGRAM.into(), |text| String::from_utf8_lossy(&text).into_owned());
    Ok(Workplace { challenge, desk, program })
}

impl Overseer for Ui {
    fn guard<T>(&self, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
        let exit = DelayedExit::new();
        work(&|| {
            self.progress.show("the agent works", None);
            exit.is_due()
        })
    }

    fn turn_ended(&self, turn: &Turn) {
        let outcome = match (&turn.entry, &turn.error) {
            (Some(entry), _) => {
                let gain = entry.gain.map(|gain| format!(", gain {}", signed(gain))).unwrap_or_default();
                format!(
                    "entry {} is {}{gain}: {}",
                    entry.id,
                    entry.status,
                    entry.note.lines().next().unwrap_or_default()
                )
            }
            (None, Some(error)) => error.clone(),
            (None, None) => format!("it changed nothing; see {}", turn.log.display()),
        };
        self.note(&format!("turn {}: the agent {}; {outcome}", turn.number, turn.command));
    }
}
