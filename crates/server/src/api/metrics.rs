//! Figures for Prometheus.

use arh_api::Status;
use arh_contract::OrHost;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use strum::VariantNames;

use crate::app::Shared;
use crate::metrics::Labels;
use crate::refusal::Reply;

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "OpenMetrics text", body = String)))]
pub async fn metrics(State(app): State<Shared>) -> Reply<impl IntoResponse> {
    let overview = app.ledger.overview().await?;
    let counts = app.ledger.status_counts().await?;
    let entries = Family::<Labels<1>, Gauge>::default();
    for status in Status::VARIANTS {
        let count = counts.iter().find(|(name, _)| name == status).map_or(0, |(_, count)| *count);
        entries.get_or_create(&[("status", status.to_string())]).set(count as i64);
    }
    let now = jiff::Timestamp::now();
    let waited_s = overview.queue.iter().map(|entry| now.duration_since(entry.submitted_at).as_secs()).max();

    let mut registry = Registry::with_prefix("arh");
    registry.register("entries", "Entries by status", entries);
    for (name, help, value) in [
        ("pending_entries", "Entries that the gate has yet to decide", Some(overview.pending)),
        ("queue_age_seconds", "The age of the queue's front", Some(waited_s.unwrap_or(0).max(0) as u64)),
        ("incumbent_bytes", "The incumbent's score", overview.incumbent.score),
        ("to_beat_bytes", "The largest score that passes", overview.to_beat),
        ("unreviewed_gain_bytes", "Gained without the owner's approval", Some(overview.unreviewed_gain)),
        ("last_event", "The number of the latest event", Some(overview.seq)),
    ] {
        value.into_iter().for_each(|value| registry.register(name, help, ConstGauge::new(value as i64)));
    }
    registry.register("http_requests", "Requests by route and status code", app.metrics.requests.clone());
    registry.register("http_request_seconds", "Time until the answer begins", app.metrics.durations.clone());
    let mut text = String::new();
    encode(&mut text, &registry).or_host("write the metrics")?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}
