//! A challenge over HTTP: the JSON API and the pages.
//!
//! Who may see or do what is the ledger's to say. This crate only finds out who is asking.

mod access;
mod api;
mod app;
mod memo;
mod metrics;
mod pages;
mod refusal;

use std::io;
use std::time::Duration;

use arh_ledger::Ledger;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use axum::serve::ListenerExt;
use axum::{Extension, Router};
use futures_util::FutureExt;
use tokio::net::TcpListener;

pub use access::PublicUrl;

use app::App;

/// For all but a submission.
const MAX_BODY_BYTES: usize = 64 << 10;
/// How long a download in progress may hold up a stop.
const GRACE: Duration = Duration::from_secs(5);

/// Answers requests until `shutdown`. It runs no jobs.
pub async fn serve(
    ledger: Ledger,
    listener: TcpListener,
    public_url: Option<PublicUrl>,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let shutdown = shutdown.shared();
    let site = access::Site { on_loopback: listener.local_addr()?.ip().is_loopback(), public_url };
    let app = App::start(ledger, site, shutdown.clone());
    // An event is a small write that must not wait for the next.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        ended = axum::serve(listener, router(app)).with_graceful_shutdown(shutdown.clone()) => ended,
        () = shutdown.then(|()| tokio::time::sleep(GRACE)) => Ok(()),
    }
}

/// A request passes the layers from the last to the first.
fn router(app: app::Shared) -> Router {
    let (routes, description) = api::routes().merge(pages::routes()).split_for_parts();
    routes
        .fallback(refusal::no_route)
        .layer(Extension(api::Description::new(description)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), access::admit))
        .layer(from_fn(refusal::present))
        .layer(map_response(access::confine_browser))
        .layer(from_fn_with_state(app.clone(), metrics::count))
        .with_state(app)
}
