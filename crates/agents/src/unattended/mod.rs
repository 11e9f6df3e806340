//! `arh loop`: gives confined coding agents one turn after another, and submits what they leave.

mod access;
mod agent;
mod briefing;
mod command;
mod guest_server;
mod hand_in;
mod history;
mod keeper;
mod near_misses;
mod notes;
mod output;
mod plan;
mod powers;
mod presets;
mod records;
mod report;
mod run;
mod schedule;
mod transcript;

pub use command::{CHALLENGE_VARIABLE, Ending};
pub use keeper::{KEEPER_VERB, keep};
pub use output::Spent;
pub use plan::{Allowed, Ends, Plan, Server};
pub use presets::Preset;
pub use records::{EntrysTurn, Records, RunningTurn};
pub use report::{Overseer, Report, Turn};
pub use run::run;
pub use schedule::Reason;
