//! review, revoke, reinstate and round.

use arh_api::{EntryId, ReviewDecision, RevokeRequest};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::init::describe_challenge;
use super::submit::report;
use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};
use crate::ui::revocation;

#[derive(clap::Args)]
pub struct ReviewOptions {
    id: EntryId,
    #[arg(value_parser = PossibleValuesParser::new(["approve", "reject"]).try_map(|name| name.parse::<ReviewDecision>()))]
    verdict: ReviewDecision,
    /// Why; it is kept in the history
    #[arg(short = 'm', long = "message", value_name = "REASON", allow_hyphen_values = true)]
    reason: String,
}

#[derive(clap::Args)]
pub struct RevokeOptions {
    id: EntryId,
    /// Why; it is kept in the history
    #[arg(short = 'm', long = "message", value_name = "REASON", allow_hyphen_values = true)]
    #[arg(required_unless_present = "dry_run")]
    reason: Option<String>,
    /// List what it would take out, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct ReinstateOptions {
    id: EntryId,
    /// Why; it is kept in the history
    #[arg(short = 'm', long = "message", value_name = "REASON", allow_hyphen_values = true)]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct RoundOptions {
    /// Start from these sources [default: the incumbent's]
    #[arg(long, value_name = "DIR")]
    src: Option<std::path::PathBuf>,
    #[arg(short = 'm', long = "message", value_name = "NOTE", default_value = "A new round")]
    note: String,
}

pub fn review(options: ReviewOptions, context: &Context) -> Result<Exit, Stop> {
    let client = context.any_client()?;
    client.review(options.id, options.verdict, &options.reason)?;
    let status = report(&client.wait_with_follow_ups(options.id, None)?, context);
    // A rejection is what was asked for; an approval can still fall short of a newer incumbent.
    Ok(if options.verdict == ReviewDecision::Reject { Exit::Good } else { status })
}

pub fn revoke(options: RevokeOptions, context: &Context) -> Result<Exit, Stop> {
    let request = RevokeRequest { reason: options.reason.unwrap_or_default(), dry_run: options.dry_run };
    let revocation = context.any_client()?.revoke(options.id, &request)?;
    context.ui.answer(&revocation, revocation::revoked);
    Ok(Exit::Good)
}

pub fn reinstate(options: ReinstateOptions, context: &Context) -> Result<Exit, Stop> {
    let undone = context.any_client()?.reinstate(options.id, &options.reason.unwrap_or_default())?;
    context.ui.answer(&undone, revocation::reinstated);
    Ok(Exit::Good)
}

pub fn round(options: RoundOptions, context: &Context) -> Result<Exit, Stop> {
    let sources = SourceOptions { src: options.src };
    let tree = match sources.src {
        Some(_) => Some(sources.load(&context.challenge_or_default()?)??),
        None => None,
    };
    let baseline = context.any_client()?.new_round(tree, &options.note)?;
    if context.server()?.is_none()
        && let Err(stop) = describe_challenge(&context.challenge()?, false, context)
    {
        context.ui.note(&format!("PROGRAM.md is not renewed: {}", stop.message));
    }
    Ok(report(&baseline, context))
}
