//! `arh run --docker`: the three compose commands, on a temporary copy of the challenge.

mod folder;
mod project;
mod training;

use arh_contract::Tree;
use arh_contract::config::Limits;
use arh_contract::wire::Packed;
use arh_contract::{Config, Failure, Fault, OrHost, Outcome, RunResult, Side, Usage};
use arh_engine::{Challenge, Data, Scored};
use arh_grader::{Dataset, Scorecard, max_archive_file_bytes};
use arh_harness::scratch::Scratch;
use arh_sandbox::Blob;

use crate::ui::Ui;
use folder::Checkout;
use project::Project;

/// For arh-worker or arh-grader itself, and the kernel's tables for the program's memory.
const OVERHEAD_MIB: u64 = 256;

pub struct Run<'a> {
    pub challenge: &'a Challenge,
    /// Whether to bring the archive and the decompressor back.
    pub with_files: bool,
    pub ui: &'a Ui,
}

impl Run<'_> {
    /// As [`arh_engine::score`], except that the sandbox is the containers' concern and not this host's.
    pub fn score(&self, tree: Result<&Tree, &Fault>, data: &Data) -> Scored {
        // Used only for a run that ends before the grader has written a result.
        let mut card = Scorecard::new(&self.challenge.config, self.challenge.config.limits);
        let mut run = || -> Result<Scored, Failure> {
            let checkout = Checkout::find(self.challenge)?;
            project::check_docker()?;
            let corpus = self.challenge.dataset(data, &self.ui.progress)?;
            card.note_dataset(&corpus);
            self.compose(&checkout, tree.map_err(Fault::clone)?, &corpus)
        };
        run().unwrap_or_else(|failure| Scored { result: card.finish(Err(failure)), files: None })
    }

    fn compose(&self, checkout: &Checkout, tree: &Tree, corpus: &Dataset) -> Result<Scored, Failure> {
        let scratch = Scratch::new().or_host("make a temporary folder")?;
        let folder = folder::assemble(&scratch, checkout, self.challenge, tree, corpus)?;
        training::add_public_files(self.challenge, tree, &folder, &self.ui.progress)?;
        let project = Project::new(folder, settings(&self.challenge.config, corpus), self.ui);
        let (status, log) = project.up()?;
        if !status.success() {
            let otherwise =
                || Failure::host(format!("docker compose failed ({status}):\n{}", project::tail(&log)));
            return Err(log.lines().find_map(build_failure).unwrap_or_else(otherwise));
        }

        let mut result: RunResult =
            serde_json::from_slice(&project.read_result()?).or_host("understand the grader's result")?;
        // The grader knows the data only as /eval/corpus.
        result.corpus_name = arh_contract::text::printable(corpus.name());
        let mut files = None;
        if self.with_files && result.outcome == Outcome::Valid {
            let copy = project.copy_files()?;
            let read =
                |name| Blob::from_path(&copy.join(name)).or_host(format_args!("read the grader's {name}"));
            files = Some(Packed {
                archive: read("archive")?,
                decompressor: read("decompress")?,
                usage: Usage::default(),
            });
            let items = std::fs::read(copy.join("items.json")).or_host("read the grader's items.json")?;
            result.read_items(&items).or_host("understand the grader's items.json")?;
        }
        Ok(Scored { result, files })
    }
}

/// What `arh-worker build` printed, after the builder's own prefix.
fn build_failure(line: &str) -> Option<Failure> {
    let failure: Failure = serde_json::from_str(line.split_once("arh-worker: ")?.1).ok()?;
    Some(Failure::new(failure.kind(), failure.detail()))
}

fn settings(config: &Config, corpus: &Dataset) -> Vec<(&'static str, String)> {
    let tar_mib = if corpus.is_folder() { max_archive_file_bytes(corpus).div_ceil(1 << 20) } else { 0 };
    let worker_mib = container_mib(&config.limits, Side::Compress, corpus.size());
    let mut grader_mib = container_mib(&config.limits, Side::Decompress, corpus.size());
    // A compressor that is counted runs in the grader.
    if config.metric.name.counts_compressor() {
        grader_mib = grader_mib.max(worker_mib);
    }
    // Docker refuses a limit above what the host has.
    let one_cpu = std::thread::available_parallelism().is_ok_and(|cpus| cpus.get() == 1);
    let defaults = [
        ("ARH_WORKER_MEMORY", format!("{worker_mib}m")),
        ("ARH_GRADER_MEMORY", format!("{}m", grader_mib + tar_mib)),
    ]
    .into_iter()
    .chain(one_cpu.then(|| ("ARH_CPUS", "1".into())))
    .filter(|(name, _)| std::env::var_os(name).is_none());
    defaults.chain([("ARH_EVAL", folder::EVAL.into()), ("BUILDKIT_PROGRESS", "plain".into())]).collect()
}

/// The data, the reply's files and the programs are held in memory, which counts against the container.
fn container_mib(limits: &Limits, side: Side, corpus_bytes: u64) -> u64 {
    let held = corpus_bytes + limits.max_reply_bytes(corpus_bytes) + 2 * limits.max_build_file_bytes();
    limits.memory_mib(side) + held.div_ceil(1 << 20) + OVERHEAD_MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_memory_limits_fit_enwik8() {
        let enwik8 = Config::default();
        let compose = std::fs::read_to_string(arh_testkit::repository().join("compose.yaml")).unwrap();
        for (variable, side) in
            [("ARH_WORKER_MEMORY", Side::Compress), ("ARH_GRADER_MEMORY", Side::Decompress)]
        {
            let gib = container_mib(&enwik8.limits, side, enwik8.corpus.bytes).div_ceil(1024);
            assert_eq!(compose.matches(&format!("${{{variable}:-{gib}g}}")).count(), 2, "{variable}: {gib}g");
        }
    }
}
