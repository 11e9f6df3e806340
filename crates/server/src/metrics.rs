//! Counts, times and logs requests.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

pub type Labels<const N: usize> = [(&'static str, String); N];

pub struct RequestMetrics {
    pub requests: Family<Labels<2>, Counter>,
    pub durations: Family<Labels<1>, Histogram>,
}

impl Default for RequestMetrics {
    fn default() -> Self {
        let durations =
            Family::new_with_constructor((|| Histogram::new(exponential_buckets(0.001, 2.5, 12))) as _);
        Self { requests: Family::default(), durations }
    }
}

/// Labels by the route's pattern, so that no caller can add to the labels.
pub async fn record(State(metrics): State<Arc<RequestMetrics>>, request: Request, next: Next) -> Response {
    let route = ("route", request.extensions().get().map_or("other", MatchedPath::as_str).to_owned());
    let method = request.method().clone();
    let uri = request.uri().clone();
    let started = Instant::now();
    let response = next.run(request).await;
    let elapsed = started.elapsed();
    tracing::debug!("{method} {}: {} in {elapsed:.1?}", uri.path(), response.status().as_u16());
    metrics.requests.get_or_create(&[route.clone(), ("code", response.status().as_str().into())]).inc();
    metrics.durations.get_or_create(&[route]).observe(elapsed.as_secs_f64());
    response
}
