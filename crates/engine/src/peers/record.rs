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
    /// Of the rules that it was measured under.
    fingerprint: String,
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
    if files.sha256() == scored
        && let Some(row) = rows.filter(|row| row.verified).min_by_key(|row| row.score)
    {
        let best =
            BestPeer { name: row.name.clone(), score: row.score, fingerprint: challenge.fingerprint() };
        let _ = write_atomically(&path(challenge), serde_json::json!(best).to_string().as_bytes(), 0o666);
    }
}

fn path(challenge: &Challenge) -> PathBuf {
    challenge.root.join(".arh/best-peer.json")
}
