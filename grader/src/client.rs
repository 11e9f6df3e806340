//! The grader's side of the wire. Nothing that the worker sends is believed, not even its length.

use std::io::{Read, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::wire::{self, Output, Packed, PlaceInSet};
use arh_contract::{Failure, HostError, HostErrorKind, OrHost, Side, Stage, Watch};
use arh_sandbox::{Attempt, Blob, BlobWriter, Compression, Executable, is_call_name};
use ureq::http::{Response, StatusCode, Uri, header};
use ureq::{Agent, Body, SendBody};

use crate::corpus::Corpus;
use crate::dataset::Dataset;
use crate::pass::Turn;
use crate::scorecard::{Scorecard, admit_decompressor};

const MAX_HEALTH_CHECK: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(50);
const TIME_FOR_EACH_ITEM: Duration = Duration::from_millis(100);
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
    /// Gets the dataset compressed by the worker's codec. What comes back has yet to be verified.
    pub fn compress(
        &self,
        card: &mut Scorecard,
        dataset: &Dataset,
        startup_timeout: Duration,
        watch: &dyn Watch,
    ) -> Result<Packed<Blob>, Failure> {
        watch.progress(Stage::AwaitWorker, None);
        card.timed("startup", || self.wait_until_ready(startup_timeout, watch))?;
        watch.progress(Stage::Compress, None);
        // A worker runs one compressor at a time.
        card.set_threads(1);
        if card.must_run_compressor() {
            return self.compress_here(card, dataset, watch);
        }
        let started = Instant::now();
        let deadline = deadline(&card.limits(), dataset);
        let files = within(deadline, watch, |agent| self.compress_there(agent, card, dataset, watch));
        card.note_time("exchange", started.elapsed());
        files
    }

    fn compress_there(
        &self,
        agent: &Agent,
        card: &mut Scorecard,
        dataset: &Dataset,
        watch: &dyn Watch,
    ) -> Result<Packed<Blob>, Failure> {
        let decompressor = OnceLock::new();
        let exchange = |turn: &Turn| {
            let place = if turn.index == 0 { PlaceInSet::First } else { PlaceInSet::Later };
            let max_bytes = turn.limits.max_reply_bytes(turn.content.size());
            let output =
                self.exchange(agent, turn.content, dataset.is_folder().then_some(place), max_bytes)?;
            if let Some(sent) = output.decompressor {
                decompressor.get_or_init(|| sent);
            }
            Ok(Attempt {
                usage: Some(output.usage),
                // These two are only hints, so a bad value is dropped and changes no outcome.
                own_time: Duration::try_from_secs_f64(output.wall_s.unwrap_or_default()).unwrap_or_default(),
                first_denied: output.first_denied.filter(|call| is_call_name(call)),
                ..Attempt::of(Ok(output.archive))
            })
        };
        let attempt = card.compress(dataset, watch, |turn| exchange(turn).unwrap_or_else(Attempt::failed));
        Ok(Packed {
            archive: attempt.result?,
            decompressor: decompressor.into_inner().expect("the first output has the decompressor"),
            usage: attempt.usage.unwrap_or_default(),
        })
    }

    /// A worker could claim any size or speed for its compressor, so one that is counted or timed runs on this side.
    fn compress_here(
        &self,
        card: &mut Scorecard,
        dataset: &Dataset,
        watch: &dyn Watch,
    ) -> Result<Packed<Blob>, Failure> {
        let limits = card.limits();
        let fetch = |agent: &Agent| {
            let program = |side| self.fetch_program(agent, side, limits.max_build_file_bytes());
            Ok((program(Side::Compress)?, program(Side::Decompress)?))
        };
        let (compressor, decompressor) =
            card.timed("exchange", || within(limits.exchange_deadline(0), watch, fetch))?;
        let compressor = &Executable::check(compressor, Side::Compress)?;
        admit_decompressor(&decompressor, &limits, card.format())?;
        card.note_compressor(compressor);
        let started = Instant::now();
        let attempt = card.compress(dataset, watch, |&Turn { content, limits, watch, .. }| {
            Compression { compressor, input: content.file(), limits, watch }.run()
        });
        card.note_time("compress", started.elapsed());
        Ok(Packed { archive: attempt.result?, decompressor, usage: attempt.usage.unwrap_or_default() })
    }

    fn fetch_program(&self, agent: &Agent, side: Side, max_bytes: u64) -> Result<Blob, Failure> {
        let mut program = BlobWriter::new().or_host("store the body")?;
        let reply = agent.get(format!("{}/{side}", self.url)).call();
        receive(reply, max_bytes, |piece| program.write_all(piece).or_host("store the body"))?;
        Ok(program.seal().or_host("seal the worker's files")?)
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

    fn exchange(
        &self,
        agent: &Agent,
        content: &Corpus,
        place: Option<PlaceInSet>,
        max_bytes: u64,
    ) -> Result<Output<Blob>, Failure> {
        let data = content.attachment().or_host("read the corpus")?;
        let mut request = wire::write_request(content.name(), data, place);
        let post = agent
            .post(format!("{}/run", self.url))
            .content_type("application/json")
            .header(header::CONTENT_LENGTH, request.content_length());
        let mut splitter = wire::reply_splitter(BlobWriter::new);
        receive(post.send(SendBody::from_reader(&mut request)), max_bytes, |piece| splitter.push(piece))?;

        let Output { archive, decompressor, usage, wall_s, first_denied } =
            wire::read_reply(splitter.finish()?, place)?;
        let seal = |file: BlobWriter| file.seal().or_host("seal the worker's files");
        let decompressor = decompressor.map(seal).transpose()?;
        Ok(Output { archive: seal(archive)?, decompressor, usage, wall_s, first_denied })
    }
}

/// For all of a dataset's exchanges. A folder's last item may start just within the caps, and use them again.
fn deadline(limits: &Limits, dataset: &Dataset) -> Duration {
    let for_one_file = limits.exchange_deadline(dataset.size());
    if !dataset.is_folder() {
        return for_one_file;
    }
    for_one_file + limits.exchange_deadline(0) + TIME_FOR_EACH_ITEM * dataset.items().len() as u32
}

/// Gives `take` the body of a good reply, a piece at a time.
fn receive(
    reply: Result<Response<Body>, ureq::Error>,
    max_bytes: u64,
    mut take: impl FnMut(&[u8]) -> Result<(), HostError>,
) -> Result<(), HostError> {
    let broken = |error: ureq::Error| {
        HostError::of_kind(HostErrorKind::Connection, format!("the exchange with the worker broke: {error}"))
    };
    let too_large = || {
        HostError::of_kind(
            HostErrorKind::TooLarge,
            format!("the worker's reply is over {} bytes", commas(max_bytes)),
        )
    };

    let (head, mut body) = reply.map_err(broken)?.into_parts();
    if head.status != StatusCode::OK {
        let mut said = Vec::new();
        let _ = body.as_reader().take(MAX_ERROR_BYTES).read_to_end(&mut said);
        let detail = format!("the worker answered {}: {}", head.status, String::from_utf8_lossy(&said));
        return Err(HostError::of_kind(HostErrorKind::Http(head.status.as_u16()), detail));
    }
    if body.content_length().is_some_and(|length| length > max_bytes) {
        return Err(too_large());
    }
    let mut reader = body.as_reader();
    let mut buffer = vec![0; 256 << 10];
    let mut received = 0;
    while let filled @ 1.. = reader.read(&mut buffer).map_err(|error| broken(error.into()))? {
        received += filled as u64;
        if received > max_bytes {
            return Err(too_large());
        }
        take(&buffer[..filled])?;
    }
    Ok(())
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
