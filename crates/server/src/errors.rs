//! Handlers and axum's own checks refuse in plain text. This layer makes JSON or a page of it.

use arh_api::wire::Problem;
use arh_contract::text::shorten;
use axum::Json;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::headers::header_text;
use crate::pages;
use crate::refusal::Refusal;

/// A message may quote the request.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

pub async fn no_route() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this address; /openapi.json lists the routes")
}

pub async fn as_json_or_page(request: Request, next: Next) -> Response {
    let wants_page =
        header_text(request.headers(), header::ACCEPT).is_some_and(|kinds| kinds.contains("text/html"));
    let response = next.run(request).await;
    if response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let error = match text.is_empty() {
        true => head.status.to_string(),
        false => shorten(&String::from_utf8_lossy(&text), MAX_MESSAGE_BYTES),
    };
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    let body = match wants_page {
        true => pages::problem(head.status, &error).into_response(),
        false => Json(Problem { error }).into_response(),
    };
    (head, body).into_response()
}
