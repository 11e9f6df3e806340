//! A challenge's folder and rules.

use std::path::{Path, PathBuf};

use arh_cache::Cache;
use arh_contract::config::{ConfigError, FILE_NAME};
use arh_contract::tree::{self, TreeError};
use arh_contract::{Config, Failure, HostError, OrHost, Tree, Watch};
use arh_grader::{Corpus, Dataset, PinnedCorpus, open_held_out};
use arh_harness::{Build, Programs, Toolchain, Variant, slots};

#[derive(Clone, Debug)]
pub struct Challenge {
    pub root: PathBuf,
    pub config: Config,
}

/// What to compress.
#[derive(Clone, Debug)]
pub enum Data {
    /// The public files.
    Pinned,
    HeldOut,
    /// A file or a folder.
    File(PathBuf),
    Sample,
}

impl Challenge {
    /// The challenge in the absolute path `folder`, or in its nearest parent that has one.
    pub fn find(folder: &Path) -> Result<Option<Self>, ConfigError> {
        folder.ancestors().find(|root| root.join(FILE_NAME).exists()).map(Self::open).transpose()
    }

    pub fn open(root: &Path) -> Result<Self, ConfigError> {
        Ok(Self { root: root.to_owned(), config: Config::load(&root.join(FILE_NAME))? })
    }

    pub fn src(&self) -> PathBuf {
        self.root.join(tree::FOLDER)
    }

    pub fn load_tree(&self, folder: &Path) -> Result<Tree, TreeError> {
        Tree::load(folder, self.config.submission.max_tree_bytes)
    }

    /// Of the rules on the pinned corpus.
    pub fn fingerprint(&self) -> String {
        arh_grader::fingerprint(&self.config, &self.config.corpus.sha256, &self.config.limits)
    }

    /// As many runs as the cores and the memory, or a cgroup's share of them, hold at their caps.
    pub fn runs_at_once(&self) -> Result<usize, HostError> {
        slots::fit_on_host(&self.config.limits)
    }

    pub fn toolchain(&self, watch: &dyn Watch) -> Result<Toolchain, HostError> {
        Toolchain::find_or_fetch(&Cache::locate()?, &self.config.build.egress, watch)
    }

    /// Reads all of it once, and checks the challenge's own data against its pin.
    pub fn dataset(&self, data: &Data, watch: &dyn Watch) -> Result<Dataset, HostError> {
        match data {
            Data::Pinned => PinnedCorpus(&self.config).open_or_fetch(watch),
            Data::HeldOut => open_held_out(&self.config),
            Data::File(path) => Dataset::open(path),
            Data::Sample => {
                let sample = arh_harness::sample(&self.toolchain(watch)?)?;
                Corpus::from_blob("sample", &sample).map(Dataset::from).or_host("open the sample")
            }
        }
    }

    pub fn build(&self, tree: &Tree, variant: &Variant, watch: &dyn Watch) -> Result<Programs, Failure> {
        slots::set_default_slots(&self.config.limits)?;
        Build { cache: &Cache::locate()?, config: &self.config, tree, variant, watch }.run()
    }
}
