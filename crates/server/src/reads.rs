//! Keeps every route that reads within its caller's share. A new route is covered without a word.

use arh_contract::OrHost;
use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::OwnedSemaphorePermit;

use crate::access::Who;
use crate::app::Shared;
use crate::refusal::Reply;
use crate::shares::Cost;

/// The limit on connections bounds the memory of answers up to this size.
const SMALL_ANSWER_BYTES: u64 = 128 << 10;

pub async fn limit(State(app): State<Shared>, who: Who, request: Request, next: Next) -> Reply<Response> {
    if !request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    let response = match cost(&request) {
        Some(cost) => app.shares.in_turn(&who.caller, cost, next.run(request)).await?,
        None => next.run(request).await,
    };
    // A stream has no size, and holds only a piece at a time.
    let size = response.body().size_hint().lower();
    if size <= SMALL_ANSWER_BYTES {
        return Ok(response);
    }
    let _memory = app.shares.reserve(&who.caller, size)?;
    let (head, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.or_host("finish an answer")?;
    Ok(Response::from_parts(head, Body::from(Bytes::from_owner(Reserved { bytes, _memory }))))
}

fn cost(request: &Request) -> Option<Cost> {
    let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    match request.extensions().get::<MatchedPath>()?.as_str() {
        // It takes a turn for each look, and none while it waits.
        "/api/entries/{id}/wait" => None,
        "/healthz" => Some(Cost::Lookup),
        "/api/entries" | "/entries" if query.any(|(name, _)| name == "grep" || name == "sort") => {
            Some(Cost::Heavy)
        }
        "/standings" | "/compare" | "/api/standings" | "/api/standings.csv" => Some(Cost::Heavy),
        "/entries/{id}" | "/api/sources" | "/api/corpus" => Some(Cost::Heavy),
        route if route.starts_with("/api/entries/{id}/") => Some(Cost::Heavy),
        _ => Some(Cost::Light),
    }
}

/// hyper drops a body before it has sent the bytes, so the permit goes with those.
struct Reserved {
    bytes: Bytes,
    _memory: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Reserved {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
