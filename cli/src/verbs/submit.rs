//! submit, wait and cancel.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arh_api::{Content, EntryId, EntryView, SubmitRequest};
use arh_client::workdir;

use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};
use crate::ui::entry::describe;

#[derive(clap::Args)]
pub struct Options {
    /// A unified diff against the base, or - for standard input [default: submit the sources]
    #[arg(value_name = "DIFF", conflicts_with = "src")]
    diff: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceOptions,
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
    /// The entry that it builds on [default: the one that `checkout` recorded, else the incumbent]
    #[arg(long, value_name = "ID")]
    base: Option<EntryId>,
    /// Return at once; the work goes on, and `arh wait ID` gives the verdict
    #[arg(long)]
    no_wait: bool,
}

#[derive(clap::Args)]
pub struct WaitOptions {
    id: EntryId,
    /// Give up after this long, with exit status 4; the work goes on
    #[arg(long, value_name = "SECONDS", value_parser = crate::args::duration)]
    timeout: Option<Duration>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let (challenge, client) = context.client()?;
    let (folder, rules) = (options.sources.folder(&challenge), &challenge.config.submission);
    let content = match &options.diff {
        Some(path) => Content::Diff(read_diff(path, rules.max_diff_bytes)?),
        None => workdir::content(&folder, rules.max_tree_bytes)?,
    };
    let base = options.base.map_or_else(|| workdir::recorded_base(&folder), |base| Ok(Some(base)))?;
    if let Some(recorded) = base.filter(|_| options.base.is_none())
        && !client.show(recorded)?.incumbent
    {
        context.ui.note(&format!(
            "its base is entry {recorded}, which is not the incumbent, because that was checked out to {}; see `arh rebase` and --base",
            folder.display()
        ));
    }
    let submitted = client.submit(SubmitRequest { content, note: options.note, base })?;
    let id = submitted.summary.id;
    if submitted.summary.pending && !options.no_wait {
        context.ui.note(&format!("submitted as entry {id}"));
    }
    let entry = client.wait(id, options.no_wait.then_some(Duration::ZERO))?;
    Ok(report(&EntryView { repeat: submitted.repeat, ..entry }, context))
}

pub fn wait(options: WaitOptions, context: &Context) -> Result<Exit, Stop> {
    Ok(report(&context.any_client()?.wait(options.id, options.timeout)?, context))
}

pub fn cancel(id: EntryId, context: &Context) -> Result<Exit, Stop> {
    context.ui.answer(&context.any_client()?.cancel(id)?, describe);
    Ok(Exit::Good)
}

pub fn report(entry: &EntryView, context: &Context) -> Exit {
    context.ui.answer(entry, describe);
    (&entry.summary).into()
}

/// One byte past the cap is enough for the refusal.
fn read_diff(path: &Path, max_bytes: u64) -> Result<Vec<u8>, Stop> {
    let mut diff = Vec::new();
    let read = match path == "-" {
        true => std::io::stdin().take(max_bytes + 1).read_to_end(&mut diff),
        false => File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut diff)),
    };
    let hint = if path.is_dir() { "; a folder is submitted with --src" } else { "" };
    read.map_err(|error| Stop::usage(format!("cannot read the diff {}: {error}{hint}", path.display())))?;
    Ok(diff)
}
