//! Finds the challenge's own corpus, downloads it once, and checks it against its pin.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use arh_cache::{Cache, Download};
use arh_contract::text::commas;
use arh_contract::{Config, HostError, Stage, Watch};

use crate::corpus::{invalid_set, is_zip};
use crate::{Corpus, Dataset, write_atomically};

pub struct PinnedCorpus<'a>(pub &'a Config);

pub enum Source {
    Here(PathBuf),
    /// Not downloaded yet.
    Remote,
}

impl PinnedCorpus<'_> {
    pub fn locate(&self) -> Result<Source, HostError> {
        let found = match &self.0.corpus.path {
            Some(path) => Some(path.clone()),
            None => self.find_in(&self.drop_folder(&Cache::locate()?)),
        };
        Ok(found.map_or(Source::Remote, Source::Here))
    }

    pub fn open_or_fetch(&self, watch: &dyn Watch) -> Result<Dataset, HostError> {
        match self.locate()? {
            Source::Here(path) => self.open(&path),
            Source::Remote => self.fetch(&Cache::locate()?, watch),
        }
    }

    /// The file or folder in `folder` that has the corpus's name, bare or with `.zip`.
    pub fn find_in(&self, folder: &Path) -> Option<PathBuf> {
        let name = &self.0.corpus.name;
        [folder.join(name), folder.join(format!("{name}.zip"))].into_iter().find(|path| path.exists())
    }

    pub fn open(&self, path: &Path) -> Result<Dataset, HostError> {
        self.check(Dataset::open(path)?, path.display())
    }

    /// Where a download is kept, and where a person can put the file instead.
    pub fn drop_folder(&self, cache: &Cache) -> PathBuf {
        cache.root().join("corpora").join(&self.0.corpus.sha256[..16])
    }

    fn check(&self, dataset: Dataset, origin: impl Display) -> Result<Dataset, HostError> {
        let pin = &self.0.corpus;
        check_pin(&dataset, pin.bytes, &pin.sha256, format_args!("{origin} is not the pinned corpus"))?;
        dataset.named(&pin.name)
    }

    fn fetch(&self, cache: &Cache, watch: &dyn Watch) -> Result<Dataset, HostError> {
        let pin = &self.0.corpus;
        let url = pin.url.as_deref().unwrap_or_default();
        let folder = self.drop_folder(cache);
        let kept = folder.join(&pin.name);
        let _lock = cache.lock(&folder, Stage::FetchCorpus, watch)?;
        if kept.exists() {
            return self.open(&kept);
        }
        fs::create_dir_all(&folder).map_err(|error| cache.unwritable(error))?;
        let zipped = is_zip(Path::new(url.split(['?', '#']).next().unwrap_or(url)));
        let partial = folder.join(if zipped { ".partial.zip" } else { ".partial" });

        let max_bytes = pin.bytes + pin.bytes / 100 + (1 << 20);
        let download = Download { url, egress: &self.0.build.egress, max_bytes, stage: Stage::FetchCorpus };
        let fetched = download.to(&partial, watch).map_err(|trouble| {
            invalid_set(format!(
                "cannot download the corpus from {url}: {trouble}\nPut {name} or {name}.zip in {}, or score other data \
                 with --corpus FILE or --sample",
                folder.display(),
                name = pin.name
            ))
        });
        let corpus = fetched.and_then(|()| Corpus::open(&partial));
        let _ = fs::remove_file(&partial);
        let corpus = corpus?;
        let dataset = self.check(corpus.clone().into(), url)?;
        arh_sandbox::reopen(corpus.file())
            .and_then(|content| write_atomically(&kept, content, 0o666))
            .map_err(|error| cache.unwritable(error))?;
        Ok(dataset)
    }
}

/// The challenge's held-out files, checked against their pin.
pub fn open_held_out(config: &Config) -> Result<Dataset, HostError> {
    let pin = config.held_out.as_ref().ok_or_else(|| invalid_set("the challenge has no held-out files"))?;
    let path =
        pin.path.as_ref().ok_or_else(|| invalid_set("only the challenge's owner has its held-out files"))?;
    let dataset = Dataset::open(path)?;
    check_pin(
        &dataset,
        pin.bytes,
        &pin.sha256,
        format_args!("{} is not the pinned held-out set", path.display()),
    )?;
    dataset.named("held-out")
}

fn check_pin(dataset: &Dataset, bytes: u64, sha256: &str, complaint: impl Display) -> Result<(), HostError> {
    if dataset.size() == bytes && dataset.sha256() == sha256 {
        return Ok(());
    }
    Err(invalid_set(format!(
        "{complaint}: it has {} bytes with SHA-256 {}, and autoresearch.toml says {} bytes with {sha256}",
        commas(dataset.size()),
        dataset.sha256(),
        commas(bytes),
    )))
}
