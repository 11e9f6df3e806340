//! Waiting for a verdict, and following the history.

use std::time::Duration;

use arh_api::wire::MAX_WAIT_S;
use arh_api::{EntryId, EntryView, Error};
use arh_ledger::board::Notice;
use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use utoipa::IntoParams;

use crate::access::{Who, header_text};
use crate::app::{App, Shared};
use crate::refusal::{Refusal, Reply};

const BATCH: u32 = 200;
const RECONNECT_AFTER: Duration = Duration::from_secs(1);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub struct Patience {
    /// At most 50, which is the default.
    timeout_s: Option<f64>,
}

/// Wait for an entry's verdict
#[utoipa::path(get, path = "/api/entries/{id}/wait", params(Patience), responses(
    (status = 200, description = "The entry; ask again while it is `pending`", body = EntryView),
    (status = 424, description = "The queue will not move until the owner acts", body = arh_api::wire::Problem),
))]
pub async fn wait(
    State(app): State<Shared>,
    who: Who,
    Path(id): Path<EntryId>,
    Query(Patience { timeout_s }): Query<Patience>,
) -> Reply<Json<EntryView>> {
    let timeout = Duration::try_from_secs_f64(timeout_s.unwrap_or(MAX_WAIT_S).min(MAX_WAIT_S))
        .map_err(|_| Error::Usage("`timeout_s` cannot be negative".into()))?;
    let (deadline, mut pulse) = (Instant::now() + timeout, app.pulse.clone());
    loop {
        pulse.mark_unchanged();
        if !app.ledger.is_pending(id).await? {
            break;
        }
        if let Some(reason) = app.ledger.blocked_reason().await? {
            return Err(Refusal::new(StatusCode::FAILED_DEPENDENCY, reason));
        }
        if Instant::now() >= deadline || !matches!(timeout_at(deadline, pulse.changed()).await, Ok(Ok(()))) {
            break;
        }
    }
    Ok(Json(app.ledger.show(&who.caller, id).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// Start after the event with this `seq`; by default, from now. A Last-Event-ID header overrides it.
    after: Option<u64>,
}

/// Follow the history, as server-sent events
#[utoipa::path(get, path = "/api/events", params(Resume), responses(
    (status = 200, description = "One message an event, with its `seq` as the id", body = Notice,
     content_type = "text/event-stream"),
))]
pub async fn events(
    State(app): State<Shared>,
    who: Who,
    headers: HeaderMap,
    Query(Resume { after }): Query<Resume>,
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
async fn next_batch(app: &App, who: &Who, seq: u64) -> Option<Vec<Notice>> {
    app.pulse.clone().wait_for(|latest| *latest > seq).await.ok()?;
    who.may_still_read(app).await.ok()?.then_some(())?;
    app.ledger.notices_after(seq, BATCH).await.ok()
}
