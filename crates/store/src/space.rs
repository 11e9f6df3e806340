//! What the files take, and giving it back.

use arh_api::Result;
use jiff::Timestamp;

use crate::connection::{LONG_WORK, Store};
use crate::query::{column, count_in};
use crate::transaction::Tx;

const NO_UPLOAD_SINCE: &str = "(upload_ms IS NULL OR upload_ms < $1)";
/// SQLite's number for `auto_vacuum = INCREMENTAL`.
const INCREMENTAL: u64 = 2;

impl Tx {
    /// Of the sources that the author was the first to send, before compression.
    pub async fn bytes_stored_by(&mut self, author: &str) -> Result<u64> {
        let sum = "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM files WHERE author = $1";
        Ok(self.number(sum, [author.into()]).await?.unwrap_or(0))
    }

    /// The hashes of all files, but for those with an upload that began after `since` and may still run.
    pub async fn settled_files(&mut self, since: Timestamp) -> Result<Vec<String>> {
        let rows =
            self.rows(&format!("SELECT sha256 FROM files WHERE {NO_UPLOAD_SINCE}"), [since.into()]).await?;
        rows.iter().map(|row| column(row, 0)).collect()
    }

    /// Gives the bytes that it took, or `None` if an upload has just begun, or it is gone already.
    pub async fn delete_settled_file(&mut self, hash: &str, since: Timestamp) -> Result<Option<u64>> {
        let delete = format!("DELETE FROM files WHERE {NO_UPLOAD_SINCE} AND sha256 = $2 RETURNING parts");
        if self.number(&delete, [since.into(), hash.into()]).await?.is_none() {
            return Ok(None);
        }
        let delete = "DELETE FROM blobs WHERE sha256 = $1 RETURNING CAST(length(content) AS BIGINT)";
        Ok(Some(self.numbers(delete, [hash.into()]).await?.iter().sum()))
    }
}

impl Store {
    /// SQLite's file shrinks. PostgreSQL's shrinks if its end is free, and otherwise the room is used again.
    pub async fn return_free_space(&self) -> Result<()> {
        let unhurried = self.with_deadline(LONG_WORK);
        if !self.is_sqlite() {
            return unhurried.run_alone("VACUUM blobs", Vec::new()).await.map(drop);
        }
        if self.pragma("freelist_count").await? == 0 {
            return Ok(());
        }
        if self.pragma("auto_vacuum").await? != INCREMENTAL {
            // Format 1 made its file without this, so that is rewritten once.
            unhurried.run_alone("PRAGMA auto_vacuum = INCREMENTAL; VACUUM", Vec::new()).await?;
        }
        for _ in 0..self.pragma("freelist_count").await?.div_ceil(1000) {
            self.run_alone("PRAGMA incremental_vacuum(1000)", Vec::new()).await?;
        }
        self.pragma("wal_checkpoint(PASSIVE)").await.map(drop)
    }

    async fn pragma(&self, name: &str) -> Result<u64> {
        let rows = self.run_alone(&format!("PRAGMA {name}"), Vec::new()).await?;
        rows.first().map_or(Ok(0), |row| count_in(row, 0))
    }
}
