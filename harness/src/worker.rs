//! The HTTP worker: runs the compressor on what it is sent, and answers with the archive and the decompressor.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use arh_contract::config::Limits;
use arh_contract::text::commas;
use arh_contract::wire::{self, Attachment, Output, PlaceInSet};
use arh_contract::{Config, Failure, HostError, HostErrorKind, OrHost, Side, Watch, separate};
use arh_sandbox::{Blob, BlobWriter, Compression, Executable};
use axum::body::{Body, HttpBody};
use axum::extract::connect_info::{Connected, IntoMakeServiceWithConnectInfo};
use axum::extract::{ConnectInfo, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::IncomingStream;
use axum::{Json, Router};
use futures_util::StreamExt;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::build::Programs;

/// A request may carry this much, or the challenge's corpus if that is larger.
const MIN_INPUT_CAP: u64 = 1 << 30;
/// More large requests wait unread, which bounds the memory that their data takes.
const MAX_RECEIVED: usize = 4;
/// Up to here a request takes none of those places, so that a few stalled clients hold nobody up.
const SMALL_BODY_BYTES: u64 = 1 << 20;
const MAX_SILENCE: Duration = Duration::from_secs(30);

struct Worker {
    programs: Programs,
    limits: Limits,
    max_body_bytes: u64,
    received: Semaphore,
    /// One compressor at a time, so that each has the machine that its caps assume.
    running: Arc<Semaphore>,
}

struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<HostError> for Refusal {
    fn from(error: HostError) -> Self {
        let status = match error.kind {
            HostErrorKind::NotJson => StatusCode::BAD_REQUEST,
            HostErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.detail().into())
    }
}

/// The client's socket. hyper misses that a client has gone if it sent anything after its request.
#[derive(Clone)]
pub struct Client(Arc<io::Result<OwnedFd>>);

impl Connected<IncomingStream<'_, TcpListener>> for Client {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // A folder takes an exchange for each file, and each would wait for a delayed acknowledgement.
        let _ = stream.io().set_nodelay(true);
        Self(stream.io().as_fd().try_clone_to_owned().into())
    }
}

impl Watch for Client {
    fn cancelled(&self) -> bool {
        let hung_up = PollFlags::from_bits_retain(nix::libc::POLLRDHUP);
        let has_gone =
            |socket: &OwnedFd| poll(&mut [PollFd::new(socket.as_fd(), hung_up)], PollTimeout::ZERO) == Ok(1);
        self.0.iter().any(has_gone)
    }
}

pub fn router(programs: Programs, config: &Config) -> IntoMakeServiceWithConnectInfo<Router, Client> {
    let worker = Worker {
        programs,
        limits: config.limits,
        max_body_bytes: wire::body_bytes_for(config.corpus.bytes.max(MIN_INPUT_CAP)),
        received: Semaphore::new(MAX_RECEIVED),
        running: Semaphore::new(1).into(),
    };
    let refuse = |status| {
        move || async move { Refusal(status, "the worker serves GET /healthz and POST /run".into()) }
    };
    Router::new()
        .route("/healthz", get(async || Json(json!({"ready": true}))))
        .route("/run", post(run))
        .route("/compress", get(async |worker: State<Arc<Worker>>| program(&worker.programs.compress)))
        .route("/decompress", get(async |worker: State<Arc<Worker>>| program(&worker.programs.decompress)))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED))
        .fallback(refuse(StatusCode::NOT_FOUND))
        .with_state(Arc::new(worker))
        .into_make_service_with_connect_info()
}

fn program(file: &Blob) -> Result<Vec<u8>, Refusal> {
    Ok(file.to_vec().or_host("read a program")?)
}

async fn run(
    State(worker): State<Arc<Worker>>,
    ConnectInfo(client): ConnectInfo<Client>,
    body: Body,
) -> Result<Response, Refusal> {
    worker.check_size(body.size_hint().lower())?;
    (*client.0).as_ref().or_host("watch the connection")?;
    let (request, _room) = worker.receive(body).await?;
    let place = wire::place_in_set(&request);
    let inputs = wire::read_request(request).map_err(|reason| Refusal(StatusCode::BAD_REQUEST, reason))?;
    let turn = worker.running.clone().acquire_owned().await.or_host("wait for a turn")?;

    let runner = worker.clone();
    let outputs = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        inputs
            .into_iter()
            .map(|input| separate(runner.pack(input, place, &client)))
            .collect::<Result<Vec<_>, _>>()
    });
    let mut reply = wire::write_reply(outputs.await.or_host("run the compressor")??);

    let headers = [
        (header::CONTENT_TYPE, "application/json".into()),
        (header::CONTENT_LENGTH, reply.content_length().to_string()),
    ];
    let pieces = futures_util::stream::iter(std::iter::from_fn(move || reply.next_piece().transpose()));
    Ok((headers, Body::from_stream(pieces)).into_response())
}

impl Worker {
    fn check_size(&self, body_bytes: u64) -> Result<(), Refusal> {
        if body_bytes <= self.max_body_bytes {
            return Ok(());
        }
        Err(Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {} bytes", commas(self.max_body_bytes)),
        ))
    }

    async fn receive(
        &self,
        body: Body,
    ) -> Result<(wire::Document<BlobWriter>, Option<SemaphorePermit<'_>>), Refusal> {
        let bad_request = |reason| Refusal(StatusCode::BAD_REQUEST, reason);
        let silent =
            |_| Refusal(StatusCode::REQUEST_TIMEOUT, format!("the body stalled for {MAX_SILENCE:?}"));
        let mut pieces = body.into_data_stream();
        let mut bytes = 0;
        let mut place = None;
        let mut splitter = Ok(wire::request_splitter(BlobWriter::new));
        // A bad body is read to its end too: most clients look for an answer only once they have sent it all.
        while let Some(piece) = tokio::time::timeout(MAX_SILENCE, pieces.next()).await.map_err(silent)? {
            let piece = piece.map_err(|error| bad_request(format!("the body was cut off: {error}")))?;
            bytes += piece.len() as u64;
            self.check_size(bytes)?;
            if bytes > SMALL_BODY_BYTES && place.is_none() {
                place = Some(self.received.acquire().await.or_host("wait for a turn")?);
            }
            splitter = splitter.and_then(|mut splitter| splitter.push(&piece).map(|()| splitter));
        }
        Ok((splitter?.finish()?, place))
    }

    fn pack(
        &self,
        input: BlobWriter,
        place: Option<PlaceInSet>,
        client: &Client,
    ) -> Result<Output<Attachment>, Failure> {
        if client.cancelled() {
            return Err(Failure::cancelled());
        }
        let compressor = &Executable::check(self.programs.compress.clone(), Side::Compress)?;
        let input = &input.seal().and_then(|blob| blob.open()).or_host("seal the input")?;
        let attempt = Compression { compressor, input, limits: &self.limits, watch: client }.run();
        let archive = attempt.result?.attachment(u64::MAX).or_host("read the archive")?;
        // One byte past the cap shows the grader that it is too large, and still fits the exchange.
        let decompressor = || self.programs.decompress.attachment(self.limits.max_decompressor_bytes + 1);
        let is_wanted = place != Some(PlaceInSet::Later);
        Ok(Output {
            archive,
            decompressor: is_wanted.then(decompressor).transpose().or_host("read the decompressor")?,
            usage: attempt.usage.unwrap_or_default(),
            wall_s: place.is_some().then_some(attempt.own_time.as_secs_f64()),
            first_denied: attempt.first_denied,
        })
    }
}
