//! Accepts connections, and bounds what each can hold.

use std::io;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::serve::Listener;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tower::ServiceExt;

use crate::connections::Connections;

const MAX_CONNECTIONS: u64 = 2048;
/// Its socket and a file that it downloads, and as many again for the jobs and the database.
const DESCRIPTORS_A_CONNECTION: u64 = 4;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// It also ends a connection that is idle between requests.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_UNSENT_BYTES_IN_KERNEL: u32 = 128 << 10;
/// How long a download in progress may hold up a stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    shutdown: impl Future<Output = ()>,
) -> io::Result<()> {
    let mut connections = Connections::new(connection_limit()?);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT);
    http.max_header_size(MAX_HEAD_BYTES).max_buf_size(MAX_HEAD_BYTES);
    // Otherwise hyper may copy an answer, and the copy counts in nobody's share.
    http.writev(true);
    let graceful = GracefulShutdown::new();
    let mut shutdown = pin!(shutdown);
    loop {
        let (stream, peer) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            () = &mut shutdown => break,
        };
        if let Err(error) = configure(&stream) {
            tracing::debug!("cannot set the limits of the connection from {peer}: {error}");
        }
        let place = connections.add(peer.ip()).await;
        let connection = place.connection.clone();
        let service = router.clone().map_request(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(connection.clone());
            request
        });
        let serving = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
        let serving = graceful.watch(serving);
        tokio::spawn(async move {
            if let Some(Err(error)) = place.close.run_until_cancelled(serving).await {
                tracing::debug!("the connection from {peer} ended: {error}");
            }
            drop(place);
        });
    }
    drop(listener);
    let _ = tokio::time::timeout(STOP_TIMEOUT, graceful.shutdown()).await;
    Ok(())
}

/// Raises the process's limit on descriptors as far as that helps and is allowed.
fn connection_limit() -> io::Result<usize> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let descriptors = hard.min(MAX_CONNECTIONS * DESCRIPTORS_A_CONNECTION);
    if descriptors > soft {
        setrlimit(Resource::RLIMIT_NOFILE, descriptors, hard)?;
    }
    Ok((descriptors / DESCRIPTORS_A_CONNECTION) as usize)
}

fn configure(stream: &TcpStream) -> io::Result<()> {
    let socket = SockRef::from(stream);
    // hyper has no timeout for writes. The kernel's covers a peer that is gone, and one that does not read.
    socket.set_tcp_user_timeout(Some(WRITE_TIMEOUT))?;
    socket.set_tcp_notsent_lowat(MAX_UNSENT_BYTES_IN_KERNEL)?;
    // An event is a small write that must not wait for the next.
    stream.set_nodelay(true)
}
