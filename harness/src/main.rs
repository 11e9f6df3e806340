//! arh-worker: serves the two programs in a folder.

use std::fmt::Display;
use std::path::PathBuf;
use std::process::exit;

use arh_contract::Config;
use arh_harness::{Programs, worker};
use arh_sandbox::Blob;
use clap::Parser;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

const BAD_USAGE: i32 = 2;
const HOST_ERROR: i32 = 3;

/// Runs a compressor in the sandbox for whoever posts to /run.
#[derive(Parser)]
#[command(name = "arh-worker", version)]
struct Arguments {
    /// The folder that `arh build` wrote `compress` and `decompress` to
    #[arg(long, value_name = "DIR")]
    bin: PathBuf,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// The challenge's file [default: ./autoresearch.toml if it is there, else enwik8's rules]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

fn or_exit<T>(result: Result<T, impl Display>, status: i32, doing: impl Display) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("arh-worker: cannot {doing}: {error}");
        exit(status)
    })
}

#[tokio::main(worker_threads = 2)]
async fn main() {
    let arguments = Arguments::parse();
    let config =
        or_exit(Config::load_or_default(arguments.config.as_deref()), BAD_USAGE, "use the challenge's file");
    let [compress, decompress] = ["compress", "decompress"].map(|name| {
        let path = arguments.bin.join(name);
        or_exit(Blob::from_path(&path), BAD_USAGE, format_args!("read {}", path.display()))
    });
    or_exit(arh_sandbox::check_host(), HOST_ERROR, "work on this host");

    // As a container's first process it would otherwise ignore these.
    let [mut terminate, mut interrupt] = [SignalKind::terminate(), SignalKind::interrupt()]
        .map(|kind| or_exit(signal(kind), HOST_ERROR, "handle signals"));
    let listening = format!("listen on {}", arguments.listen);
    let listener = or_exit(TcpListener::bind(&arguments.listen).await, HOST_ERROR, &listening);
    eprintln!("arh-worker: listening on http://{}", or_exit(listener.local_addr(), HOST_ERROR, &listening));
    tokio::select! {
        served = axum::serve(listener, worker::router(Programs { compress, decompress }, &config)) => {
            or_exit(served, HOST_ERROR, "serve");
        }
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // Returning would wait for a running compressor; exiting kills it.
    exit(0)
}
