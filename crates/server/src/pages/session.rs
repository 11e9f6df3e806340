//! Signing a browser in, to read what a token may read.

use arh_contract::digest::sha256;
use axum::Form;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use maud::Markup;
use serde::Deserialize;
use utoipa::ToSchema;

use super::layout::bare_page;
use super::parts::sign_in_form;
use crate::access::{COOKIE, wrong_token};
use crate::app::{App, Shared};
use crate::headers::header_text;
use crate::refusal::{Refusal, Reply};

const COOKIE_LIFE_S: u64 = 30 * 24 * 3600;

#[derive(Deserialize, ToSchema)]
pub struct SignIn {
    token: String,
}

/// The form for a token
#[utoipa::path(get, path = "/sign-in", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn sign_in_page() -> Markup {
    bare_page("Sign in", sign_in_form())
}

/// Trade a token for a cookie that is good for reading only
#[utoipa::path(post, path = "/sign-in", tag = "pages",
    request_body(content = SignIn, content_type = "application/x-www-form-urlencoded"),
    responses((status = 303, description = "To the front page")))]
pub async fn sign_in(
    State(app): State<Shared>,
    headers: HeaderMap,
    Form(form): Form<SignIn>,
) -> Reply<Response> {
    let hash = sha256(form.token.trim().as_bytes());
    app.token_holder(&hash).await?.ok_or_else(wrong_token)?;
    set_cookie(&app, &headers, &hash, COOKIE_LIFE_S)
}

/// Drop the cookie
#[utoipa::path(post, path = "/sign-out", tag = "pages", responses((status = 303, description = "To the front page")))]
pub async fn sign_out(State(app): State<Shared>, headers: HeaderMap) -> Reply<Response> {
    set_cookie(&app, &headers, "", 0)
}

fn set_cookie(app: &App, headers: &HeaderMap, value: &str, life_s: u64) -> Reply<Response> {
    if header_text(headers, "sec-fetch-site").is_some_and(|site| site != "same-origin") {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "another site cannot sign you in or out"));
    }
    let secure = if app.site.url(headers).starts_with("https:") { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={value}; Path=/; Max-Age={life_s}; HttpOnly; SameSite=Lax{secure}");
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response())
}
