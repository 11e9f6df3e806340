//! Copies a whole history from one database to another.

use arh_api::Result;
use sqlx::Row;

use super::Tx;

const EVENTS_A_QUERY: u32 = 1000;

impl Tx {
    /// The state is folded again from the events, so this database must be empty.
    pub async fn copy_all_from(&mut self, old: &mut Self) -> Result<()> {
        while self.head.seq < old.head.seq {
            for event in old.events_after(self.head.seq, EVENTS_A_QUERY).await? {
                self.fold(event).await?;
            }
        }
        // A part at a time, because the files together may not fit in memory.
        for row in old.rows("SELECT sha256, part FROM blobs", []).await? {
            let (hash, part): (String, i64) = (row.try_get(0)?, row.try_get(1)?);
            let select = sqlx::query_scalar("SELECT content FROM blobs WHERE sha256 = $1 AND part = $2");
            let content: Vec<u8> = select.bind(&hash).bind(part).fetch_one(old.connection()).await?;
            let insert = sqlx::query("INSERT INTO blobs VALUES ($1, $2, $3)");
            insert.bind(hash).bind(part).bind(content).execute(self.connection()).await?;
        }
        for row in old.rows("SELECT sha256, record FROM tokens", []).await? {
            let (hash, record): (String, String) = (row.try_get(0)?, row.try_get(1)?);
            self.rows("INSERT INTO tokens VALUES ($1, $2)", [hash.as_str().into(), record.as_str().into()])
                .await?;
        }
        Ok(())
    }
}
