//! Waiting for a verdict, and following the history.

use std::time::Duration;

use arh_api::wire::MAX_WAIT_S;
use arh_api::{EntryId, EntryView, Error, Notice};
use arh_ledger::Ledger;
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use utoipa::IntoParams;

use crate::access::Who;
use crate::app::Shared;
use crate::headers::header_text;
use crate::refusal::{Refusal, Reply};
use crate::shares::Cost;

const BATCH: u32 = 200;
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub struct WaitQuery {
    /// At most 50, which is the default.
    timeout_s: Option<f64>,
}

/// Wait for an entry's verdict
#[utoipa::path(get, path = "/api/entries/{id}/wait", params(WaitQuery), responses(
    (status = 200, description = "The entry; ask again while it is `pending`", body = EntryView),
    (status = 424, description = "The queue will not move until the owner acts", body = arh_api::wire::Problem),
))]
pub async fn wait(
    State(app): State<Shared>,
    who: Who,
    Path(id): Path<EntryId>,
    Query(WaitQuery { timeout_s }): Query<WaitQuery>,
) -> Reply<Json<EntryView>> {
    let timeout = Duration::try_from_secs_f64(timeout_s.unwrap_or(MAX_WAIT_S).min(MAX_WAIT_S))
        .map_err(|_| Error::Usage("`timeout_s` cannot be negative".into()))?;
    let deadline = Instant::now() + timeout;
    let mut latest_event = app.latest_event.clone();
    loop {
        latest_event.mark_unchanged();
        if !app.shares.in_turn(&who.caller, Cost::Light, is_awaited(app.ledger.clone(), id)).await?? {
            break;
        }
        if Instant::now() >= deadline {
            break;
        }
        let Ok(Ok(())) = timeout_at(deadline, latest_event.changed()).await else { break };
    }
    who.check_again(&app).await?;
    let ledger = app.ledger.clone();
    let caller = who.caller.clone();
    let entry = async move { ledger.show(&caller, id).await };
    Ok(Json(app.shares.in_turn(&who.caller, Cost::Light, entry).await??))
}

/// Whether a verdict is still to come. It is an error if none can.
async fn is_awaited(ledger: Ledger, id: EntryId) -> Reply<bool> {
    if !ledger.is_pending(id).await? {
        return Ok(false);
    }
    match ledger.blocked_reason().await? {
        Some(reason) => Err(Refusal::new(StatusCode::FAILED_DEPENDENCY, reason)),
        None => Ok(true),
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub struct EventsQuery {
    /// Start after the event with this `seq`; by default, from now. A Last-Event-ID header overrides it.
    after: Option<u64>,
}

/// Follow the history, as server-sent events
#[utoipa::path(get, path = "/api/events", params(EventsQuery), responses(
    (status = 200, description = "One message an event, with its `seq` as the id", body = Notice,
     content_type = "text/event-stream"),
))]
pub async fn events(
    State(app): State<Shared>,
    who: Who,
    headers: HeaderMap,
    Query(EventsQuery { after }): Query<EventsQuery>,
) -> Reply<impl IntoResponse> {
    let last_seen = header_text(&headers, "last-event-id").map(str::parse).transpose();
    let last_seen = last_seen.map_err(|_| Error::Usage("Last-Event-ID must be an event's `seq`".into()))?;
    let start = last_seen.or(after).unwrap_or(u64::MAX).min(app.ledger.head().await?.seq);
    let batches = stream::unfold((app, who, start), async |(app, who, seq)| {
        let notices = next_batch(&app, &who, seq).await?;
        let last = notices.last()?.seq;
        Some((stream::iter(notices), (app, who, last)))
    });
    let messages =
        batches.flatten().map(|notice| Event::default().id(notice.seq.to_string()).json_data(notice));
    // With an id from the start, a reader that loses the line before the first event misses none.
    let greeting = stream::iter([Ok(Event::default().id(start.to_string()).retry(RECONNECT_AFTER))]);
    Ok(([("x-accel-buffering", "no")], Sse::new(greeting.chain(messages)).keep_alive(KeepAlive::default())))
}

/// `None` ends the stream. A reader that comes back is told why.
async fn next_batch(app: &Shared, who: &Who, seq: u64) -> Option<Vec<Notice>> {
    app.latest_event.clone().wait_for(|latest| *latest > seq).await.ok()?;
    app.shares
        .in_turn(&who.caller, Cost::Light, notices_after(app.clone(), who.clone(), seq))
        .await
        .ok()?
        .ok()
}

async fn notices_after(app: Shared, who: Who, seq: u64) -> Reply<Vec<Notice>> {
    who.check_again(&app).await?;
    Ok(app.ledger.notices_after(seq, BATCH).await?)
}
