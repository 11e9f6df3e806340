use std::fs;
use std::path::PathBuf;

use arh_api::Client;
use arh_client::{Folder, LocalClient, Origin};
use arh_contract::config::{FILE_NAME, Format, GateMode, Metric, MetricName};
use arh_contract::speed::Floor;
use arh_contract::text::commas;
use arh_contract::{Config, OrHost, Side, Unwatched};
use arh_engine::{Challenge, Data, peers};
use arh_grader::{Dataset, write_atomically};
use arh_ledger::Ledger;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strum::VariantNames;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::intake::Intake;
use crate::own_data::OwnData;
use crate::start::{self, Start};
use crate::{program, template};

/// The default caps suit enwik8. Past twice that, a strong codec no longer fits them.
const LARGE_CORPUS_BYTES: u64 = 200_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// The challenge's folder. Files that are already there are kept, but with ARH_SERVER the rules are renewed
    #[arg(value_name = "DIR")]
    target: PathBuf,
    /// Pin the challenge to a copy of this file or folder, and not to enwik8
    #[arg(long, value_name = "FILE|FOLDER")]
    corpus: Option<PathBuf>,
    /// The files that participants never see [default: a fifth of a folder's files]
    #[arg(long, value_name = "FOLDER", requires = "corpus")]
    held_out: Option<PathBuf>,
    /// What a score counts [default: archive_bytes with held-out files, else total_bytes]
    #[arg(long, value_name = "NAME", value_parser = metric_name())]
    metric: Option<MetricName>,
    /// What an archive is: own, for the codec's own decompressor, or gzip [default: own]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Accept an entry that is faster too, and not only one that is smaller
    #[arg(long)]
    frontier: bool,
    /// Pin the challenge to the built-in 1.5 MB sample, to practise on
    #[arg(long, conflicts_with = "corpus")]
    sample: bool,
    /// Take only the first N bytes of FILE, such as 10M
    #[arg(long, value_name = "N", requires = "corpus", value_parser = crate::units::byte_count)]
    slice: Option<u64>,
    /// The least speed of the compressor, in millions of input bytes for each CPU second
    #[arg(long, value_name = "N")]
    min_compress_mb_s: Option<Floor>,
    /// The least speed of the decompressor, likewise
    #[arg(long, value_name = "N")]
    min_decompress_mb_s: Option<Floor>,
    #[arg(long, value_name = "NAME|DIR", help = start_help())]
    start: Option<PathBuf>,
}

impl Options {
    fn floors(&self) -> Vec<(Side, Floor)> {
        let sides = [(Side::Compress, self.min_compress_mb_s), (Side::Decompress, self.min_decompress_mb_s)];
        sides.into_iter().filter_map(|(side, floor)| Some((side, floor?))).collect()
    }
}

fn start_help() -> String {
    format!(
        "The first codec: a folder of sources, or one of {} [default: with a folder or a floor, the one that is \
         smallest within the floors; else mixer]",
        start::names()
    )
}

fn metric_name() -> impl TypedValueParser<Value = MetricName> {
    PossibleValuesParser::new(MetricName::VARIANTS).try_map(|name| name.parse::<MetricName>())
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let root = &options.target;
    let server = context.server()?;
    let floors = options.floors();
    let has_own_data = options.corpus.is_some() || options.sample;
    let has_own_rules = options.metric.is_some()
        || !floors.is_empty()
        || options.start.is_some()
        || options.format.is_some()
        || options.frontier;
    if server.is_some() && (has_own_data || has_own_rules) {
        return Err(Stop::usage(
            "--corpus, --sample, --metric, --format, --frontier, --start and floors make a challenge of your own; unset ARH_SERVER for that",
        ));
    }
    let named_start = options.start.as_deref().map(|name| Start::named(name, root)).transpose()?;
    let intake = Intake::new(root, &context.ui);
    let data = own_data(&options, &intake, context)?;
    let writing = format!("write the challenge in {}", root.display());
    let existed = root.join(FILE_NAME).exists();
    let is_new_folder = !root.exists();
    if let Some(server) = &server {
        server.join(root)?;
    } else if !existed {
        data.iter().try_for_each(|data| data.check_measurable(&floors))?;
        let mode = if options.frontier { GateMode::Frontier } else { GateMode::Incumbent };
        let rules = template::rules(data.as_ref(), &metric(&options, data.as_ref())?, mode, &floors);
        Config::parse(&rules).map_err(|reason| Stop::usage(format!("rename the corpus: {reason}")))?;
        fs::create_dir_all(root).or_host(&writing)?;
        data.iter().try_for_each(|data| data.store(root))?;
        write_atomically(&root.join(FILE_NAME), rules.as_bytes(), 0o666).or_host(&writing)?;
    }
    let challenge = Challenge::open(&root.canonicalize().or_host(&writing)?)?;
    let pinned = &challenge.config.corpus;
    let has_other_metric = options.metric.is_some_and(|wanted| wanted != challenge.config.metric.name);
    let has_other_floor = floors.iter().any(|(side, wanted)| *wanted != challenge.config.limits.floor(*side));
    let has_other_track = options.format.is_some_and(|wanted| wanted != challenge.config.metric.format)
        || (options.frontier && challenge.config.gate.mode != GateMode::Frontier);
    if has_other_metric
        || has_other_track
        || has_other_floor
        || data.is_some_and(|data| !is_pinned(&data, &challenge.config))
    {
        let root = root.display();
        return Err(Stop::usage(format!(
            "{root} already holds a challenge on {}, which was kept; name a new folder",
            pinned.name
        )));
    }
    let start = start::write_missing(&challenge, named_start, &context.ui.progress).inspect_err(|_| {
        // Rules that stayed would refuse the next try, with other floors.
        if is_new_folder {
            let _ = fs::remove_dir_all(root);
        } else if !existed {
            let _ = fs::remove_file(root.join(FILE_NAME));
        }
    })?;
    template::write_missing(&challenge).or_host(&writing)?;
    if server.is_none() {
        start_history(&challenge, context)?;
    }
    describe_challenge(&challenge, has_own_data, context)?;

    let document = json!({"folder": challenge.root.display().to_string(), "created": !existed, "corpus": pinned, "start": start});
    context.ui.answer(&document, |_| {
        let verb = if server.is_some() {
            "Fetched"
        } else if existed {
            "Kept"
        } else {
            "Made"
        };
        let remark = if server.is_some() { " Keep ARH_SERVER and ARH_TOKEN set." } else { "" };
        let held_out = challenge.config.held_out.as_ref();
        let held_out =
            held_out.map(|pin| format!(", and {} more held out", commas(pin.bytes))).unwrap_or_default();
        let start = start.as_ref().map(|name| format!(" It starts from {name}.")).unwrap_or_default();
        format!(
            "{verb} the challenge in {}, on {} ({} bytes{held_out}).{start}\n\
             There, read PROGRAM.md, edit src/, and use `arh try` and `arh submit`.{remark}",
            root.display(),
            pinned.name,
            commas(pinned.bytes)
        )
    });
    Ok(Exit::Good)
}

