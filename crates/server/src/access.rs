//! Who is asking. Every request passes here before its body is read, whatever its route.

use arh_api::{Caller, Error, Role};
use arh_contract::digest::sha256;
use arh_ledger::Ledger;
use axum::Extension;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::app::{App, Shared};
use crate::connections::Connection;
use crate::headers::header_text;
use crate::refusal::{Refusal, Reply};

/// Holds the hash of a token, which is good for reading only. So no other site can write through a browser.
pub const COOKIE: &str = "arh_reader";
/// These only set and clear the cookie.
const SESSION_PATHS: &[&str] = &["/sign-in", "/sign-out"];
/// These tell nothing of a private challenge.
const OPEN_PATHS: &[&str] = &["/healthz", "/style.css", "/live.js", "/icon.svg"];

#[derive(Clone)]
pub struct Who {
    pub caller: Caller,
    token_hash: Option<String>,
}

impl Who {
    const VISITOR: Self = Self { caller: Caller::VISITOR, token_hash: None };

    /// For writing: each write checks the token again, so that none acts after it is revoked.
    pub fn ledger(&self, app: &App) -> Ledger {
        match &self.token_hash {
            // A guest's token is in no history.
            Some(hash) if app.site.guest.is_none() => app.ledger.with_token(hash),
            _ => app.ledger.clone(),
        }
    }

    /// For a request that lasts: the token may have been revoked since it began.
    pub async fn check_again(&self, app: &App) -> Reply<()> {
        let Some(hash) = &self.token_hash else { return Ok(()) };
        app.token_holder(hash).await?.map(drop).ok_or_else(wrong_token)
    }
}

impl FromRequestParts<Shared> for Who {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &Shared) -> Reply<Self> {
        request.extensions.get().cloned().ok_or_else(|| Refusal::unauthorized("this needs a token"))
    }
}

pub struct Owner(pub Who);

impl FromRequestParts<Shared> for Owner {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Reply<Self> {
        let who = Who::from_request_parts(request, app).await?;
        if who.caller.role == Role::Visitor {
            return Err(Refusal::unauthorized("this needs the owner's token"));
        }
        who.caller.must_be_owner()?;
        Ok(Self(who))
    }
}

pub fn wrong_token() -> Refusal {
    Refusal::unauthorized("the token is wrong or was revoked; ask the owner for a new one")
}

pub async fn admit(
    State(app): State<Shared>,
    Extension(connection): Extension<Connection>,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    // A proxy sends many people's requests over one connection.
    connection.set_user(&Caller::VISITOR);
    if let Some(host) = header_text(request.headers(), header::HOST)
        && !app.site.answers_to(host)
    {
        let message =
            format!("this server is not {host}; give it that name with --public-url or ARH_PUBLIC_URL");
        return Err(Refusal::new(StatusCode::MISDIRECTED_REQUEST, message));
    }
    // PostgreSQL's text cannot hold one.
    if request.uri().to_string().contains("%00") {
        return Err(Error::Usage("the address has a NUL character".into()).into());
    }
    let reads = request.method().is_safe();
    let who = identify(&app, request.headers(), reads).await?;
    connection.set_user(&who.caller);
    let path = request.uri().path();
    if who.caller.role == Role::Visitor && !SESSION_PATHS.contains(&path) {
        if !reads {
            let message = "this needs a token; ask the owner for one, and put it in ARH_TOKEN";
            return Err(Refusal::unauthorized(message));
        }
        let is_private = app.config().service.private || app.site.guest.is_some();
        if is_private && !OPEN_PATHS.contains(&path) {
            return Err(Refusal::unauthorized("this challenge is private, so reading needs a token too"));
        }
    }
    request.extensions_mut().insert(who);
    Ok(next.run(request).await)
}

async fn identify(app: &App, headers: &HeaderMap, reads: bool) -> Reply<Who> {
    let holder = async |hash: String| -> Reply<Option<Who>> {
        Ok(app.token_holder(&hash).await?.map(|caller| Who { caller, token_hash: Some(hash) }))
    };
    if let Some(authorization) = header_text(headers, header::AUTHORIZATION) {
        return holder(sha256(bearer_secret(authorization).as_bytes())).await?.ok_or_else(wrong_token);
    }
    match cookie(headers) {
        Some(hash) if reads => Ok(holder(hash).await?.unwrap_or(Who::VISITOR)),
        _ => Ok(Who::VISITOR),
    }
}

fn bearer_secret(authorization: &str) -> &str {
    match authorization.split_once(' ') {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => secret.trim(),
        _ => "",
    }
}

fn cookie(headers: &HeaderMap) -> Option<String> {
    let mut cookies = header_text(headers, header::COOKIE)?.split(';');
    cookies.find_map(|cookie| Some(cookie.trim().strip_prefix(COOKIE)?.strip_prefix('=')?.to_owned()))
}
