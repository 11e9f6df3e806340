//! Where readers reach the server, and which names it answers to.

use std::str::FromStr;

use arh_api::Caller;
use axum::http::{HeaderMap, header};
use url::{Host, Url};

use crate::headers::header_text;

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
    on_loopback: bool,
    public_url: Option<PublicUrl>,
    pub(crate) guest: Option<Guest>,
}

/// The only caller of a server that ignores the history's tokens, and that no visitor may read.
pub struct Guest {
    /// The SHA-256 of the token's secret.
    pub token_hash: String,
    pub caller: Caller,
}

impl Site {
    /// `address` is where the port is open on the machine, which for a container is not where the server listens.
    pub fn new(address: &str, public_url: Option<PublicUrl>) -> Self {
        let on_loopback = match host_of(address) {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            // In doubt, names are checked.
            Some(Host::Domain(_)) | None => true,
        };
        Self { on_loopback, public_url, guest: None }
    }

    /// A site on loopback.
    pub fn for_guest(guest: Guest) -> Self {
        Self { on_loopback: true, public_url: None, guest: Some(guest) }
    }

    /// As the reader reaches it.
    pub(crate) fn url(&self, headers: &HeaderMap) -> String {
        match &self.public_url {
            Some(url) => url.0.origin().ascii_serialization(),
            None => format!("http://{}", header_text(headers, header::HOST).unwrap_or_default()),
        }
    }

    /// Any web page can point a name of its own at 127.0.0.1, and then read what answers there.
    pub(crate) fn answers_to(&self, authority: &str) -> bool {
        let public_name = self.public_url.as_ref().and_then(|url| url.0.host_str());
        match host_of(authority) {
            _ if !self.on_loopback => true,
            Some(Host::Domain(name)) => name == "localhost" || Some(name.as_str()) == public_name,
            address => address.is_some(),
        }
    }
}

fn host_of(authority: &str) -> Option<Host> {
    Some(Url::parse(&format!("http://{authority}")).ok()?.host()?.to_owned())
}
