use std::fs;
use std::path::{Path, PathBuf};

use arh_api::Client;
use arh_client::{Folder, LocalClient, Origin};
use arh_contract::config::FILE_NAME;
use arh_contract::text::commas;
use arh_contract::{Config, OrHost, Unwatched};
use arh_engine::{Challenge, Data};
use arh_grader::{Corpus, write_atomically};
use arh_ledger::Ledger;
use serde_json::json;

use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::template;

/// The default caps suit enwik8. Past twice that, a strong codec no longer fits them.
const LARGE_CORPUS_BYTES: u64 = 200_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// The challenge's folder. Files that are already there are kept, but with ARH_SERVER the rules are renewed
    #[arg(value_name = "DIR")]
    target: PathBuf,
    /// Pin the challenge to a copy of this file, and not to enwik8
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// Pin the challenge to the built-in 1.5 MB sample, to practise on
    #[arg(long, conflicts_with = "corpus")]
    sample: bool,
    /// Take only the first N bytes of FILE, such as 10M
    #[arg(long, value_name = "N", requires = "corpus", value_parser = crate::units::byte_count)]
    slice: Option<u64>,
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    let root = &options.target;
    let server = context.server()?;
    if server.is_some() && (options.corpus.is_some() || options.sample) {
        return Err(Stop::usage(
            "--corpus and --sample make a challenge of your own; unset ARH_SERVER for that",
        ));
    }
    let corpus = match &options.corpus {
        Some(path) => Some(open(path, options.slice, context)?),
        None if options.sample => {
            let default_rules = Challenge { root: root.clone(), config: Config::default() };
            Some(default_rules.corpus(&Data::Sample, &context.ui.progress)?)
        }
        None => None,
    };
    let writing = format!("write the challenge in {}", root.display());
    let existed = root.join(FILE_NAME).exists();
    if let Some(server) = &server {
        server.join(root)?;
    } else if !existed {
        fs::create_dir_all(root).or_host(&writing)?;
        let rules = match &corpus {
            Some(corpus) => pin(corpus, root)?,
            None => template::ENWIK8_RULES.into(),
        };
        write_atomically(&root.join(FILE_NAME), rules.as_bytes(), 0o666).or_host(&writing)?;
    }
    let challenge = Challenge::open(&root.canonicalize().or_host(&writing)?)?;
    let pinned = &challenge.config.corpus;
    if corpus.is_some_and(|corpus| corpus.sha256() != pinned.sha256) {
        let root = root.display();
        return Err(Stop::usage(format!(
            "{root} already holds a challenge on {}, which was kept; name a new folder",
            pinned.name
        )));
    }
    template::write_missing(&challenge).or_host(&writing)?;
    if server.is_none() {
        start_history(&challenge, context)?;
    }

    let document =
        json!({"folder": challenge.root.display().to_string(), "created": !existed, "corpus": pinned});
    context.ui.answer(&document, |_| {
        let verb = if server.is_some() {
            "Fetched"
        } else if existed {
            "Kept"
        } else {
            "Made"
        };
        let remark = if server.is_some() { " Keep ARH_SERVER and ARH_TOKEN set." } else { "" };
        format!(
            "{verb} the challenge in {}, on {} ({} bytes).\n\
             There, read PROGRAM.md, edit src/, and use `arh try` and `arh submit`.{remark}",
            root.display(),
            pinned.name,
            commas(pinned.bytes)
        )
    });
    Ok(Exit::Good)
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

fn open(path: &Path, slice: Option<u64>, context: &Context) -> Result<Corpus, Stop> {
    let whole = Corpus::open(path).map_err(|failure| Stop::usage(failure.detail()))?;
    let corpus = match slice {
        Some(bytes) => whole.prefix(bytes)?,
        None => whole,
    };
    if corpus.size() == 0 {
        return Err(Stop::usage(format!("{} is empty, so there is nothing to compress", path.display())));
    }
    if corpus.size() > LARGE_CORPUS_BYTES {
        context.ui.note(&format!(
            "warning: {} bytes is too large for the caps, which are meant for 100,000,000, and every try will be slow. \
             Make the challenge on a slice, with `--slice 20M`, or raise [limits] in {FILE_NAME}.",
            commas(corpus.size())
        ));
    }
    Ok(corpus)
}

/// Copies the corpus into the challenge, where a log cannot grow, and gives the rules that pin it.
fn pin(corpus: &Corpus, root: &Path) -> Result<String, Stop> {
    let path = Path::new("data").join(corpus.name());
    let rules = template::own_rules(corpus, &path);
    Config::parse(&rules).map_err(|reason| Stop::usage(format!("rename the corpus: {reason}")))?;
    let copy = root.join(&path);
    if copy.exists() {
        if Corpus::open(&copy)?.sha256() != corpus.sha256() {
            return Err(Stop::usage(format!(
                "{} is in the way of the corpus's copy; move it",
                copy.display()
            )));
        }
    } else {
        let write = || {
            fs::create_dir_all(root.join("data"))?;
            write_atomically(&copy, corpus.attachment()?.0, 0o666)
        };
        write().or_host(format_args!("write {}", copy.display()))?;
        corpus.check_unchanged().inspect_err(|_| drop(fs::remove_file(&copy)))?;
    }
    Ok(rules)
}
