//! What every verb starts from: where the challenge is, and how to talk to the caller.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arh_agents::unattended::{Records, Server};
use arh_api::{Client, EntryId, Sources};
use arh_client::{Change, Folder, HttpClient, LocalClient, Session, ShowingPrivate};
use arh_contract::config::FILE_NAME;
use arh_contract::tree::{FOLDER, TreeError};
use arh_contract::{Config, Failure, FaultKind, OrHost, Tree};
use arh_engine::{Challenge, Data};
use arh_ledger::Ledger;

use crate::exit::Stop;
use crate::ui::Ui;

#[derive(Clone)]
pub struct Context {
    folder: Option<PathBuf>,
    pub ui: Ui,
    pub show_private: bool,
}

#[derive(clap::Args)]
pub struct DataOptions {
    /// Score this file or folder, or the one member of this .zip, and not the pinned corpus
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    /// Score the built-in 1.5 MB sample, and not the pinned corpus
    #[arg(long, conflicts_with = "corpus")]
    sample: bool,
}

impl DataOptions {
    pub fn data(&self, challenge: &Challenge, context: &Context) -> Data {
        match &self.corpus {
            Some(path) => Data::File(path.clone()),
            None if self.sample => Data::Sample,
            None if context.show_private && challenge.config.held_out.is_some() => Data::HeldOut,
            None => Data::Pinned,
        }
    }
}

#[derive(clap::Args)]
pub struct SourceOptions {
    /// The codec's sources [default: the challenge's src/]
    #[arg(long, value_name = "DIR")]
    pub src: Option<PathBuf>,
}

impl SourceOptions {
    pub fn folder(&self, challenge: &Challenge) -> PathBuf {
        self.src.clone().unwrap_or_else(|| Folder::default_for(challenge).path)
    }

    /// The outer error is the caller's mistake; the inner one is the sources' own fault.
    pub fn load(&self, challenge: &Challenge) -> Result<Result<Tree, Failure>, Stop> {
        match challenge.load_tree(&self.folder(challenge)) {
            Ok(tree) => Ok(Ok(tree)),
            Err(TreeError::Refused(reason)) => Ok(Err(Failure::new(FaultKind::BuildFailed, reason))),
            Err(unreadable) => Err(unreadable.into()),
        }
    }

    /// The compiler always sees the tree as `src/`. This names the files as they stand from the challenge.
    pub fn with_real_paths(&self, challenge: &Challenge, failure: Failure) -> Failure {
        if failure.kind() != FaultKind::BuildFailed.into() {
            return failure;
        }
        let Some(real) = self.src.as_ref().and_then(|folder| folder.canonicalize().ok()) else {
            return failure;
        };
        let shown = real.strip_prefix(&challenge.root).unwrap_or(&real);
        let rename = |word: &str| match Path::new(word).strip_prefix(FOLDER) {
            Ok(_) => format!("{}{}", shown.display(), &word[FOLDER.len()..]),
            Err(_) => word.to_owned(),
        };
        let renamed: String = failure.detail().split_inclusive([' ', '\n']).map(rename).collect();
        Failure::new(failure.kind(), renamed)
    }
}

#[derive(clap::Args)]
pub struct ChangeOptions {
    /// A diff against the base, or - for standard input [default: take the sources]
    #[arg(value_name = "DIFF", conflicts_with = "src")]
    pub diff: Option<PathBuf>,
    #[command(flatten)]
    pub sources: SourceOptions,
    /// The entry that it builds on [default: the folder's parent, or for a diff what is checked out in src/; else the
    /// incumbent]
    #[arg(long, value_name = "ID")]
    base: Option<EntryId>,
}

impl ChangeOptions {
    pub fn load(&self, challenge: &Challenge) -> Result<Change, Stop> {
        let Some(path) = &self.diff else {
            let folder = Folder::new(self.sources.folder(challenge));
            return Ok(Change::of_folder(challenge, folder, self.base)?);
        };
        let diff = read_diff(path, challenge.config.submission.max_diff_bytes)?;
        Ok(Change::of_diff(challenge, diff, self.base))
    }
}

/// One byte past the cap is enough for the refusal.
fn read_diff(path: &Path, max_bytes: u64) -> Result<Vec<u8>, Stop> {
    let mut diff = Vec::new();
    let read = match path == "-" {
        true => std::io::stdin().take(max_bytes + 1).read_to_end(&mut diff),
        false => File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut diff)),
    };
    let hint = if path.is_dir() { "; a folder is named with --src" } else { "" };
    read.map_err(|error| Stop::usage(format!("cannot read the diff {}: {error}{hint}", path.display())))?;
    Ok(diff)
}

impl Context {
    pub fn new(folder: Option<PathBuf>, json: bool, show_private: bool) -> Self {
        Self { folder, ui: Ui::new(json), show_private }
    }

    pub fn challenge(&self) -> Result<Challenge, Stop> {
        self.find()?.ok_or_else(|| self.no_challenge())
    }

