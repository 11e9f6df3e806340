//! review, revoke and round.

use arh_api::{Client, EntryId, ReviewDecision};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::submit::report;
use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};
use crate::ui::entry::describe;

#[derive(clap::Args)]
pub struct Reason {
    /// Why; it is kept in the history
    #[arg(short = 'm', long = "message", value_name = "REASON", allow_hyphen_values = true)]
    text: String,
}

#[derive(clap::Args)]
pub struct ReviewOptions {
    id: EntryId,
    #[arg(value_parser = PossibleValuesParser::new(["approve", "reject"]).try_map(|name| name.parse::<ReviewDecision>()))]
    verdict: ReviewDecision,
    #[command(flatten)]
    reason: Reason,
}

#[derive(clap::Args)]
pub struct RevokeOptions {
    id: EntryId,
    #[command(flatten)]
    reason: Reason,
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
    client.review(options.id, options.verdict, &options.reason.text)?;
    let status = report(&client.wait(options.id, None)?, context);
    // A rejection is what was asked for; an approval can still fall short of a newer incumbent.
    Ok(if options.verdict == ReviewDecision::Reject { Exit::Good } else { status })
}

pub fn revoke(options: RevokeOptions, context: &Context) -> Result<Exit, Stop> {
    let client = context.any_client()?;
    let revoked = client.revoke(options.id, &options.reason.text)?;
    let incumbent = client.status()?.incumbent.id;
    context
        .ui
        .answer(&revoked, |revoked| format!("{}The incumbent is entry {incumbent}.", describe(revoked)));
    Ok(Exit::Good)
}

pub fn round(options: RoundOptions, context: &Context) -> Result<Exit, Stop> {
    let sources = SourceOptions { src: options.src };
    let tree =
        if sources.src.is_some() { Some(sources.load(&context.challenge_or_default()?)??) } else { None };
    if let Some(server) = context.server()? {
        return Ok(report(&server.wait(server.new_round(tree, &options.note)?.summary.id, None)?, context));
    }
    let client = context.local_client(context.challenge()?)?;
    let baseline = client.new_round(tree, &options.note)?;
    let status = report(&client.wait(baseline.summary.id, None)?, context);
    client.drain()?;
    Ok(status)
}
