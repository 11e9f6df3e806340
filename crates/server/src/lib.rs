//! A challenge over HTTP: the JSON API and the pages.
//!
//! Who may see or do what is the ledger's to say. This crate finds out who is asking, and bounds what they take.

mod access;
mod api;
mod app;
mod bodies;
mod connections;
mod errors;
mod headers;
mod listener;
mod memo;
mod metrics;
mod mutex;
mod pages;
mod reads;
mod refusal;
mod search;
mod shares;
mod site;

use std::io;
use std::time::Instant;

use arh_ledger::Ledger;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use axum::{Extension, Router};
use futures_util::FutureExt;
use tokio::net::TcpListener;
use tokio::sync::watch;

pub use site::{Guest, PublicUrl, Site};

use app::App;

/// For all but a submission.
const MAX_BODY_BYTES: usize = 64 << 10;

/// Answers requests until `shutdown`. It runs no jobs; `last_pass` says when the dispatcher last did its work.
pub async fn serve(
    ledger: Ledger,
    listener: TcpListener,
    site: Site,
    last_pass: watch::Receiver<Instant>,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let shutdown = shutdown.shared();
    let app = App::start(ledger, site, shutdown.clone());
    listener::serve(listener, router(app).layer(Extension(last_pass)), shutdown).await
}

/// A request passes the layers from the last to the first.
fn router(app: app::Shared) -> Router {
    let (routes, description) = api::routes().merge(pages::routes()).split_for_parts();
    routes
        .fallback(errors::no_route)
        .layer(Extension(api::Description::new(description)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), bodies::guard))
        .layer(from_fn_with_state(app.clone(), reads::limit))
        .layer(from_fn_with_state(app.clone(), access::admit))
        .layer(from_fn(errors::as_json_or_page))
        .layer(map_response(headers::add_browser_rules))
        .layer(from_fn_with_state(app.metrics.clone(), metrics::record))
        .with_state(app)
}