    /// For verbs that are told all they need: outside any challenge they use the default rules.
    pub fn challenge_or_default(&self) -> Result<Challenge, Stop> {
        match self.find()? {
            Some(challenge) => Ok(challenge),
            None if self.folder.is_some() => Err(self.no_challenge()),
            None => Ok(Challenge { root: self.start()?, config: Config::default() }),
        }
    }

    /// As [`Self::challenge_or_default`] when the sources are named.
    pub fn challenge_for(&self, sources: &SourceOptions) -> Result<Challenge, Stop> {
        if sources.src.is_some() { self.challenge_or_default() } else { self.challenge() }
    }

    /// For verbs that run a change beside an entry. The history is `None` for a challenge without one.
    pub fn for_change(
        &self,
        change: &ChangeOptions,
        beside: Option<EntryId>,
    ) -> Result<(Challenge, Option<Box<dyn Client>>), Stop> {
        // Both need a history, and a diff is read under its caps.
        if change.diff.is_some() || beside.is_some() {
            let session = self.session()?;
            return Ok((session.challenge, Some(session.client)));
        }
        let challenge = self.challenge_for(&change.sources)?;
        let history = self.history(&challenge)?;
        Ok((challenge, history))
    }

    pub fn session(&self) -> Result<Session, Stop> {
        let Some(server) = self.server()? else {
            let challenge = self.challenge()?;
            let client = self.as_asked(self.local_client(challenge.clone())?);
            return Ok(Session { challenge, client, is_remote: false });
        };
        let challenge = match self.find()? {
            // A copy of the rules may be out of date, and a diff must not be cut at a cap that no longer holds.
            Some(here) => {
                let submission = server.current_rules(&here)?.config.submission;
                Challenge { root: here.root, config: Config { submission, ..here.config } }
            }
            None => server.challenge(&self.start()?)?,
        };
        Ok(Session { challenge, client: self.as_asked(server), is_remote: true })
    }

    /// For verbs that need nothing of the challenge's folder.
    pub fn any_client(&self) -> Result<Box<dyn Client>, Stop> {
        Ok(match self.server()? {
            Some(server) => {
                // Only to say if the rules are stale. Nothing here needs them.
                if let Ok(Some(here)) = self.find() {
                    let _ = server.current_rules(&here);
                }
                self.as_asked(server)
            }
            None => self.session()?.client,
        })
    }

    /// The one that `ARH_SERVER` names.
    pub fn server(&self) -> Result<Option<HttpClient>, Stop> {
        let connect =
            |Server { url, token }| HttpClient::new(&url, token.as_deref(), |note| Ui::new(false).note(note));
        Ok(self.server_address().map(connect).transpose()?)
    }

    pub fn server_address(&self) -> Option<Server> {
        let setting = |name| {
            let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
            Some(value).filter(|value| !value.is_empty())
        };
        Some(Server { url: setting("ARH_SERVER")?, token: setting("ARH_TOKEN") })
    }

    /// What loops that ran in the challenge's folder have kept.
    pub fn loop_records(&self) -> Result<Records, Stop> {
        let start = self.start()?;
        Ok(Records::of(start.ancestors().find(|root| root.join(FILE_NAME).exists()).unwrap_or(&start)))
    }

    pub fn local_client(&self, challenge: Challenge) -> Result<LocalClient, Stop> {
        Ok(LocalClient::open(challenge, Arc::new(self.ui.progress.clone()))?)
    }

    /// `None` for a challenge without a history.
    pub fn history(&self, challenge: &Challenge) -> Result<Option<Box<dyn Client>>, Stop> {
        if !Ledger::exists(challenge) && self.server()?.is_none() {
            return Ok(None);
        }
        self.any_client().map(Some)
    }

    /// `None` for a challenge without a history.
    pub fn incumbent(&self, challenge: &Challenge) -> Result<Option<Sources>, Stop> {
        Ok(self.history(challenge)?.map(|client| client.sources(None)).transpose()?)
    }

    fn as_asked(&self, client: impl Client + 'static) -> Box<dyn Client> {
        if self.show_private { Box::new(ShowingPrivate(Box::new(client))) } else { Box::new(client) }
    }

    fn find(&self) -> Result<Option<Challenge>, Stop> {
        Ok(Challenge::find(&self.start()?)?)
    }

    fn start(&self) -> Result<PathBuf, Stop> {
        match &self.folder {
            Some(folder) => folder
                .canonicalize()
                .map_err(|error| Stop::usage(format!("-C {}: {error}", folder.display()))),
            None => Ok(std::env::current_dir().or_host("find the current folder")?),
        }
    }

    fn no_challenge(&self) -> Stop {
        let place = self.folder.as_ref().map_or("this folder".into(), |folder| folder.display().to_string());
        Stop::usage(format!(
            "no {FILE_NAME} in {place} or its parents; make a challenge with `arh init DIR`, or name one with -C DIR"
        ))
    }
}
