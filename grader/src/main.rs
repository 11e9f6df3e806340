//! arh-grader: grades one worker and writes result.json.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use arh_contract::config::HeldOutPin;
use arh_contract::text::commas;
use arh_contract::{Config, Failure, HostError, OrHost, Outcome, RunResult, Unwatched};
use arh_grader::{Dataset, PinnedCorpus, ResultFolder, Scorecard, WorkerClient, open_held_out};
use clap::{Parser, Subcommand};
use signal_hook::consts::{SIGINT, SIGTERM};

const HELD_OUT_FOLDER: &str = "/eval";

/// Grades the worker at WORKER_URL. Exits 0 whenever it wrote a result, valid or not.
#[derive(Parser)]
#[command(name = "arh-grader", version, subcommand_negates_reqs = true)]
struct Arguments {
    /// The challenge's file [default: ./autoresearch.toml if it is there, else enwik8's rules]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// Score this file or folder, not the pinned corpus
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// Take the pinned corpus from here, if /eval does not have it and this folder does
    #[arg(long, value_name = "DIR", env = "ARH_CORPUS_DIR")]
    corpus_dir: Option<PathBuf>,
    /// Where result.json and items.json go
    #[arg(long, value_name = "DIR", default_value = "/result")]
    result: PathBuf,
    /// Leave a valid run's `archive` and `decompress` there too
    #[arg(long)]
    keep_files: bool,
    #[arg(long, value_name = "URL", env = "WORKER_URL", required = true)]
    worker: Option<WorkerClient>,
    /// How long to wait for the worker [default: the challenge's startup_timeout_s]
    #[arg(long, value_name = "SECONDS", env = "AR_STARTUP_TIMEOUT_S", value_parser = seconds)]
    startup_timeout: Option<Duration>,
    #[command(subcommand)]
    chore: Option<Chore>,
}

#[derive(Subcommand)]
enum Chore {
    /// Get the pinned corpus, check it, and copy it to a folder for --corpus-dir
    Fetch {
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
    },
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("not a number of seconds".into())
}

fn main() -> ExitCode {
    // Before the corpus is read, so that no core dump can hold it.
    let prepared = arh_sandbox::prepare_process();
    let arguments = Arguments::parse();
    let done = match (&arguments.chore, &arguments.worker) {
        (Some(Chore::Fetch { to }), _) => with_config(&arguments, |config| {
            prepared?;
            fetch(config, to)
        }),
        (None, Some(worker)) => {
            // First, so that a stale result cannot outlive a bad configuration.
            let folder = match arguments.keep_files {
                true => ResultFolder::clear_with_files(&arguments.result),
                false => ResultFolder::clear(&arguments.result),
            };
            with_config(&arguments, |config| grade(&arguments, worker, config, &folder?))
        }
        (None, None) => unreachable!("clap requires one of the two"),
    };
    let Err((status, error)) = done else { return ExitCode::SUCCESS };
    eprintln!("arh-grader: {error}");
    ExitCode::from(status)
}

/// The error is an exit status and its message.
fn with_config(
    arguments: &Arguments,
    work: impl FnOnce(&Config) -> Result<(), HostError>,
) -> Result<(), (u8, String)> {
    let config =
        Config::load_or_default(arguments.config.as_deref()).map_err(|error| (2, error.to_string()))?;
    work(&config).map_err(|failure| (3, failure.detail().into()))
}

fn fetch(config: &Config, folder: &Path) -> Result<(), HostError> {
    let dataset = PinnedCorpus(config).open_or_fetch(&Unwatched)?;
    dataset.copy_to(&folder.join(dataset.name()))
}

fn grade(
    arguments: &Arguments,
    worker: &WorkerClient,
    config: &Config,
    folder: &ResultFolder,
) -> Result<(), HostError> {
    // As a container's first process it would otherwise ignore these.
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::new(true.into()))
            .or_host("handle signals")?;
    }
    let mut card = Scorecard::new(config, config.limits);
    let opened =
        arh_sandbox::check_host().and_then(|()| card.timed("corpus", || open_corpus(arguments, config)));
    let corpus = match opened {
        Ok(corpus) => corpus,
        Err(error) => return report(&card.finish(Err(error.into())), folder),
    };
    card.note_dataset(&corpus);
    let patience = arguments.startup_timeout.unwrap_or(Duration::from_secs(config.runner.startup_timeout_s));
    let mut files = None;
    let mut round_trip = || -> Result<_, Failure> {
        let packed = files.insert(worker.compress(&mut card, &corpus, patience, &Unwatched)?);
        let counted = card.count(&corpus, packed)?;
        card.verify(&counted, &Unwatched, |decompression, archive| decompression.run(archive)).result
    };
    let verdict = round_trip();
    let result = card.finish(corpus.check_unchanged().map_err(Failure::from).and(verdict));
    if let Some(files) = files
        && arguments.keep_files
        && result.outcome == Outcome::Valid
    {
        folder.keep(&files.archive, &files.decompressor)?;
    }
    report(&result, folder)
}

fn open_corpus(arguments: &Arguments, config: &Config) -> Result<Dataset, HostError> {
    if let Some(other) = &arguments.corpus {
        return Dataset::open(other);
    }
    let mounted = Path::new(HELD_OUT_FOLDER).join("held-out");
    if let Some(pin) = &config.held_out
        && mounted.exists()
    {
        let held_out = Some(HeldOutPin { path: Some(mounted), ..pin.clone() });
        return open_held_out(&Config { held_out, ..config.clone() });
    }
    let pinned = PinnedCorpus(config);
    let mut folders = [Path::new(HELD_OUT_FOLDER)].into_iter().chain(arguments.corpus_dir.as_deref());
    match folders.find_map(|folder| pinned.find_in(folder)) {
        Some(found) => pinned.open(&found),
        None => pinned.open_or_fetch(&Unwatched),
    }
}

fn report(result: &RunResult, folder: &ResultFolder) -> Result<(), HostError> {
    match result.failure() {
        Some(failure) => eprintln!("arh-grader: {}: {failure}", result.outcome),
        None => {
            let score = commas(result.primary.value.unwrap_or_default());
            eprintln!("arh-grader: valid: {} {score}", result.primary.name);
        }
    }
    folder.write(result)
}
