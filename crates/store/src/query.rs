//! One statement: its values, its deadline and its rows.

use arh_api::Result;
use futures_util::TryStreamExt;
use jiff::Timestamp;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Decode, Row, Type};

use crate::errors::database_error;
use crate::pool::TimedPool;

/// A value for a `$N` in a query. Users' text only ever reaches the database as one of these.
#[derive(Clone)]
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

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Number(Some(time.as_millisecond()))
    }
}

impl Value {
    pub fn each(texts: &[&str]) -> Vec<Self> {
        texts.iter().map(|text| Self::from(*text)).collect()
    }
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

/// `($1, $2), ($3, $4)` and so on.
pub(crate) fn rows_of_placeholders(rows: usize, columns: usize) -> String {
    let places: Vec<String> = (1..=rows * columns).map(|number| format!("${number}")).collect();
    places.chunks(columns).map(|row| format!("({})", row.join(", "))).collect::<Vec<_>>().join(", ")
}

/// `sql` is put together from our own constants only. The deadline is for each row, so a long answer may be slow.
pub(crate) async fn fetch(
    pool: &TimedPool<Any>,
    connection: &mut AnyConnection,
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
    let mut answer = sqlx::query_with(AssertSqlSafe(sql), arguments).fetch(connection);
    let mut rows = Vec::new();
    while let Some(row) = pool.in_time(answer.try_next()).await?.map_err(database_error)? {
        rows.push(row);
    }
    Ok(rows)
}
