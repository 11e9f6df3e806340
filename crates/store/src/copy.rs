//! Copies a whole history from one database to another.

use arh_api::Result;

use crate::events::EVENTS_A_QUERY;
use crate::transaction::{Tx, Value, column, count_in};

impl Tx {
    /// The state is folded again from the events, so this database must be empty.
    pub async fn copy_all_from(&mut self, old: &mut Self) -> Result<()> {
        for seq in (0..old.head.seq).step_by(EVENTS_A_QUERY as usize) {
            for event in old.events_after(seq, EVENTS_A_QUERY).await? {
                self.insert_event(&event).await?;
            }
        }
        self.fold_state().await?;
        // A part at a time, because the files together may not fit in memory.
        for row in old.rows("SELECT sha256, part FROM blobs", []).await? {
            let hash: String = column(&row, 0)?;
            let part = count_in(&row, 1)?;
            let content = old.part(&hash, part).await?.unwrap_or_default();
            self.execute(
                "INSERT INTO blobs VALUES ($1, $2, $3)",
                [hash.into(), part.into(), Value::Bytes(content)],
            )
            .await?;
        }
        for row in old.rows("SELECT sha256, record FROM tokens", []).await? {
            let values = [column::<String>(&row, 0)?.into(), column::<String>(&row, 1)?.into()];
            self.execute("INSERT INTO tokens VALUES ($1, $2)", values).await?;
        }
        Ok(())
    }
}
