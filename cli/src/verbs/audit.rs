use arh_api::{Client, EntryId, Sources, Summary};
use arh_audit::{Audit, Beside, Depth};
use arh_contract::Tree;
use arh_engine::Challenge;

use crate::context::{Context, SourceOptions};
use crate::exit::{Exit, Stop};

#[derive(clap::Args)]
pub struct Options {
    /// Audit this entry, and not a folder
    #[arg(conflicts_with = "src")]
    id: Option<EntryId>,
    #[command(flatten)]
    sources: SourceOptions,
    /// The entry to compare with [default: the incumbent; for the incumbent itself, the baseline]
    #[arg(long, value_name = "ID")]
    beside: Option<EntryId>,
    /// Use fewer and smaller inputs
    #[arg(long)]
    quick: bool,
    /// Only look for pasted code and opaque tables; build and run nothing
    #[arg(long, conflicts_with = "quick")]
    sources_only: bool,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let challenge = &context.challenge()?;
    let subject = &match options.id {
        Some(id) => context.any_client()?.sources(Some(id))?.tree,
        None => options.sources.load(challenge)??,
    };
    let beside = match options.beside {
        Some(id) => Some(context.any_client()?.sources(Some(id))?),
        None => default_beside(subject, challenge, context)?,
    };
    let totals = match options.id.zip(beside.as_ref()) {
        Some((id, beside)) => totals(&*context.any_client()?, id, beside.id)?,
        None => None,
    };
    let audit = Audit {
        challenge,
        subject,
        beside: beside.as_ref().map(|Sources { id, tree }| Beside { id: *id, tree, totals }),
        depth: match (options.sources_only, options.quick) {
            (true, _) => Depth::Sources,
            (_, true) => Depth::Quick,
            _ => Depth::Full,
        },
        show_private: context.show_private,
        watch: &context.ui.progress,
    };
    let report = audit.run().map_err(|failure| options.sources.with_real_paths(challenge, failure))?;
    context.ui.answer(&report, crate::ui::audit::describe);
    Ok(if report.findings.is_empty() { Exit::Good } else { Exit::Bad })
}

/// The incumbent beside itself would show nothing.
fn default_beside(subject: &Tree, challenge: &Challenge, context: &Context) -> Result<Option<Sources>, Stop> {
    let incumbent = context.incumbent(challenge)?;
    if incumbent.as_ref().is_none_or(|incumbent| incumbent.tree != *subject) {
        return Ok(incumbent);
    }
    let client = context.any_client()?;
    let line = client.incumbents()?;
    match line.chunk_by(|one, next| one.round == next.round).next_back() {
        Some([baseline, _, ..]) => Ok(Some(client.sources(Some(baseline.id))?)),
        _ => Ok(None),
    }
}

/// Scores compare only within a round.
fn totals(client: &dyn Client, subject: EntryId, beside: EntryId) -> Result<Option<(u64, u64)>, Stop> {
    let subject = client.show(subject)?.summary;
    let beside = client.show(beside)?.summary;
    let public = |entry: &Summary| entry.public_score.or(entry.score);
    Ok(if subject.round == beside.round { public(&subject).zip(public(&beside)) } else { None })
}
