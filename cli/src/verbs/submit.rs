//! submit, wait and cancel.

use std::time::Duration;

use arh_api::{EntryId, EntryView};

use crate::context::{ChangeOptions, Context};
use crate::exit::{Exit, Stop};
use crate::ui::entry::describe;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    change: ChangeOptions,
    /// The idea, for the history
    #[arg(
        short = 'm',
        long = "message",
        value_name = "NOTE",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    note: String,
    /// Return at once; the work goes on, and `arh wait ID` gives the verdict
    #[arg(long)]
    no_wait: bool,
}

#[derive(clap::Args)]
pub struct WaitOptions {
    id: EntryId,
    /// Give up after this long, with exit status 4; the work goes on
    #[arg(long, value_name = "SECONDS", value_parser = crate::units::duration)]
    timeout: Option<Duration>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let session = context.session()?;
    let change = options.change.load(&session.challenge)?;
    let submitted = session.submit(&change, &options.note, &|remark| context.ui.note(remark))?;
    if submitted.summary.pending && !options.no_wait {
        context.ui.note(&format!("submitted as entry {}", submitted.summary.id));
    }
    let timeout = options.no_wait.then_some(Duration::ZERO);
    Ok(report(&session.verdict(&submitted, timeout)?, context))
}

pub fn wait(options: WaitOptions, context: &Context) -> Result<Exit, Stop> {
    Ok(report(&context.any_client()?.wait_with_follow_ups(options.id, options.timeout)?, context))
}

pub fn cancel(id: EntryId, context: &Context) -> Result<Exit, Stop> {
    context.ui.answer(&context.any_client()?.cancel(id)?, describe);
    Ok(Exit::Good)
}

pub fn report(entry: &EntryView, context: &Context) -> Exit {
    context.ui.answer(entry, describe);
    (&entry.summary).into()
}
