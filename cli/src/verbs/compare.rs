use arh_api::EntryId;
use arh_client::compare::Request;
use arh_engine::peers::{Peer, Row};

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::compare::{describe, remarks};

#[derive(clap::Args)]
pub struct Options {
    /// [default: the incumbent]
    id: Option<EntryId>,
    /// One more compressor: a shell command from standard input to standard output, which `COMMAND -d` undoes
    #[arg(long = "peer", value_name = "NAME=COMMAND")]
    peers: Vec<Peer>,
    /// Measure the packed size even for a codec that takes over a minute
    #[arg(long)]
    packed: bool,
}

/// Only the entry has packed sizes.
#[derive(serde::Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    row: &'a Row,
    #[serde(flatten)]
    packed: Option<arh_pack::Estimate>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let session = context.session()?;
    let request = Request {
        id: options.id,
        more_peers: &options.peers,
        show_private: context.show_private,
        always_pack: options.packed,
    };
    let compared = session.compare(&request, &context.ui.progress)?;
    let rows: Vec<&Row> = [&compared.entry].into_iter().chain(&compared.peers.rows).collect();
    let mut document: Vec<_> = rows.iter().map(|row| Shown { row, packed: None }).collect();
    document[0].packed = compared.packed.ok();
    context.ui.answer(&document, |_| describe(&compared, &rows, &session.challenge.config));
    for remark in remarks(&compared.peers) {
        context.ui.note(&remark);
    }
    let is_missed = |peer: &Peer| compared.peers.skipped.iter().any(|(name, _)| *name == peer.name);
    Ok(if options.peers.iter().any(is_missed) { Exit::Usage } else { Exit::Good })
}
