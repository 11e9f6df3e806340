//! The table of entries, and small queries with bound values.

use arh_api::{EntryId, Error, Result};
use arh_gate::Entry;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Arguments, AssertSqlSafe, Row};

use super::Tx;

/// A value for a `$N` in a query. Users' text only ever reaches the database as one of these.
pub enum Value {
    Number(Option<i64>),
    Text(Option<String>),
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

pub(super) fn no_such(id: EntryId) -> Error {
    Error::NotFound(format!("there is no entry {id}; `arh log` lists them"))
}

const COLUMNS: &[&str] = &[
    "id",
    "round",
    "status",
    "author",
    "submitted_ms",
    "base",
    "tree",
    "diff",
    "programs",
    "turn",
    "approval",
    "pending",
    "ranks",
    "class",
    "total_bytes",
    "compress_ms",
    "cpu_ms",
    "gain",
    "words",
    "record",
];

static SAVE: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
    let places: Vec<String> = (1..=COLUMNS.len()).map(|number| format!("${number}")).collect();
    let updates: Vec<String> =
        COLUMNS[1..].iter().map(|column| format!("{column} = excluded.{column}")).collect();
    let (columns, places, updates) = (COLUMNS.join(", "), places.join(", "), updates.join(", "));
    format!("INSERT INTO entries ({columns}) VALUES ({places}) ON CONFLICT (id) DO UPDATE SET {updates}")
});

impl Tx {
    /// `sql` is put together from our own constants only.
    pub async fn rows(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) -> Result<Vec<AnyRow>> {
        let mut arguments = AnyArguments::default();
        for value in values {
            match value {
                Value::Number(number) => arguments.add(number),
                Value::Text(text) => arguments.add(text),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(sqlx::query_with(AssertSqlSafe(sql), arguments).fetch_all(self.connection()).await?)
    }

    /// The first column of each row, as JSON.
    pub async fn records<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<T>> {
        let rows = self.rows(sql, values).await?;
        rows.iter().map(|row| Ok(serde_json::from_str(&row.try_get::<String, _>(0)?)?)).collect()
    }

    /// The first column of the first row, unless it is null or there is no row.
    pub async fn number(
        &mut self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Option<u64>> {
        let first =
            self.rows(sql, values).await?.first().map(|row| row.try_get::<Option<i64>, _>(0)).transpose()?;
        Ok(first.flatten().map(|number| number as u64))
    }

    pub async fn entries(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<Entry>> {
        self.records(&format!("SELECT record FROM entries WHERE {condition}"), values).await
    }

    pub async fn find(&mut self, id: EntryId) -> Result<Option<Entry>> {
        Ok(self.entries("id = $1", [id.into()]).await?.pop())
    }

    pub async fn entry(&mut self, id: EntryId) -> Result<Entry> {
        self.find(id).await?.ok_or_else(|| no_such(id))
    }

    /// What the gate has yet to decide, in its order.
    pub async fn queue(&mut self, limit: u64) -> Result<Vec<Entry>> {
        self.entries("pending = 1 ORDER BY turn, approval LIMIT $1", [limit.into()]).await
    }

    /// The entry's base, that one's base, and so on, up to and including the first that `is_last`.
    pub async fn ancestors(
        &mut self,
        entry: &Entry,
        mut is_last: impl FnMut(&Entry) -> bool,
    ) -> Result<Vec<Entry>> {
        let (mut line, mut next) = (Vec::new(), entry.submission.base);
        while let Some(id) = next {
            let base = self.entry(id).await?;
            next = base.submission.base.filter(|_| !is_last(&base));
            line.push(base);
        }
        Ok(line)
    }

    pub(super) async fn save(&mut self, entry: &Entry) -> Result<()> {
        let (submission, measured) = (&entry.submission, entry.measurement.as_ref());
        let ms = |seconds: Option<f64>| Value::from(seconds.map(|seconds| (seconds * 1000.0) as u64));
        let values = [
            entry.id.into(),
            submission.round.into(),
            entry.status.to_string().as_str().into(),
            submission.author.as_str().into(),
            Value::Number(Some(entry.submitted_at.as_millisecond())),
            submission.base.into(),
            submission.tree.as_deref().into(),
            submission.diff.as_deref().into(),
            entry.programs().into(),
            entry.position.turn.into(),
            entry.position.approval.into(),
            u64::from(entry.pending).into(),
            u64::from(entry.ranks()).into(),
            measured.map(|measured| measured.host.class.as_str()).into(),
            entry.total_bytes().into(),
            ms(measured.and_then(|measured| measured.figures.compress_cpu_s)),
            ms(measured.and_then(|measured| measured.cpu_s())),
            Value::Number(entry.gain),
            format!("{}\n{}", submission.author, submission.note).to_lowercase().as_str().into(),
            serde_json::to_string(entry)?.as_str().into(),
        ];
        self.rows(&SAVE, values).await.map(drop)
    }
}
