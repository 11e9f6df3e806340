//! The cache of runs, by all that can change their outcome.

use std::time::Duration;

use arh_cache::{Cache, Memo};
use arh_contract::HostError;
use arh_contract::config::Limits;
use arh_contract::digest::sha256_of_parts;
use arh_contract::items::ItemFigures;
use arh_contract::result::Secondary;
use serde::{Deserialize, Serialize};

use crate::evaluation::{Conclusion, Evaluation, Stderr};
use crate::job::{Input, Job, Reuse, Subject};

const MAX_ENTRIES: usize = 8192;
/// A record has figures for each item.
const MAX_ITEMS: usize = 5000;

/// The place of one job's run.
pub struct CacheEntry {
    memo: Memo,
    key: String,
    limits: Limits,
}

#[derive(Serialize, Deserialize)]
struct Record {
    conclusion: Conclusion,
    figures: Secondary,
    items: Vec<ItemFigures>,
    archive_sha256: Option<String>,
    own_time: Duration,
}

impl CacheEntry {
    /// `None` for a job that must be measured.
    pub fn of(job: &Job) -> Result<Option<Self>, HostError> {
        let (Reuse::Take(take), Subject::Built(built)) = (job.reuse, job.subject) else { return Ok(None) };
        let input = match job.input {
            Input::Open(file) => format!("file {}", file.sha256()),
            Input::Set(set) if set.items().len() <= MAX_ITEMS => {
                format!("set {} {}", set.is_folder(), set.sha256())
            }
            Input::Set(_) | Input::Named(_) => return Ok(None),
        };
        // A program cannot read its caps on time, so a run answers for all those that it stayed within.
        let limits = Limits { cpu_s: 0, wall_s: 0, ..job.limits };
        let key = sha256_of_parts([
            env!("CARGO_PKG_VERSION"),
            &built.hash,
            &input,
            &format!("{:?}", job.floors),
            &arh_sandbox::policy::describe(),
            &format!("{limits:?} {:?} {:?} {:?} {take}", job.challenge.config.metric, job.extent, job.mode),
        ]);
        Ok(Some(Self { memo: Cache::locate()?.memo("runs", MAX_ENTRIES), key, limits: job.limits }))
    }

    pub fn recall(&self) -> Option<Evaluation> {
        let record: Record = serde_json::from_slice(&self.memo.recall(&self.key)?).ok()?;
        if !record.is_within(&self.limits) {
            return None;
        }
        Some(Evaluation {
            conclusion: record.conclusion,
            figures: record.figures,
            items: record.items,
            archive_sha256: record.archive_sha256,
            result: None,
            files: None,
            stderr: Stderr::default(),
            crash: None,
            own_time: Duration::ZERO,
        })
    }

    /// A failure of time may not happen again, so it is not kept.
    pub fn remember(&self, evaluation: &Evaluation) {
        if evaluation.fault().is_some_and(|fault| fault.kind.depends_on_time()) {
            return;
        }
        let record = Record {
            conclusion: evaluation.conclusion.clone(),
            figures: evaluation.figures.clone(),
            items: evaluation.items.clone(),
            archive_sha256: evaluation.archive_sha256.clone(),
            own_time: evaluation.own_time,
        };
        self.memo.remember(&self.key, serde_json::json!(record).to_string().as_bytes());
    }
}

impl Record {
    fn is_within(&self, limits: &Limits) -> bool {
        let mut sides_cpu_s =
            [self.figures.compress_cpu_s, self.figures.decompress_cpu_s].into_iter().flatten();
        sides_cpu_s.all(|cpu_s| cpu_s <= limits.cpu_s as f64) && self.own_time.as_secs() < limits.wall_s
    }
}
