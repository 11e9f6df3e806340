//! The grader's side of the wire. Nothing that the worker sends is believed, not even its length.

use std::io::Read;
use std::time::{Duration, Instant};

use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::wire::{self, Packed};
use arh_contract::{Failure, FailureKind, OrHost, Stage, Watch};
use arh_sandbox::{Blob, BlobWriter};
use ureq::SendBody;
use ureq::http::{StatusCode, Uri, header};

use crate::scorecard::Verified;
use crate::{Corpus, Scorecard};

const MAX_HEALTH_CHECK: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: u64 = 2 << 10;

#[derive(Clone)]
pub struct WorkerClient {
    url: String,
    agent: ureq::Agent,
}

impl std::str::FromStr for WorkerClient {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        if !url.parse::<Uri>().is_ok_and(|uri| uri.scheme_str() == Some("http") && uri.query().is_none()) {
            return Err("a worker's address looks like http://127.0.0.1:8080".into());
        }
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_connections(0)
            .input_buffer_size(256 << 10)
            .output_buffer_size(256 << 10);
        Ok(Self { url: url.trim_end_matches('/').into(), agent: config.build().new_agent() })
    }
}

impl WorkerClient {
    /// Has the worker compress the corpus, then verifies what came back.
    pub fn grade(
        &self,
        card: &mut Scorecard,
        corpus: &Corpus,
        startup_timeout: Duration,
        watch: &dyn Watch,
    ) -> Result<(Verified, Packed<Blob>), Failure> {
        arh_sandbox::check_host()?;
        watch.progress(Stage::AwaitWorker, None);
        card.timed("startup", || self.wait_until_ready(startup_timeout))?;
        watch.progress(Stage::Compress, None);
        let limits = card.limits();
        let packed = card.timed("exchange", || self.exchange(corpus, &limits))?;
        card.note_compression(Some(packed.usage));
        Ok((card.verify(corpus, &packed.archive, &packed.decompressor, watch)?, packed))
    }

    fn wait_until_ready(&self, patience: Duration) -> Result<(), Failure> {
        let started = Instant::now();
        loop {
            let left = patience
                .saturating_sub(started.elapsed())
                .clamp(Duration::from_millis(200), MAX_HEALTH_CHECK);
            let request =
                self.agent.get(format!("{}/healthz", self.url)).config().timeout_global(Some(left)).build();
            let last = match request.call() {
                Ok(response) if response.status() == StatusCode::OK => return Ok(()),
                Ok(response) => format!("it answered {}", response.status()),
                Err(error) => error.to_string(),
            };
            if started.elapsed() >= patience {
                let detail = format!("the worker at {} was not ready within {patience:?}: {last}", self.url);
                return Err(Failure::new(FailureKind::WorkerNotReady, detail));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn exchange(&self, corpus: &Corpus, limits: &Limits) -> Result<Packed<Blob>, Failure> {
        let (deadline, max_bytes) =
            (limits.exchange_deadline(corpus.size()), limits.max_reply_bytes(corpus.size()));
        let broken = |error| match error {
            ureq::Error::Timeout(_) => Failure::new(
                FailureKind::Timeout,
                format!("the exchange with the worker took over {deadline:?}"),
            ),
            error => {
                Failure::new(FailureKind::Connection, format!("the exchange with the worker broke: {error}"))
            }
        };
        let too_large = || {
            Failure::new(
                FailureKind::TooLarge,
                format!("the worker's reply is over {} bytes", commas(max_bytes)),
            )
        };

        let mut request = wire::write_request(corpus.name(), corpus.attachment().or_host("read the corpus")?);
        let post =
            self.agent.post(format!("{}/run", self.url)).config().timeout_global(Some(deadline)).build();
        let post =
            post.content_type("application/json").header(header::CONTENT_LENGTH, request.content_length());
        let (head, mut body) = post.send(SendBody::from_reader(&mut request)).map_err(broken)?.into_parts();
        if head.status != StatusCode::OK {
            let mut said = Vec::new();
            let _ = body.as_reader().take(MAX_ERROR_BYTES).read_to_end(&mut said);
            let detail = format!("the worker answered {}: {}", head.status, String::from_utf8_lossy(&said));
            return Err(Failure::new(FailureKind::Http(head.status.as_u16()), detail));
        }
        if body.content_length().is_some_and(|length| length > max_bytes) {
            return Err(too_large());
        }

        let mut splitter = wire::reply_splitter(BlobWriter::new);
        let (mut reader, mut buffer, mut received) = (body.as_reader(), vec![0; 256 << 10], 0);
        while let filled @ 1.. = reader.read(&mut buffer).map_err(|error| broken(error.into()))? {
            received += filled as u64;
            if received > max_bytes {
                return Err(too_large());
            }
            splitter.push(&buffer[..filled])?;
        }
        let Packed { archive, decompressor, usage } = wire::read_reply(splitter.finish()?)?;
        let seal = |file: BlobWriter| file.seal().or_host("seal the worker's files");
        Ok(Packed { archive: seal(archive)?, decompressor: seal(decompressor)?, usage })
    }
}