/// Measures the peers where that is wanted or was done before, and writes PROGRAM.md for the rules as they are.
pub fn describe_challenge(challenge: &Challenge, wants_peers: bool, context: &Context) -> Result<(), Stop> {
    if !wants_peers && !peers::were_measured(challenge) {
        return Ok(program::renew(challenge, None)?);
    }
    let look = peers::take_first_look(challenge, &context.ui.progress)?;
    if peers::best_peer(challenge).is_none() {
        context
            .ui
            .note("after `arh compare`, `arh status` says how the incumbent stands against zstd and others");
    }
    Ok(program::renew(challenge, Some(&look))?)
}

/// A new history takes `src/` as entry 0, which is then that folder's parent.
fn start_history(challenge: &Challenge, context: &Context) -> Result<(), Stop> {
    let is_new = !Ledger::exists(challenge);
    let client = LocalClient::create(challenge.clone(), std::sync::Arc::new(Unwatched))?;
    if is_new && let Err(error) = Folder::new(challenge.src()).set_parent(&client.show(0)?, Origin::Init) {
        context.ui.note(&format!("entry 0 is not recorded as the parent of src/: {}", error.detail()));
    }
    Ok(())
}

/// `None` for enwik8.
fn own_data(options: &Options, intake: &Intake, context: &Context) -> Result<Option<OwnData>, Stop> {
    if let Some(corpus) = &options.corpus {
        let data = OwnData::take(intake, corpus, options.held_out.as_deref(), options.slice)?;
        warn_if_large(&data.public, context);
        return Ok(Some(data));
    }
    if !options.sample {
        return Ok(None);
    }
    let default_rules = Challenge { root: options.target.clone(), config: Config::default() };
    Ok(Some(default_rules.dataset(&Data::Sample, &context.ui.progress)?.into()))
}

fn metric(options: &Options, data: Option<&OwnData>) -> Result<Metric, Stop> {
    let format = options.format.unwrap_or_default();
    if format == Format::Gzip && options.min_decompress_mb_s.is_some() {
        return Err(Stop::usage("the format gzip has no decompressor, so leave out --min-decompress-mb-s"));
    }
    let has_held_out = data.is_some_and(|data| data.held_out.is_some());
    let usual =
        if has_held_out || format == Format::Gzip { MetricName::ArchiveBytes } else { MetricName::default() };
    let metric = Metric { name: options.metric.unwrap_or(usual), format };
    if metric.needs_held_out() && !has_held_out {
        return Err(Stop::usage(format!(
            "the metric {} does not count the decompressor, so it needs --held-out, or a folder as the corpus",
            metric.name
        )));
    }
    Ok(metric)
}

fn warn_if_large(public: &Dataset, context: &Context) {
    if public.size() > LARGE_CORPUS_BYTES {
        let part = if public.is_folder() { "a part of the files" } else { "a slice, with `--slice 20M`" };
        context.ui.note(&format!(
            "warning: {} bytes is too large for the caps, which are meant for 100,000,000, and every try will be slow. \
             Make the challenge on {part}, or raise [limits] in {FILE_NAME}.",
            commas(public.size())
        ));
    }
}

/// Whether the rules that were kept pin the data that was asked for.
fn is_pinned(data: &OwnData, config: &Config) -> bool {
    let held_out = config.held_out.as_ref().map(|pin| pin.sha256.as_str());
    data.public.sha256() == config.corpus.sha256
        && data.held_out.as_ref().is_none_or(|wanted| Some(wanted.sha256()) == held_out)
}
