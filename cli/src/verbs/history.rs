//! status, log and show.

use std::path::PathBuf;

use arh_agents::unattended::{EntrysTurn, RunningTurn};
use arh_api::{EntryId, EntryView, KeptFile, LogQuery, Order, Overview, Status};
use arh_client::{EntryWithDiff, kept_file};
use arh_contract::OrHost;
use arh_grader::ResultFolder;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use strum::VariantNames;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::{entry, turns};

#[derive(clap::Args)]
pub struct LogOptions {
    /// Only entries with this text in their note or author, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    #[arg(long, value_parser = PossibleValuesParser::new(Status::VARIANTS).try_map(|name| name.parse::<Status>()))]
    status: Option<Status>,
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only entries older than this one
    #[arg(long, value_name = "ID")]
    before: Option<EntryId>,
    /// How many [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u64>,
    /// The verified entries that nothing beats on both size and CPU time
    #[arg(long, conflicts_with_all = ["grep", "status", "author", "before", "limit"])]
    frontier: bool,
    /// This round's best first, by score, gain or cpu
    #[arg(long, value_name = "KEY", conflicts_with_all = ["before", "frontier"])]
    sort: Option<Order>,
}

#[derive(clap::Args)]
pub struct ShowOptions {
    id: EntryId,
    /// Print only its diff against its base
    #[arg(long)]
    diff: bool,
    /// Also write its `archive`, `decompress` and result.json here, for `arh verify`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct WithTurns<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    turns: Vec<RunningTurn>,
}

#[derive(Serialize)]
struct WithTurn<'a> {
    #[serde(flatten)]
    entry: &'a EntryView,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<EntrysTurn>,
}

pub fn status(context: &Context) -> Result<Exit, Stop> {
    let overview = context.any_client()?.status()?;
    let turns = context.loop_records()?.running_turns();
    context.ui.answer(&WithTurns { overview: &overview, turns }, |shown| {
        entry::overview(&overview) + &shown.turns.iter().map(turns::running).collect::<String>()
    });
    Ok(if matches!(overview.incumbent.status, Status::Error | Status::Invalid) {
        Exit::Error
    } else {
        Exit::Good
    })
}

pub fn log(options: LogOptions, context: &Context) -> Result<Exit, Stop> {
    let LogOptions { grep, status, author, before, limit, frontier, sort } = options;
    let entries = context.any_client()?.log(&LogQuery {
        grep,
        status,
        author,
        tree: None,
        before,
        limit,
        frontier,
        sort,
    })?;
    context.ui.answer(&entries, |entries| entry::log(entries));
    Ok(Exit::Good)
}

/// Its exit status is that of the question, not of the entry; `wait` gives that.
pub fn show(options: ShowOptions, context: &Context) -> Result<Exit, Stop> {
    let (client, id) = (context.any_client()?, options.id);
    let view = client.show(id)?;
    if let Some(folder) = &options.out {
        let (archive, decompressor) =
            (kept_file(&*client, id, KeptFile::Archive)?, kept_file(&*client, id, KeptFile::Decompress)?);
        let out = ResultFolder::clear_with_files(folder)?;
        out.keep(&archive, &decompressor)?;
        if let Some(mut result) = view.result.clone() {
            if !result.categories.is_empty() {
                let items = kept_file(&*client, id, KeptFile::Items)?.to_vec().or_host("read items.json")?;
                result.read_items(&items).or_host("read items.json")?;
            }
            out.write(&result)?;
        }
    }
    if !options.diff {
        let turn = context.loop_records()?.turn_of(&view.summary);
        context.ui.answer(&WithTurn { entry: &view, turn }, |shown| {
            entry::describe(&view) + &shown.turn.iter().map(turns::of_entry).collect::<String>()
        });
    } else if context.ui.json {
        context.ui.answer(&EntryWithDiff::fetch(&*client, view)?, |_| String::new());
    } else {
        context.ui.file(&client.diff(id)?);
    }
    Ok(Exit::Good)
}
