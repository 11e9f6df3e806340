//! arh-worker: serves the two programs in a folder, and does the chores of its own image.

use std::fmt::Display;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::exit;
use std::time::Duration;

use arh_cache::Cache;
use arh_contract::tree::TreeError;
use arh_contract::{Config, Failure, FaultKind, HostError, OrHost, Outcome, Tree, Unwatched};
use arh_harness::{Build, Language, Programs, Toolchain, Variant, worker};
use arh_sandbox::Blob;
use clap::{Parser, Subcommand};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

const INVALID: i32 = 1;
const BAD_USAGE: i32 = 2;
const HOST_ERROR: i32 = 3;
/// All that Docker understands of a failed health check.
const UNHEALTHY: i32 = 1;
const PROGRAM_NAMES: [&str; 2] = ["compress", "decompress"];

/// Runs a compressor in the sandbox for whoever posts to /run.
#[derive(Parser)]
#[command(name = "arh-worker", version, subcommand_negates_reqs = true)]
struct Arguments {
    /// The folder that `arh build` wrote `compress` and `decompress` to
    #[arg(long, value_name = "DIR", required = true)]
    bin: Option<PathBuf>,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", global = true)]
    listen: String,
    /// The challenge's file [default: ./autoresearch.toml if it is there, else enwik8's rules]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    #[command(subcommand)]
    chore: Option<Chore>,
}

#[derive(Subcommand)]
enum Chore {
    /// Fetch the toolchain and build libc, which the first build would otherwise do
    Prepare {
        /// Build libc++ too
        #[arg(long)]
        cxx: bool,
    },
    /// The fixed build, where there is no `arh`
    Build {
        #[arg(long, value_name = "DIR")]
        src: PathBuf,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Train on this copy of the challenge's public files
        #[arg(long, value_name = "PATH")]
        public_files: Option<PathBuf>,
        /// Print a failure as one line of JSON
        #[arg(long, env = "ARH_FAILURE_AS_JSON")]
        failure_as_json: bool,
    },
    /// Exit 0 if the worker at --listen is ready
    Health,
}

fn or_exit<T>(result: Result<T, impl Display>, status: i32, doing: impl Display) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("arh-worker: cannot {doing}: {error}");
        exit(status)
    })
}

fn main() {
    let arguments = Arguments::parse();
    or_exit(arh_sandbox::prepare_process(), HOST_ERROR, "work on this host");
    let mut config =
        or_exit(Config::load_or_default(arguments.config.as_deref()), BAD_USAGE, "use the challenge's file");
    match (arguments.chore, arguments.bin) {
        (Some(Chore::Prepare { cxx }), _) => or_exit(prepare(&config, cxx), HOST_ERROR, "prepare to build"),
        (Some(Chore::Build { src, out, public_files, failure_as_json }), _) => {
            config.corpus.path = public_files.or(config.corpus.path);
            if let Err(failure) = build(&config, &src, &out) {
                match failure_as_json {
                    true => eprintln!("arh-worker: {}", serde_json::json!(failure)),
                    false => eprintln!("arh-worker: {failure}"),
                }
                exit(if failure.outcome() == Outcome::Invalid { INVALID } else { HOST_ERROR })
            }
        }
        (Some(Chore::Health), _) => or_exit(ask_health(&arguments.listen), UNHEALTHY, "reach the worker"),
        (None, Some(bin)) => serve(&config, &bin, &arguments.listen),
        (None, None) => unreachable!("clap requires one of the two"),
    }
}

fn prepare(config: &Config, cxx: bool) -> Result<(), HostError> {
    let toolchain = Toolchain::find_or_fetch(&Cache::locate()?, &config.build.egress, &Unwatched)?;
    let language = if cxx { Language::Cxx } else { Language::C };
    toolchain.prepare(language, &config.build.egress, &Unwatched)
}

fn build(config: &Config, src: &Path, out: &Path) -> Result<(), Failure> {
    let tree = &match Tree::load(src, config.submission.max_tree_bytes) {
        Err(TreeError::Refused(reason)) => return Err(Failure::new(FaultKind::BuildFailed, reason)),
        loaded => or_exit(loaded, BAD_USAGE, "build"),
    };
    let built =
        Build { cache: &Cache::locate()?, config, tree, variant: &Variant::default(), watch: &Unwatched }
            .run()?;
    eprint!("{}", built.warnings);
    for (name, program) in PROGRAM_NAMES.into_iter().zip([built.compress, built.decompress]) {
        let path = out.join(name);
        fs::create_dir_all(out)
            .and_then(|()| fs::write(&path, program.to_vec()?))
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o755)))
            .or_host(format_args!("write {}", path.display()))?;
    }
    Ok(())
}

fn ask_health(address: &str) -> Result<(), ureq::Error> {
    let request = ureq::get(format!("http://{address}/healthz")).config();
    request.proxy(None).timeout_global(Some(Duration::from_secs(4))).build().call().map(drop)
}

#[tokio::main(worker_threads = 2)]
async fn serve(config: &Config, bin: &Path, address: &str) {
    let [compress, decompress] = PROGRAM_NAMES.map(|name| {
        let is_built = config.metric.format.programs().contains(&name);
        let path = if is_built { bin.join(name) } else { "/dev/null".into() };
        or_exit(Blob::from_path(&path), BAD_USAGE, format_args!("read {}", path.display()))
    });
    or_exit(arh_sandbox::check_host(), HOST_ERROR, "work on this host");

    // As a container's first process it would otherwise ignore these.
    let [mut terminate, mut interrupt] = [SignalKind::terminate(), SignalKind::interrupt()]
        .map(|kind| or_exit(signal(kind), HOST_ERROR, "handle signals"));
    let listening = format!("listen on {address}");
    let listener = or_exit(TcpListener::bind(address).await, HOST_ERROR, &listening);
    eprintln!("arh-worker: listening on http://{}", or_exit(listener.local_addr(), HOST_ERROR, &listening));
    tokio::select! {
        served = axum::serve(listener, worker::router(Programs { compress, decompress, model: None, warnings: String::new() }, config)) => {
            or_exit(served, HOST_ERROR, "serve");
        }
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    // Returning would wait for a running compressor; exiting kills it.
    exit(0)
}
