//! Who is asking. Every request passes here before its body is read, whatever its route.

use std::str::FromStr;

use arh_api::{Caller, Role};
use arh_contract::digest::sha256;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use url::{Host, Url};

use crate::app::{App, Shared};
use crate::refusal::{Refusal, Reply};

/// Holds the hash of a token, which is good for reading only. So no other site can write through a browser.
pub const COOKIE: &str = "arh_reader";
/// These only set and clear the cookie.
const SESSION_PATHS: &[&str] = &["/sign-in", "/sign-out"];
/// These tell nothing of a private challenge.
const OPEN_PATHS: &[&str] = &["/healthz", "/style.css", "/live.js", "/icon.svg"];

const BROWSER_RULES: &[(&str, &str)] = &[
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Where a proxy offers the server.
#[derive(Clone, Debug)]
pub struct PublicUrl(Url);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_root = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
        let url =
            Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_root(url));
        url.map(Self).ok_or("write a site's root, such as https://contest.example")
    }
}

pub struct Site {
    pub on_loopback: bool,
    pub public_url: Option<PublicUrl>,
}

impl Site {
    /// As the reader reaches it.
    pub fn url(&self, headers: &HeaderMap) -> String {
        match &self.public_url {
            Some(url) => url.0.origin().ascii_serialization(),
            None => format!("http://{}", header_text(headers, header::HOST).unwrap_or_default()),
        }
    }

    /// Any web page can point a name of its own at 127.0.0.1, and then read what answers there.
    fn answers_to(&self, authority: &str) -> bool {
        let public_name = self.public_url.as_ref().and_then(|url| url.0.host_str());
        !self.on_loopback
            || Url::parse(&format!("http://{authority}")).is_ok_and(|url| match url.host() {
                Some(Host::Domain(name)) => name == "localhost" || Some(name) == public_name,
                address => address.is_some(),
            })
    }
}

#[derive(Clone)]
pub struct Who {
    pub caller: Caller,
    token_hash: Option<String>,
}

impl Who {
    /// For an answer that lasts: the token may have been revoked since it began.
    pub async fn may_still_read(&self, app: &App) -> arh_api::Result<bool> {
        match &self.token_hash {
            Some(hash) => Ok(app.ledger.token_holder(hash).await?.is_some()),
            None => Ok(true),
        }
    }
}

impl FromRequestParts<Shared> for Who {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &Shared) -> Reply<Self> {
        request.extensions.get().cloned().ok_or_else(|| unauthorized("this needs a token"))
    }
}

pub struct Owner(pub Caller);

impl FromRequestParts<Shared> for Owner {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Shared) -> Reply<Self> {
        let Who { caller, .. } = Who::from_request_parts(request, app).await?;
        if caller.role == Role::Visitor {
            return Err(unauthorized("this needs the owner's token"));
        }
        caller.must_be_owner()?;
        Ok(Self(caller))
    }
}

pub fn unauthorized(message: &str) -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, message)
}

pub fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub async fn admit(State(app): State<Shared>, mut request: Request, next: Next) -> Reply<Response> {
    if let Some(host) = header_text(request.headers(), header::HOST).filter(|host| !app.site.answers_to(host))
    {
        let message = format!("this server is not {host}; behind a proxy, start it with --public-url");
        return Err(Refusal::new(StatusCode::MISDIRECTED_REQUEST, message));
    }
    let reads = request.method().is_safe();
    let who = identify(&app, request.headers(), reads).await?;
    let path = request.uri().path();
    if who.caller.role == Role::Visitor && !SESSION_PATHS.contains(&path) {
        if !reads {
            return Err(unauthorized("this needs a token; ask the owner for one, and put it in ARH_TOKEN"));
        }
        if app.config().service.private && !OPEN_PATHS.contains(&path) {
            return Err(unauthorized("this challenge is private, so reading needs a token too"));
        }
    }
    request.extensions_mut().insert(who);
    Ok(next.run(request).await)
}

async fn identify(app: &App, headers: &HeaderMap, reads: bool) -> Reply<Who> {
    let bearer = header_text(headers, header::AUTHORIZATION).map(|value| {
        let secret = value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        sha256(secret.map_or("", |(_, secret)| secret.trim()).as_bytes())
    });
    let cookie = || {
        let mut cookies = header_text(headers, header::COOKIE).filter(|_| reads)?.split(';');
        cookies.find_map(|cookie| Some(cookie.trim().strip_prefix(COOKIE)?.strip_prefix('=')?.to_owned()))
    };
    if let Some(hash) = bearer.clone().or_else(cookie)
        && let Some(caller) = app.ledger.token_holder(&hash).await?
    {
        return Ok(Who { caller, token_hash: Some(hash) });
    }
    match bearer {
        Some(_) => Err(unauthorized("the token is wrong or was revoked; ask the owner for a new one")),
        None => Ok(Who { caller: Caller::VISITOR, token_hash: None }),
    }
}

pub async fn confine_browser(mut response: Response) -> Response {
    for (name, value) in BROWSER_RULES {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
