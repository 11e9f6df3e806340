//! Fetches one file over HTTP. The caller checks its hash.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arh_contract::{Stage, Watch};
use ureq::tls::{RootCerts, TlsConfig};

const MAX_REDIRECTS: usize = 8;
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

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
        let mut body = self.request()?;
        let expected = body.content_length();
        let unwritable = |error| format!("cannot write {}: {error}", path.display());
        let mut file = File::create(path).map_err(unwritable)?;
        let (mut reader, mut buffer, mut received) = (body.as_reader(), vec![0; 256 << 10], 0);
        loop {
            let filled = reader.read(&mut buffer).map_err(|error| error.to_string())?;
            received += filled as u64;
            if filled == 0 {
                return Ok(());
            }
            if received > self.max_bytes {
                return Err("it is larger than the pinned file".into());
            }
            if watch.cancelled() {
                return Err("cancelled".into());
            }
            file.write_all(&buffer[..filled]).map_err(unwritable)?;
            watch.progress(self.stage, expected.map(|expected| received as f64 / expected as f64));
        }
    }

    fn request(&self) -> Result<ureq::Body, String> {
        let agent = ureq::Agent::config_builder()
            .tls_config(tls_config())
            .max_redirects(0)
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE)
            .build()
            .new_agent();
        let mut url = url::Url::parse(self.url).map_err(|error| format!("it is not a URL: {error}"))?;
        for _ in 0..=MAX_REDIRECTS {
            let host = url.host_str().unwrap_or_default();
            if !self.egress.iter().any(|allowed| host == allowed || host.ends_with(&format!(".{allowed}"))) {
                return Err(format!("{host:?} is not in `egress` under [build] in autoresearch.toml"));
            }
            let response = agent.get(url.as_str()).call().map_err(|error| error.to_string())?;
            let location = response.headers().get("location").and_then(|value| value.to_str().ok());
            match location.filter(|_| response.status().is_redirection()) {
                Some(next) => {
                    url = url.join(next).map_err(|error| format!("it redirects to no URL: {error}"))?
                }
                None => return Ok(response.into_body()),
            }
        }
        Err("it redirects too often".into())
    }
}
