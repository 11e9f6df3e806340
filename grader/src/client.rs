//! The grader's side of the wire. Nothing that the worker sends is believed, not even its length.

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use arh_contract::text::commas;
use arh_contract::wire::{self, Output, Packed};
use arh_contract::{Failure, HostError, HostErrorKind, OrHost, Stage, Watch};
use arh_sandbox::{Blob, BlobWriter, is_call_name};
use ureq::http::{StatusCode, Uri, header};
use ureq::{Agent, SendBody};

use crate::corpus::Corpus;
use crate::scorecard::Scorecard;

const MAX_HEALTH_CHECK: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(50);
const MAX_ERROR_BYTES: u64 = 2 << 10;

#[derive(Clone)]
pub struct WorkerClient {
    url: String,
}

impl std::str::FromStr for WorkerClient {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        if !url.parse::<Uri>().is_ok_and(|uri| uri.scheme_str() == Some("http") && uri.query().is_none()) {
            return Err("a worker's address looks like http://127.0.0.1:8080".into());
        }
        Ok(Self { url: url.trim_end_matches('/').into() })
    }
}

impl WorkerClient {
    /// Has the worker compress the corpus. What comes back has yet to be verified.
    pub fn compress(
        &self,
        card: &mut Scorecard,
        corpus: &Corpus,
        startup_timeout: Duration,
        watch: &dyn Watch,
    ) -> Result<Packed<Blob>, Failure> {
        watch.progress(Stage::AwaitWorker, None);
        card.timed("startup", || self.wait_until_ready(startup_timeout, watch))?;
        watch.progress(Stage::Compress, None);
        let limits = card.limits();
        let deadline = limits.exchange_deadline(corpus.size());
        let max_bytes = limits.max_reply_bytes(corpus.size());
        let Output { files, first_denied } = card
            .timed("exchange", || within(deadline, watch, |agent| self.exchange(agent, corpus, max_bytes)))?;
        // It is only a hint, so a bad value is dropped and changes no outcome.
        card.note_compression(Some(files.usage), first_denied.filter(|call| is_call_name(call)));
        Ok(files)
    }

    fn wait_until_ready(&self, patience: Duration, watch: &dyn Watch) -> Result<(), HostError> {
        let started = Instant::now();
        while !watch.cancelled() {
            let left = patience
                .saturating_sub(started.elapsed())
                .clamp(Duration::from_millis(200), MAX_HEALTH_CHECK);
            let last = match agent(left).get(format!("{}/healthz", self.url)).call() {
                Ok(response) if response.status() == StatusCode::OK => return Ok(()),
                Ok(response) => format!("it answered {}", response.status()),
                Err(error) => error.to_string(),
            };
            if started.elapsed() >= patience {
                let detail = format!("the worker at {} was not ready within {patience:?}: {last}", self.url);
                return Err(HostError::of_kind(HostErrorKind::WorkerNotReady, detail));
            }
            std::thread::sleep(PAUSE);
        }
        Err(HostError::cancelled())
    }

    fn exchange(&self, agent: &Agent, corpus: &Corpus, max_bytes: u64) -> Result<Output<Blob>, Failure> {
        let broken = |error: ureq::Error| {
            Failure::new(HostErrorKind::Connection, format!("the exchange with the worker broke: {error}"))
        };
        let too_large = || {
            Failure::new(
                HostErrorKind::TooLarge,
                format!("the worker's reply is over {} bytes", commas(max_bytes)),
            )
        };

        let mut request = wire::write_request(corpus.name(), corpus.attachment().or_host("read the corpus")?);
        let post = agent
            .post(format!("{}/run", self.url))
            .content_type("application/json")
            .header(header::CONTENT_LENGTH, request.content_length());
        let (head, mut body) = post.send(SendBody::from_reader(&mut request)).map_err(broken)?.into_parts();
        if head.status != StatusCode::OK {
            let mut said = Vec::new();
            let _ = body.as_reader().take(MAX_ERROR_BYTES).read_to_end(&mut said);
            let detail = format!("the worker answered {}: {}", head.status, String::from_utf8_lossy(&said));
            return Err(Failure::new(HostErrorKind::Http(head.status.as_u16()), detail));
        }
        if body.content_length().is_some_and(|length| length > max_bytes) {
            return Err(too_large());
        }

        let mut splitter = wire::reply_splitter(BlobWriter::new);
        let mut reader = body.as_reader();
        let mut buffer = vec![0; 256 << 10];
        let mut received = 0;
        while let filled @ 1.. = reader.read(&mut buffer).map_err(|error| broken(error.into()))? {
            received += filled as u64;
            if received > max_bytes {
                return Err(too_large());
            }
            splitter.push(&buffer[..filled])?;
        }
        let Output { files, first_denied } = wire::read_reply(splitter.finish()?)?;
        let seal = |file: BlobWriter| file.seal().or_host("seal the worker's files");
        let files = Packed {
            archive: seal(files.archive)?,
            decompressor: seal(files.decompressor)?,
            usage: files.usage,
        };
        Ok(Output { files, first_denied })
    }
}

fn agent(timeout: Duration) -> Agent {
    let config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .input_buffer_size(256 << 10)
        .output_buffer_size(256 << 10);
    config.build().new_agent()
}

/// Does `exchange`, and hangs up at the deadline or when cancelled.
///
/// ureq's own timeout is not enough: it starts again each time that the worker reads a little of one write.
fn within<T>(
    deadline: Duration,
    watch: &dyn Watch,
    exchange: impl FnOnce(&Agent) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let started = Instant::now();
    let agent = &agent(deadline + 10 * PAUSE);
    let interruption = || match watch.cancelled() {
        true => Some(Failure::cancelled()),
        false => (started.elapsed() >= deadline).then(|| {
            Failure::new(
                HostErrorKind::Timeout,
                format!("the exchange with the worker took over {deadline:?}"),
            )
        }),
    };
    std::thread::scope(|scope| {
        let (_under_way, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                if interruption().is_some() {
                    return agent.clone().shutdown();
                }
            }
        });
        exchange(agent).map_err(|failure| interruption().unwrap_or(failure))
    })
}
