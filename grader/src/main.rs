//! arh-grader: grades one worker and writes result.json.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arh_contract::text::commas;
use arh_contract::{Config, Failure, OrHost, Unwatched};
use arh_grader::{Corpus, PinnedCorpus, ResultFolder, Scorecard, WorkerClient};
use clap::Parser;
use signal_hook::consts::{SIGINT, SIGTERM};

const HELD_OUT_FOLDER: &str = "/eval";

/// Grades the worker at WORKER_URL. Exits 0 whenever it wrote a result, valid or not.
#[derive(Parser)]
#[command(name = "arh-grader", version)]
struct Arguments {
    /// The challenge's file [default: ./autoresearch.toml if it is there, else enwik8's rules]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Score this file, not the pinned corpus
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// Where result.json and items.json go
    #[arg(long, value_name = "DIR", default_value = "/result")]
    result: PathBuf,
    #[arg(long, value_name = "URL", env = "WORKER_URL")]
    worker: WorkerClient,
    /// How long to wait for the worker [default: the challenge's startup_timeout_s]
    #[arg(long, value_name = "SECONDS", env = "AR_STARTUP_TIMEOUT_S", value_parser = seconds)]
    startup_timeout: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("not a number of seconds".into())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // First, so that a stale result cannot outlive a bad configuration.
    let folder = ResultFolder::clear(&arguments.result);
    let (status, error) = match Config::load_or_default(arguments.config.as_deref()) {
        Err(error) => (2, error.to_string()),
        Ok(config) => match folder.and_then(|folder| grade(&arguments, &config, &folder)) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(failure) => (3, failure.detail().into()),
        },
    };
    eprintln!("arh-grader: {error}");
    ExitCode::from(status)
}

fn grade(arguments: &Arguments, config: &Config, folder: &ResultFolder) -> Result<(), Failure> {
    // As a container's first process it would otherwise ignore these.
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::new(true.into()))
            .or_host("handle signals")?;
    }
    let mut card = Scorecard::new(config);
    let pinned = PinnedCorpus(config);
    let corpus =
        card.timed("corpus", || match (&arguments.corpus, pinned.find_in(Path::new(HELD_OUT_FOLDER))) {
            (Some(other), _) => Corpus::open(other),
            (None, Some(held_out)) => pinned.open(&held_out),
            (None, None) => pinned.open_or_fetch(&Unwatched),
        });
    let patience = arguments.startup_timeout.unwrap_or(Duration::from_secs(config.runner.startup_timeout_s));
    let result = card.finish(corpus.as_ref().map_err(Failure::clone), |card, corpus| {
        arguments.worker.grade(card, corpus, patience, &Unwatched).map(|(verified, _)| verified)
    });
    match result.failure() {
        Some(failure) => eprintln!("arh-grader: {}: {failure}", result.outcome),
        None => {
            eprintln!("arh-grader: valid: total_bytes {}", commas(result.primary.value.unwrap_or_default()))
        }
    }
    folder.write(&result)
}
