//! Errors. Handlers and axum's own checks give plain text, which one layer dresses for the reader.

use arh_api::Error;
use arh_api::wire::Problem;
use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::access::header_text;
use crate::pages;

const MAX_MESSAGE_BYTES: usize = 64 << 10;

pub type Reply<T> = Result<T, Refusal>;

pub struct Refusal {
    status: StatusCode,
    message: String,
    retry_after_s: Option<u64>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after_s: None }
    }
}

impl<E: Into<Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error = error.into();
        let (status, retry_after_s) = match error {
            Error::Usage(_) => (StatusCode::BAD_REQUEST, None),
            Error::Forbidden(_) => (StatusCode::FORBIDDEN, None),
            Error::NotFound(_) => (StatusCode::NOT_FOUND, None),
            Error::Conflict(_) => (StatusCode::CONFLICT, None),
            Error::Quota { retry_after_s, .. } => (StatusCode::TOO_MANY_REQUESTS, Some(retry_after_s)),
            Error::Host(_) => (StatusCode::SERVICE_UNAVAILABLE, None),
        };
        Self { status, message: error.to_string(), retry_after_s }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry_after =
            self.retry_after_s.map(|seconds| [(header::RETRY_AFTER, HeaderValue::from(seconds))]);
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, retry_after, challenge, self.message).into_response()
    }
}

pub async fn no_route() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this address; /openapi.json lists the routes")
}

pub async fn present(request: Request, next: Next) -> Response {
    let wants_page =
        header_text(request.headers(), header::ACCEPT).is_some_and(|kinds| kinds.contains("text/html"));
    let response = next.run(request).await;
    if response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, MAX_MESSAGE_BYTES).await.unwrap_or_default();
    let error = match text.is_empty() {
        true => head.status.to_string(),
        false => String::from_utf8_lossy(&text).into_owned(),
    };
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    let body = match wants_page {
        true => pages::problem(head.status, &error).into_response(),
        false => Json(Problem { error }).into_response(),
    };
    (head, body).into_response()
}
