//! What anyone who follows the challenge may ask. None of it writes, and none of it shows sources.

use arh_api::{EntryId, Result, Status, Summary};
use arh_gate::{Change, Event};
use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use crate::Ledger;
use crate::decide::MAX_ERRORS;

/// An event of the history, without its contents.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Notice {
    pub seq: u64,
    pub at: Timestamp,
    pub entry: EntryId,
    /// Such as `submitted`, `started`, `measured` or `decided`.
    pub event: &'static str,
    /// The verdict, for `decided`.
    pub status: Option<Status>,
}

#[derive(Clone, Debug)]
pub struct Author {
    pub name: String,
    pub gain: u64,
    pub accepted: u64,
    /// In all rounds.
    pub entries: u64,
}

fn count(row: &AnyRow, column: usize) -> Result<u64> {
    Ok(row.try_get::<i64, _>(column)? as u64)
}

impl Ledger {
    pub async fn notices_after(&self, seq: u64, limit: u32) -> Result<Vec<Notice>> {
        let notice = |Event { seq, at, entry, change }| {
            let status = if let Change::Decided { status, .. } = change { Some(status) } else { None };
            Notice { seq, at, entry, event: change.into(), status }
        };
        Ok(self.events_after(seq, limit).await?.into_iter().map(notice).collect())
    }

    pub async fn is_pending(&self, id: EntryId) -> Result<bool> {
        Ok(self.store.read().await?.entry(id).await?.pending)
    }

    /// Why the queue will not move until the owner acts, if that is so.
    pub async fn blocked_reason(&self) -> Result<Option<String>> {
        let mut tx = self.store.read().await?;
        let baseline = tx.entry(tx.head.baseline).await?;
        let cause = match &baseline.error {
            _ if self.needs_new_round(&tx.head) => "the rules have changed since this round began".into(),
            _ if baseline.status == Status::Invalid => {
                format!("the baseline, entry {}, is invalid: {}", baseline.id, baseline.reason)
            }
            Some(error) if baseline.errors >= MAX_ERRORS => {
                format!("the host cannot measure the baseline, entry {}: {error}", baseline.id)
            }
            _ => return Ok(None),
        };
        Ok(Some(format!(
            "nothing can be judged, because {cause}\nThat is for the owner to mend. Waiting entries are kept."
        )))
    }

    /// How many entries have each status that any has.
    pub async fn status_counts(&self) -> Result<Vec<(String, u64)>> {
        let counted = "SELECT status, COUNT(*) FROM entries GROUP BY status";
        let rows = self.store.read().await?.rows(counted, []).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, count(row, 1)?))).collect()
    }

    /// By the bytes that they gained in this round, most first.
    pub async fn leading_authors(&self, limit: u64) -> Result<Vec<Author>> {
        let mut tx = self.store.read().await?;
        let leaders = "SELECT author, gained, accepted, (SELECT COUNT(*) FROM entries WHERE entries.author = leaders.author) \
                       FROM (SELECT author, CAST(SUM(gain) AS BIGINT) AS gained, COUNT(*) AS accepted FROM entries \
                       WHERE status = 'accepted' AND round = $1 AND gain > 0 GROUP BY author \
                       ORDER BY gained DESC, author LIMIT $2) AS leaders ORDER BY gained DESC, author";
        let author = |row: &AnyRow| {
            Ok(Author {
                name: row.try_get(0)?,
                gain: count(row, 1)?,
                accepted: count(row, 2)?,
                entries: count(row, 3)?,
            })
        };
        tx.rows(leaders, [tx.head.round.into(), limit.into()]).await?.iter().map(author).collect()
    }

    /// The newest of this round's verified entries on the challenge's runner class, so their times compare.
    pub async fn latest_ranked(&self, limit: u64) -> Result<Vec<Summary>> {
        let mut tx = self.store.read().await?;
        let latest = "id IN (SELECT id FROM entries WHERE ranks = 1 AND round = $1 AND class = $2 ORDER BY id DESC LIMIT $3)";
        let values = [tx.head.round.into(), self.challenge.config.runner.class.as_str().into(), limit.into()];
        Ok(tx.entries(latest, values).await?.iter().map(Summary::from).collect())
    }
}
