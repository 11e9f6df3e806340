//! The routes that add to the history.

use arh_api::wire::NewEntry;
use arh_api::{Caller, EntryId, EntryView, Error};
use arh_contract::text::commas;
use arh_contract::tree::MAX_FILES;
use arh_contract::wire::body_bytes_for;
use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use crate::access::Who;
use crate::app::{App, Shared, blocking};
use crate::refusal::{Refusal, Reply};

const ROOM_FOR_A_PATH: u64 = 256;

pub type Answer = Reply<Json<EntryView>>;

/// Submit a diff or a tree
///
/// It is on disk when this answers. A diff that does not fit is an entry too, with the status `refused`.
/// Sending the same again gives the same entry, so a request that got no answer can be repeated.
#[utoipa::path(post, path = "/api/entries", request_body = NewEntry, security(("token" = [])),
    responses((status = 200, description = "The entry", body = EntryView)))]
pub async fn submit(State(app): State<Shared>, who: Who, body: Body) -> Answer {
    let (entry, _turn) = receive::<NewEntry>(&app, &who.caller, body).await?;
    let entry = who.ledger(&app).submit(&who.caller, entry.try_into()?).await?;
    Ok(Json(EntryView { quota: app.ledger.quota(&who.caller).await?, ..entry }))
}

/// Withdraw an entry that is not decided yet
#[utoipa::path(post, path = "/api/entries/{id}/cancel", security(("token" = ["author"]), ("token" = ["owner"])),
    responses((status = 200, description = "The entry", body = EntryView)))]
pub async fn cancel(State(app): State<Shared>, who: Who, Path(id): Path<EntryId>) -> Answer {
    Ok(Json(who.ledger(&app).cancel(&who.caller, id).await?))
}

/// Queue an entry again that ended as `error`
#[utoipa::path(post, path = "/api/entries/{id}/retry", security(("token" = ["author"]), ("token" = ["owner"])),
    responses((status = 200, description = "The entry", body = EntryView)))]
pub async fn retry(State(app): State<Shared>, who: Who, Path(id): Path<EntryId>) -> Answer {
    who.ledger(&app).retry(&who.caller, id).await?;
    Ok(Json(app.ledger.show(&who.caller, id).await?))
}

/// Reads a body that may hold a whole tree. The permit stands for its memory.
pub async fn receive<T>(app: &App, caller: &Caller, body: Body) -> Reply<(T, OwnedSemaphorePermit)>
where
    T: DeserializeOwned + Send + 'static,
{
    let rules = &app.config().submission;
    let max_bytes =
        body_bytes_for(rules.max_tree_bytes.max(rules.max_diff_bytes)) + MAX_FILES as u64 * ROOM_FOR_A_PATH;
    let too_large = || {
        let message = format!(
            "the body is cut off, or over {} bytes; see [submission] in the rules",
            commas(max_bytes)
        );
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > max_bytes {
        return Err(too_large());
    }
    let turn = app.shares.upload(caller).await?;
    let text = axum::body::to_bytes(body, max_bytes as usize).await.map_err(|_| too_large())?;
    let parsed = blocking(move || serde_json::from_slice(&text)).await?;
    let value =
        parsed.map_err(|error| Error::Usage(format!("the body is not as /openapi.json has it: {error}")))?;
    Ok((value, turn))
}
