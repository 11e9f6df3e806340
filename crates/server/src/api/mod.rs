//! The JSON API. Its OpenAPI description is made from the same handlers and types.

mod description;
mod files;
pub mod handout;
mod live;
mod metrics;
mod owner;
mod reading;
mod writing;

use std::time::Instant;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde_json::{Value, json};
use tokio::sync::watch;
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use description::Description;

use crate::app::Shared;
use crate::refusal::{Refusal, Reply};

pub fn routes() -> OpenApiRouter<Shared> {
    OpenApiRouter::with_openapi(description::Base::openapi())
        .routes(routes!(health))
        .routes(routes!(description::describe))
        .routes(routes!(metrics::metrics))
        .routes(routes!(handout::challenge))
        .routes(routes!(handout::corpus))
        .routes(routes!(reading::status))
        .routes(routes!(reading::log, writing::submit))
        .routes(routes!(reading::show))
        .routes(routes!(reading::incumbents))
        .routes(routes!(reading::standings))
        .routes(routes!(reading::standings_as_csv))
        .routes(routes!(reading::has_tree))
        .routes(routes!(files::diff))
        .routes(routes!(files::sources))
        .routes(routes!(files::incumbent_sources))
        .routes(routes!(files::sources_zip))
        .routes(routes!(files::kept_file))
        .routes(routes!(files::decompressors))
        .routes(routes!(files::decompressor))
        .routes(routes!(live::wait))
        .routes(routes!(live::events))
        .routes(routes!(writing::cancel))
        .routes(routes!(writing::retry))
        .merge(owner::routes())
}

/// Whether the server can read its history, and its queue moves
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It can", body = Object)))]
async fn health(
    State(app): State<Shared>,
    Extension(last_pass): Extension<watch::Receiver<Instant>>,
) -> Reply<Json<Value>> {
    /// It passes over the queue twice a second.
    const STUCK_AFTER_S: u64 = 20;
    let idle_s = last_pass.borrow().elapsed().as_secs();
    if idle_s >= STUCK_AFTER_S {
        let message =
            format!("no job has been given out or decided for {idle_s} s; the server's log says why");
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message));
    }
    app.ledger.head().await?;
    Ok(Json(json!({"ready": true})))
}
