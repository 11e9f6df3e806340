//! One transaction, and the few ways in which this crate's queries reach the database.

use arh_api::Result;
use arh_gate::Head;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, Transaction};
use tokio::sync::{OwnedMutexGuard, watch};

use crate::errors::database_error;
use crate::pool::TimedPool;
use crate::query::{Value, column, fetch};
use crate::sqlite_file::SqliteFile;

/// A process's turn to write. It announces the latest event when it commits.
pub(crate) type WriteTurn = OwnedMutexGuard<watch::Sender<u64>>;

pub struct Tx {
    pub(crate) inner: Transaction<'static, Any>,
    pub(crate) pool: TimedPool<Any>,
    pub(crate) file: Option<SqliteFile>,
    pub(crate) write_turn: Option<WriteTurn>,
    pub head: Head,
}

impl Tx {
    pub async fn commit(mut self) -> Result<()> {
        self.execute("UPDATE head SET record = $1", [serde_json::to_string(&self.head)?.into()]).await?;
        self.pool.in_time(self.inner.commit()).await?.map_err(database_error)?;
        if let Some(file) = &self.file {
            file.check_in_place()?;
        }
        if let Some(announce) = self.write_turn {
            announce.send_if_modified(|seq| std::mem::replace(seq, self.head.seq) != self.head.seq);
        }
        Ok(())
    }

    pub(crate) async fn rows(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<AnyRow>> {
        fetch(&self.pool, &mut self.inner, sql, values).await
    }

    pub(crate) async fn execute(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) -> Result<()> {
        self.rows(sql, values).await.map(drop)
    }

    /// The first column of each row, as JSON.
    pub(crate) async fn records<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<T>> {
        let rows = self.rows(sql, values).await?;
        rows.iter().map(|row| Ok(serde_json::from_str(&column::<String>(row, 0)?)?)).collect()
    }

    /// The first column of each row, leaving out nulls.
    pub(crate) async fn numbers(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<u64>> {
        let rows = self.rows(sql, values).await?;
        let numbers = rows.iter().map(|row| column(row, 0)).collect::<Result<Vec<Option<i64>>>>()?;
        Ok(numbers.into_iter().flatten().map(|number| number as u64).collect())
    }

    pub(crate) async fn number(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Option<u64>> {
        Ok(self.numbers(sql, values).await?.pop())
    }

    pub(crate) async fn count(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<u64> {
        Ok(self
            .number(&format!("SELECT COUNT(*) FROM entries WHERE {condition}"), values)
            .await?
            .unwrap_or(0))
    }
}
