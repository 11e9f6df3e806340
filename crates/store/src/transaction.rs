//! One transaction, and the few ways in which this crate's queries reach the database.

use arh_api::{Error, Result};
use arh_gate::Head;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, Arguments, AssertSqlSafe, Decode, Row, Transaction, Type};
use tokio::sync::{OwnedMutexGuard, watch};

/// A process's turn to write. It announces the latest event when it commits.
type WriteTurn = OwnedMutexGuard<watch::Sender<u64>>;

pub struct Tx {
    inner: Transaction<'static, Any>,
    pub head: Head,
    write_turn: Option<WriteTurn>,
}

/// A value for a `$N` in a query. Users' text only ever reaches the database as one of these.
pub(crate) enum Value {
    Number(Option<i64>),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Some(number).into()
    }
}

impl From<Option<u64>> for Value {
    fn from(number: Option<u64>) -> Self {
        Self::Number(number.map(|number| i64::try_from(number).unwrap_or(i64::MAX)))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Some(text).into()
    }
}

impl From<Option<&str>> for Value {
    fn from(text: Option<&str>) -> Self {
        // PostgreSQL's text cannot hold a NUL.
        Self::Text(text.map(|text| text.replace('\0', "\\0")))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        u64::from(flag).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

pub(crate) fn database_error(error: sqlx::Error) -> Error {
    Error::Host(format!("the history's database failed, and nothing was half done: {error}"))
}

pub(crate) fn column<'r, T: Decode<'r, Any> + Type<Any>>(row: &'r AnyRow, index: usize) -> Result<T> {
    row.try_get(index).map_err(database_error)
}

pub(crate) fn count_in(row: &AnyRow, index: usize) -> Result<u64> {
    Ok(column::<i64>(row, index)? as u64)
}

/// `$1, $2` and so on.
pub(crate) fn placeholders(count: usize) -> String {
    (1..=count).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ")
}

impl Tx {
    pub(crate) fn new(inner: Transaction<'static, Any>, head: Head, write_turn: Option<WriteTurn>) -> Self {
        Self { inner, head, write_turn }
    }

    pub async fn commit(mut self) -> Result<()> {
        self.execute("UPDATE head SET record = $1", [serde_json::to_string(&self.head)?.into()]).await?;
        self.inner.commit().await.map_err(database_error)?;
        if let Some(announce) = self.write_turn {
            announce.send_if_modified(|seq| std::mem::replace(seq, self.head.seq) != self.head.seq);
        }
        Ok(())
    }

    /// `sql` is put together from our own constants only.
    pub(crate) async fn rows(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<AnyRow>> {
        let mut arguments = AnyArguments::default();
        for value in values {
            let added = match value {
                Value::Number(number) => arguments.add(number),
                Value::Text(text) => arguments.add(text),
                Value::Bytes(bytes) => arguments.add(bytes),
            };
            added.map_err(|error| database_error(sqlx::Error::Encode(error)))?;
        }
        sqlx::query_with(AssertSqlSafe(sql), arguments)
            .fetch_all(&mut *self.inner)
            .await
            .map_err(database_error)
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
