//! A request's body must arrive in time, and its token must still be good when it has.
//!
//! Otherwise the body ends in an error, so no handler can act on it, whichever way it reads.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use arh_api::Role;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use hyper::body::{Frame, SizeHint};

use crate::access::Who;
use crate::app::Shared;
use crate::refusal::{Refusal, Reply};

const TIMEOUT: Duration = Duration::from_secs(300);
/// A visitor can only sign in.
const VISITORS_TIMEOUT: Duration = Duration::from_secs(10);

pub async fn guard(State(app): State<Shared>, who: Who, request: Request, next: Next) -> Reply<Response> {
    let refusal = Arc::new(OnceLock::new());
    let request = request.map(|body| guarded(app, who, body, refusal.clone()));
    let response = next.run(request).await;
    refusal.get().cloned().map_or(Ok(response), Err)
}

fn guarded(app: Shared, who: Who, body: Body, refusal: Arc<OnceLock<Refusal>>) -> Body {
    let timeout = if who.caller.role == Role::Visitor { VISITORS_TIMEOUT } else { TIMEOUT };
    let too_slow = refusal.clone();
    // It starts at the first read, so that waiting for a turn does not count.
    let deadline = async move {
        tokio::time::sleep(timeout).await;
        let message = format!("the body took over {} s to arrive", timeout.as_secs());
        let _ = too_slow.set(Refusal::new(StatusCode::REQUEST_TIMEOUT, message));
    };
    let end = async move {
        if let Err(revoked) = who.check_again(&app).await {
            let _ = refusal.set(revoked);
        }
        match refusal.get() {
            Some(_) => Err(axum::Error::new(io::Error::other("the body is refused"))),
            None => Ok(Bytes::new()),
        }
    };
    let announced = body.size_hint();
    let pieces = body.into_data_stream().take_until(deadline).chain(stream::once(end));
    Body::new(Announced { body: Body::from_stream(pieces), announced })
}

/// Keeps the Content-Length, by which a body that is too large is refused unread.
struct Announced {
    body: Body,
    announced: SizeHint,
}

impl HttpBody for Announced {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn size_hint(&self) -> SizeHint {
        self.announced
    }
}
