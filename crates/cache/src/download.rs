//! Fetches one file over HTTP. The caller checks its hash.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arh_contract::{Stage, Watch};
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

use crate::proxy::{is_within, proxy_for};

const MAX_REDIRECTS: usize = 8;
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));
/// Before each further try.
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(3)];

enum Trouble {
    /// The network's or the server's, and worth another try.
    Passing(String),
    Lasting(String),
}

impl From<ureq::Error> for Trouble {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::StatusCode(408 | 429 | 500..) => Self::Passing(error.to_string()),
            ureq::Error::StatusCode(_) | ureq::Error::BadUri(_) => Self::Lasting(error.to_string()),
            _ => Self::Passing(error.to_string()),
        }
    }
}

pub struct Download<'a> {
    pub url: &'a str,
    /// The hosts that may be asked, with their subdomains. Redirects are held to them too.
    pub egress: &'a [String],
    pub max_bytes: u64,
    pub stage: Stage,
}

/// Trusts the certificates that the system trusts.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but aws-lc adds minutes to a first build"
)]
pub fn tls_config() -> TlsConfig {
    TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build()
}

impl Download<'_> {
    pub fn to(&self, path: &Path, watch: &dyn Watch) -> Result<(), String> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let cause = match self.try_once(path, watch) {
                Ok(()) => return Ok(()),
                Err(Trouble::Lasting(cause)) => return Err(cause),
                Err(Trouble::Passing(cause)) => cause,
            };
            match pauses.next() {
                Some(_) if watch.cancelled() => return Err(cause),
                Some(pause) => std::thread::sleep(pause),
                None => return Err(format!("{cause} (tried {} times)", PAUSES.len() + 1)),
            }
        }
    }

    fn try_once(&self, path: &Path, watch: &dyn Watch) -> Result<(), Trouble> {
        let mut body = self.request()?;
        let expected = body.content_length();
        let unwritable = |error| Trouble::Lasting(format!("cannot write {}: {error}", path.display()));
        let mut file = File::create(path).map_err(unwritable)?;
        let mut reader = body.as_reader();
        let mut buffer = vec![0; 256 << 10];
        let mut received = 0;
        loop {
            let filled = reader.read(&mut buffer).map_err(ureq::Error::from)?;
            received += filled as u64;
            if filled == 0 {
                return Ok(());
            }
            if received > self.max_bytes {
                return Err(Trouble::Lasting("it is larger than the pinned file".into()));
            }
            if watch.cancelled() {
                return Err(Trouble::Lasting("cancelled".into()));
            }
            file.write_all(&buffer[..filled]).map_err(unwritable)?;
            watch.progress(self.stage, expected.map(|expected| received as f64 / expected as f64));
        }
    }

    fn request(&self) -> Result<ureq::Body, Trouble> {
        let mut url =
            Url::parse(self.url).map_err(|error| Trouble::Lasting(format!("it is not a URL: {error}")))?;
        for _ in 0..=MAX_REDIRECTS {
            let host = url.host_str().unwrap_or_default();
            if !self.egress.iter().any(|allowed| is_within(host, allowed)) {
                return Err(Trouble::Lasting(format!(
                    "{host:?} is not in `egress` under [build] in autoresearch.toml"
                )));
            }
            let agent = ureq::Agent::config_builder()
                .tls_config(tls_config())
                .proxy(proxy_for(&url).map_err(Trouble::Lasting)?)
                .max_redirects(0)
                .timeout_connect(PATIENCE)
                .timeout_per_read(PATIENCE)
                .build()
                .new_agent();
            let response = agent.get(url.as_str()).call()?;
            let location = response.headers().get("location").and_then(|value| value.to_str().ok());
            match location {
                Some(next) if response.status().is_redirection() => {
                    url = url
                        .join(next)
                        .map_err(|error| Trouble::Lasting(format!("it redirects to no URL: {error}")))?;
                }
                _ => return Ok(response.into_body()),
            }
        }
        Err(Trouble::Lasting("it redirects too often".into()))
    }
}
