//! The best peer on the scored files, kept so that asking costs one small read.
//!
//! It is in the challenge's `.arh/` and not in the cache, which other challenges and agents share.

use std::fs;
use std::path::PathBuf;

use arh_grader::{Dataset, write_atomically};
use serde::{Deserialize, Serialize};

use super::row::Row;
use crate::challenge::Challenge;

/// Its score is a held-out figure if the scored files are held out.
#[derive(Debug, Serialize, Deserialize)]
pub struct BestPeer {
    pub name: String,
    pub score: u64,
    /// All that were timed, the best among them.
    #[serde(default)]
    pub timed: Vec<TimedPeer>,
    /// Of the rules that it was measured under.
    fingerprint: String,
}

/// A peer's place beside the entries.
#[derive(Debug, Serialize, Deserialize)]
pub struct TimedPeer {
    pub name: String,
    pub score: u64,
    /// Of the sides that an entry has.
    pub cpu_s: f64,
}

/// `None` until the peers have been measured under the present rules.
pub fn best_peer(challenge: &Challenge) -> Option<BestPeer> {
    let best: BestPeer = serde_json::from_slice(&fs::read(path(challenge)).ok()?).ok()?;
    (best.fingerprint == challenge.fingerprint()).then_some(best)
}

/// Under any rules.
pub fn were_measured(challenge: &Challenge) -> bool {
    path(challenge).exists()
}

/// Only a convenience, so a folder that cannot take it is no error. A participant's copy has no `.arh/`.
pub fn keep_best<'a>(challenge: &Challenge, files: &Dataset, rows: impl Iterator<Item = &'a Row>) {
    let config = &challenge.config;
    let scored = config.held_out.as_ref().map_or(&config.corpus.sha256, |pin| &pin.sha256);
    let rows: Vec<&Row> = rows.filter(|row| row.verified).collect();
    let timed = |row: &&Row| {
        let speeds =
            [row.compress_mb_s, row.decompress_mb_s].into_iter().take(config.metric.format.programs().len());
        let cpu_s = speeds.map(|mb_s| Some(files.size() as f64 / 1e6 / mb_s?)).sum::<Option<f64>>()?;
        Some(TimedPeer { name: row.name.clone(), score: row.score, cpu_s })
    };
    if files.sha256() == scored
        && let Some(row) = rows.iter().min_by_key(|row| row.score)
    {
        let best = BestPeer {
            name: row.name.clone(),
            score: row.score,
            timed: rows.iter().filter_map(timed).collect(),
            fingerprint: challenge.fingerprint(),
        };
        let _ = write_atomically(&path(challenge), serde_json::json!(best).to_string().as_bytes(), 0o600);
    }
}

fn path(challenge: &Challenge) -> PathBuf {
    challenge.root.join(".arh/best-peer.json")
}
