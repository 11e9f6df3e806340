//! Requests, and their refusals as the ledger's own errors.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::time::Duration;

use arh_api::Error;
use arh_api::wire::Problem;
use arh_contract::text::commas;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Response, StatusCode, header};
use ureq::{Agent, Body, Proxy, RequestBuilder};
use url::{Host, Url};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_PATIENCE: Duration = Duration::from_secs(90);
/// Past the time that a long poll asked for.
const POLL_SLACK: Duration = Duration::from_secs(15);
const BODY_PATIENCE: Duration = Duration::from_secs(3600);
const MAX_DOCUMENT_BYTES: u64 = 1 << 30;

pub enum RequestError {
    /// The server, its proxy or its database is not there for now.
    Away(String),
    Blocked(String),
    Refused(Error),
}

impl From<RequestError> for Error {
    fn from(fault: RequestError) -> Self {
        match fault {
            RequestError::Away(reason) | RequestError::Blocked(reason) => Self::Host(reason),
            RequestError::Refused(error) => error,
        }
    }
}

pub struct Http {
    agent: Agent,
    url: String,
    authorization: Option<String>,
}

impl Http {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self, Error> {
        let is_plain = |url: &Url| url.query().or(url.fragment()).is_none() && url.username().is_empty();
        let url =
            Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url));
        let url =
            url.ok_or_else(|| Error::Usage("ARH_SERVER must be a URL such as http://127.0.0.1:8000".into()))?;
        if token.is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Usage("ARH_TOKEN must be one word, as `arh token create` printed it".into()));
        }
        let is_this_host = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        let config = Agent::config_builder()
            .tls_config(arh_cache::tls_config())
            .proxy(Proxy::try_from_env().filter(|_| !is_this_host))
            .user_agent(concat!("arh/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            // The token goes to ARH_SERVER alone.
            .max_redirects(0)
            // A kept connection may be to a server that has since restarted.
            .max_idle_connections(0)
            .timeout_connect(Some(CONNECT_PATIENCE))
            .timeout_send_body(Some(BODY_PATIENCE))
            .timeout_recv_body(Some(BODY_PATIENCE));
        Ok(Self {
            agent: config.build().new_agent(),
            url: url.as_str().trim_end_matches('/').into(),
            authorization: token.map(|token| format!("Bearer {token}")),
        })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, RequestError> {
        self.get_within(path, ANSWER_PATIENCE)
    }

    pub fn get_within<T: DeserializeOwned>(&self, path: &str, wait: Duration) -> Result<T, RequestError> {
        let request = self.signed(self.agent.get(self.url.clone() + path));
        self.document(request.config().timeout_global(Some(wait + POLL_SLACK)).build().call())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T, RequestError> {
        let body = serde_json::to_vec(body).expect("a request has only string keys");
        let request = self.signed(self.agent.post(self.url.clone() + path)).content_type("application/json");
        // Otherwise a refusal that comes before a large body is read would be lost with the connection.
        self.document(request.header(header::EXPECT, "100-continue").send(&body[..]))
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, RequestError> {
        self.whole(self.signed(self.agent.get(self.url.clone() + path)).call())
    }

    pub fn download(&self, path: &str, max_bytes: u64, to: &mut dyn Write) -> Result<(), RequestError> {
        let body = self.accepted(self.signed(self.agent.get(self.url.clone() + path)).call())?;
        io::copy(&mut body.into_reader().take(max_bytes), to).map(drop).map_err(|error| self.away(error))
    }

    fn signed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.authorization.iter().fold(request, |request, value| request.header(header::AUTHORIZATION, value))
    }

    fn document<T: DeserializeOwned>(
        &self,
        answer: Result<Response<Body>, ureq::Error>,
    ) -> Result<T, RequestError> {
        serde_json::from_slice(&self.whole(answer)?).map_err(|error| self.stranger(error))
    }

    fn whole(&self, answer: Result<Response<Body>, ureq::Error>) -> Result<Vec<u8>, RequestError> {
        let body = self.accepted(answer)?.into_with_config().limit(MAX_DOCUMENT_BYTES);
        body.read_to_vec().map_err(|error| self.away(error))
    }

    fn accepted(&self, answer: Result<Response<Body>, ureq::Error>) -> Result<Body, RequestError> {
        let (head, mut body) = answer.map_err(|error| self.away(error))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let problem = body.read_to_vec().ok().and_then(|text| serde_json::from_slice(&text).ok());
        let Some(Problem { error }) = problem else {
            let said = format!("it answered {}", head.status);
            return Err(if head.status.is_server_error() { self.away(said) } else { self.stranger(said) });
        };
        Err(RequestError::Refused(match head.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::Forbidden(error),
            StatusCode::NOT_FOUND => Error::NotFound(error),
            StatusCode::CONFLICT => Error::Conflict(error),
            StatusCode::TOO_MANY_REQUESTS => {
                let asked = head.headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
                let retry_after_s = asked.and_then(|seconds| seconds.parse().ok()).unwrap_or(1);
                Error::Quota {
                    message: format!("{error}; try again in {} s", commas(retry_after_s)),
                    retry_after_s,
                }
            }
            StatusCode::FAILED_DEPENDENCY => return Err(RequestError::Blocked(error)),
            status if status.is_server_error() => return Err(RequestError::Away(error)),
            _ => Error::Usage(error),
        }))
    }

    fn away(&self, cause: impl Display) -> RequestError {
        RequestError::Away(format!("cannot reach the server at {}: {cause}", self.url))
    }

    fn stranger(&self, cause: impl Display) -> RequestError {
        RequestError::Refused(Error::Usage(format!(
            "{} does not answer as this version of arh expects ({cause}); check ARH_SERVER",
            self.url
        )))
    }
}
