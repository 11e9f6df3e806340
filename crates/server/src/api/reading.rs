//! status, log and show.

use arh_api::wire::MAX_PAGE;
use arh_api::{EntryId, EntryView, Error, LogQuery, Overview, Standings, Summary, standings_csv};
use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::access::Who;
use crate::app::{App, Shared};
use crate::refusal::Reply;
use crate::search::Search;

const MAX_REMEMBERED_BYTES: usize = 512 << 10;

pub fn as_json(document: Bytes) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], document).into_response()
}

async fn remembered<T: Serialize>(
    app: &App,
    question: &str,
    answer: impl Future<Output = arh_api::Result<T>>,
) -> Reply<Response> {
    let document = async { Ok(serde_json::to_vec(&answer.await?)?.into()) };
    let document = app.answers.get(&app.ledger, question, document).await?;
    if document.len() > MAX_REMEMBERED_BYTES {
        app.answers.forget(question);
    }
    Ok(as_json(document))
}

/// The incumbent, the size to beat and the queue
#[utoipa::path(get, path = "/api/status", responses((status = 200, description = "The standing", body = Overview)))]
pub async fn status(State(app): State<Shared>, who: Who) -> Reply<Response> {
    match app.ledger.quota(&who.caller).await? {
        None => remembered(&app, &app.status_question(), app.ledger.overview()).await,
        quota => Ok(Json(Overview { quota, ..app.ledger.overview().await? }).into_response()),
    }
}

/// Every author's rank, best entry and credit
#[utoipa::path(get, path = "/api/standings",
    responses((status = 200, description = "For each round and in all", body = Standings)))]
pub async fn standings(State(app): State<Shared>) -> Reply<Response> {
    Ok(Json(&*app.standings().await?).into_response())
}

/// The standings for a spreadsheet
#[utoipa::path(get, path = "/api/standings.csv",
    responses((status = 200, description = "A row for each author and round", content_type = "text/csv")))]
pub async fn standings_as_csv(State(app): State<Shared>) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], standings_csv(&*app.standings().await?)))
}

/// Entries, newest first
#[utoipa::path(get, path = "/api/entries", params(LogQuery),
    responses((status = 200, description = "At most 500", body = [Summary])))]
pub async fn log(State(app): State<Shared>, Search(query): Search) -> Reply<Response> {
    if query.limit > Some(MAX_PAGE) {
        return Err(Error::Usage(format!("`limit` is at most {MAX_PAGE}; page back with `before`")).into());
    }
    remembered(&app, &format!("{query:?}"), app.ledger.log(&query)).await
}

/// One entry
#[utoipa::path(get, path = "/api/entries/{id}", responses((status = 200, description = "The entry", body = EntryView)))]
pub async fn show(State(app): State<Shared>, who: Who, Path(id): Path<EntryId>) -> Reply<Json<EntryView>> {
    Ok(Json(app.ledger.show(&who.caller, id).await?))
}

/// Every round's incumbents
#[utoipa::path(get, path = "/api/incumbents",
    responses((status = 200, description = "In the order in which they took over", body = [Summary])))]
pub async fn incumbents(State(app): State<Shared>) -> Reply<Response> {
    remembered(&app, "incumbents", app.ledger.incumbents()).await
}

/// Whether some entry has this `tree_sha256`
#[utoipa::path(get, path = "/api/trees/{sha256}",
    responses((status = 200, description = "True or false", body = bool, content_type = "application/json")))]
pub async fn has_tree(State(app): State<Shared>, Path(sha256): Path<String>) -> Reply<Json<bool>> {
    Ok(Json(app.ledger.has_tree(&sha256).await?))
}
