//! How entries stand.

use arh_api::Result;
use arh_gate::Entry;
use sqlx::any::AnyRow;

use crate::query::{column, count_in};
use crate::transaction::Tx;

/// A ranked entry's score, and its compressor's time.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub score: u64,
    pub compress_ms: u64,
}

/// In order of score, an entry is on the frontier of `time` if it is faster than all before it.
fn frontier_by(time: &str) -> String {
    format!(
        "(SELECT id, class, score, {time}, MIN({time}) OVER (PARTITION BY class ORDER BY score, cpu_ms, id \
         ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS fastest FROM entries WHERE ranks = 1 AND round = $1) AS ranked \
         WHERE (fastest IS NULL OR {time} < fastest)"
    )
}

impl Tx {
    /// Every round's incumbents, in the order in which they took over.
    pub async fn incumbents(&mut self) -> Result<Vec<Entry>> {
        self.entries("status = 'accepted' ORDER BY round, turn, arrival, approval", []).await
    }

    /// In all rounds: a new round clears nobody's code.
    pub async fn unreviewed_gain(&mut self) -> Result<u64> {
        let sum = "SELECT CAST(SUM(gain) AS BIGINT) FROM entries WHERE status = 'accepted' AND reviewed = 0 AND gain > 0";
        Ok(self.number(sum, []).await?.unwrap_or(0))
    }

    /// This round's entries that nothing beats on both score and CPU time within a runner class.
    pub async fn frontier(&mut self) -> Result<Vec<Entry>> {
        let on_frontier = format!("id IN (SELECT id FROM {}) ORDER BY class, score", frontier_by("cpu_ms"));
        self.entries(&on_frontier, [self.head.round.into()]).await
    }

    /// The same by the compressor's time alone, which is known before a decompressor runs.
    pub async fn compression_frontier(&mut self, class: &str) -> Result<Vec<Pace>> {
        let select = format!(
            "SELECT score, compress_ms FROM {} AND class = $2 AND compress_ms IS NOT NULL",
            frontier_by("compress_ms")
        );
        let pace = |row: &AnyRow| Ok(Pace { score: count_in(row, 0)?, compress_ms: count_in(row, 1)? });
        self.rows(&select, [self.head.round.into(), class.into()]).await?.iter().map(pace).collect()
    }

    /// Of this round, on one runner class.
    pub async fn latest_ranked(&mut self, class: &str, limit: u64) -> Result<Vec<Entry>> {
        let latest = "id IN (SELECT id FROM entries WHERE ranks = 1 AND round = $1 AND class = $2 ORDER BY id DESC LIMIT $3)";
        self.entries(latest, [self.head.round.into(), class.into(), limit.into()]).await
    }

    pub async fn status_counts(&mut self) -> Result<Vec<(String, u64)>> {
        let rows = self.rows("SELECT status, COUNT(*) FROM entries GROUP BY status", []).await?;
        rows.iter().map(|row| Ok((column(row, 0)?, count_in(row, 1)?))).collect()
    }
}
