//! mcp and loop.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use arh_agents::SessionCache;
use arh_agents::unattended::{self, Allowed, Ends, Plan, Preset};
use arh_api::Error;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::program;
use crate::ui::{DelayedExit, turns};
use crate::units::{dollars, duration, score};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("end").args(["span", "count", "until", "patience", "max_cost"]).required(true).multiple(true)))]
pub struct LoopOptions {
    /// Run this coding agent, with the flags that it needs
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(Preset::VARIANTS).try_map(|name| name.parse::<Preset>()))]
    agent: Option<Preset>,
    /// How many turns run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=64))]
    agents: u64,
    /// Your own words to the agents; the file is read anew for each turn
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
    /// Stop after this long, such as 8h
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    span: Option<Duration>,
    /// Stop after this many turns, of all agents together
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Stop once the incumbent's score is at most this
    #[arg(long, value_name = "SCORE", value_parser = score)]
    until: Option<u64>,
    /// Stop after this many turns in a row without a gain
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    patience: Option<u64>,
    /// Start no more turns once the agents have reported this cost
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// End a turn after this long, and submit what it left
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    timeout: Duration,
    /// Let the agents write this file or folder too
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    /// Let them read this in the folder of a challenge with private data
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Give the command all your own powers over files, for one that brings its own container
    #[arg(long, conflicts_with_all = ["agent", "allow_write", "allow_read"])]
    unconfined: bool,
    /// The agent, or more arguments for --agent. It starts in a scratch folder, with its task in TASK.md and on
    /// standard input
    #[arg(last = true, required_unless_present = "agent", value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn mcp(context: &Context) -> Result<Exit, Stop> {
    arh_agents::mcp::serve(sessions(context)?, program::without_peers)?;
    Ok(Exit::Good)
}

pub fn run_loop(options: LoopOptions, context: &Context) -> Result<Exit, Stop> {
    let ends = Ends {
        turns: options.count,
        deadline: options.span.map(|span| Instant::now() + span),
        score: options.until,
        patience: options.patience,
        cost_usd: options.max_cost,
    };
    let allowed = Allowed { readable: options.allow_read, writable: options.allow_write };
    let plan = Plan {
        preset: options.agent,
        command: options.command,
        agents: options.agents,
        ends,
        turn_timeout: options.timeout,
        prompt: options.prompt,
        allowed: (!options.unconfined).then_some(allowed),
        server: context.server_address(),
        default_program: program::without_peers,
    };
    let report = unattended::run(&plan, &sessions(context)?, &context.ui)?;
    context.ui.answer(&report, turns::report);
    Ok(if report.command_always_failed() {
        Exit::Bad
    } else if report.turns.is_empty() && report.errors > 0 {
        Exit::Error
    } else {
        Exit::Good
    })
}

pub fn keep_turn() -> Result<Exit, Stop> {
    let exit = DelayedExit::new();
    Ok(if unattended::keep(&|| exit.is_due())? { Exit::Good } else { Exit::Bad })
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
