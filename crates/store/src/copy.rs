//! Copies a whole history from one database to another.

use std::path::Path;

use arh_api::Result;

use crate::connection::Store;
use crate::query::{Value, column, placeholders};
use crate::transaction::Tx;

#[derive(Clone, Copy)]
enum Kind {
    Number,
    Text,
    Bytes,
}

struct Table {
    name: &'static str,
    /// These are its first columns.
    key: &'static [&'static str],
    columns: &'static [Kind],
    rows_a_query: u64,
}

/// All that is not a fold of the events.
const TABLES: [Table; 5] = {
    use Kind::{Bytes, Number, Text};
    [
        Table { name: "events", key: &["seq"], columns: &[Number, Text], rows_a_query: 1000 },
        Table { name: "additions", key: &["entry"], columns: &[Number, Text], rows_a_query: 16 },
        Table { name: "tokens", key: &["sha256"], columns: &[Text, Text], rows_a_query: 1000 },
        Table {
            name: "files",
            key: &["sha256"],
            columns: &[Text, Number, Number, Text, Number],
            rows_a_query: 1000,
        },
        Table {
            name: "blobs",
            key: &["sha256", "part"],
            columns: &[Text, Number, Bytes, Number],
            rows_a_query: 16,
        },
    ]
};

impl Tx {
    /// The state is folded again from the events, so this database must have no history.
    pub async fn copy_all_from(&mut self, old: &mut Self) -> Result<()> {
        for table in &TABLES {
            self.copy_table(old, table).await?;
        }
        self.fold_state().await
    }

    /// A few rows at a time, because the files together may not fit in memory.
    async fn copy_table(&mut self, old: &mut Self, table: &Table) -> Result<()> {
        let Table { name, rows_a_query, .. } = table;
        let key = table.key.join(", ");
        let insert = format!(
            "INSERT INTO {name} VALUES ({}) ON CONFLICT DO NOTHING",
            placeholders(table.columns.len())
        );
        let mut condition = String::new();
        let mut last_key = Vec::new();
        loop {
            let select = format!("SELECT * FROM {name} {condition} ORDER BY {key} LIMIT {rows_a_query}");
            let rows = old.rows(&select, std::mem::take(&mut last_key)).await?;
            if rows.is_empty() {
                return Ok(());
            }
            for row in rows {
                let value = |(index, kind): (usize, &Kind)| match kind {
                    Kind::Number => column(&row, index).map(Value::Number),
                    Kind::Text => column(&row, index).map(Value::Text),
                    Kind::Bytes => column(&row, index).map(Value::Bytes),
                };
                let values = table.columns.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?;
                last_key = values[..table.key.len()].to_vec();
                self.execute(&insert, values).await?;
            }
            condition = format!("WHERE ({key}) > ({})", placeholders(table.key.len()));
        }
    }
}

impl Store {
    /// Writes one moment of the history to a new SQLite file, and gives its number of entries. No writer waits.
    pub async fn copy_to_sqlite(&self, path: &Path) -> Result<u64> {
        let copy = Self::sqlite_without_log(path).await?;
        let mut new = copy.write().await?;
        new.copy_all_from(&mut self.read().await?).await?;
        let entries = new.head.entries;
        new.commit().await?;
        copy.close().await;
        Ok(entries)
    }
}
