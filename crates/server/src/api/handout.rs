//! The challenge, for a participant's own folder.

use std::io::ErrorKind;
use std::sync::Arc;

use arh_api::wire::{Handout, corpus_path};
use arh_api::{Error, Result};
use arh_contract::audit::Audit;
use arh_contract::config::{CorpusPin, HeldOutPin};
use arh_contract::{Config, OrHost, Unwatched};
use arh_engine::Data;
use arh_grader::Corpus;
use axum::Json;
use axum::extract::State;
use axum::response::Response;

use super::files::download;
use crate::app::{App, Shared, blocking};
use crate::mutex::lock;
use crate::refusal::Reply;

pub async fn handout(app: &App) -> Result<Handout> {
    let Config { project, metric, corpus, held_out, limits, gate, submission, runner, build, audit, service } =
        app.config().clone();
    // Each table is named, so that a new one cannot go out unnoticed. The owner's paths stay on the server.
    let corpus = CorpusPin { path: corpus.path.as_ref().map(|_| corpus_path(&corpus)), ..corpus };
    let held_out = held_out.map(|pin| HeldOutPin { path: None, ..pin });
    let audit = Audit {
        gate: audit.gate,
        allow_harm: audit.allow_harm,
        max_harm_percent: audit.max_harm_percent,
        max_pasted_tokens: audit.max_pasted_tokens,
        max_table_bytes: audit.max_table_bytes,
        ..Audit::default()
    };
    let public =
        Config { project, metric, corpus, held_out, limits, gate, submission, runner, build, audit, service };
    let program = match tokio::fs::read(app.ledger.challenge().root.join("PROGRAM.md")).await {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(String::from_utf8_lossy(&read.or_host("read PROGRAM.md")?).into_owned()),
    };
    Ok(Handout { rules: toml::to_string(&public).or_host("write the rules")?, program })
}

/// The rules and PROGRAM.md
#[utoipa::path(get, path = "/api/challenge", responses((status = 200, description = "The challenge", body = Handout)))]
pub async fn challenge(State(app): State<Shared>) -> Reply<Json<Handout>> {
    Ok(Json(handout(&app).await?))
}

/// The corpus, unless the rules give its URL
#[utoipa::path(get, path = "/api/corpus",
    responses((status = 200, description = "The pinned file, or a tar of the pinned folder", content_type = "application/octet-stream")))]
pub async fn corpus(State(app): State<Shared>) -> Reply<Response> {
    if let Some(url) = &app.config().corpus.url {
        return Err(Error::NotFound(format!("the corpus is at {url}")).into());
    }
    let corpus = open_corpus(&app).await?;
    Ok(download(arh_sandbox::reopen(corpus.file()).or_host("read the corpus")?, corpus.size(), ()))
}

/// A file that was touched is checked against its pin again.
async fn open_corpus(app: &App) -> Result<Arc<Corpus>> {
    let known = lock(&app.corpus).clone();
    if let Some(corpus) = known
        && corpus.check_unchanged().is_ok()
    {
        return Ok(corpus);
    }
    let challenge = app.ledger.challenge().clone();
    let corpus =
        Arc::new(blocking(move || challenge.dataset(&Data::Pinned, &Unwatched)?.as_one_file()).await??);
    *lock(&app.corpus) = Some(corpus.clone());
    Ok(corpus)
}
