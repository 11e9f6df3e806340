//! What `explain` found. A delta is against the incumbent; negative is smaller.

use serde::Serialize;

use super::division::By;

/// Where the archive's bytes go.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub corpus: String,
    pub corpus_bytes: u64,
    /// The entry that the deltas are against, if there is one that runs.
    pub incumbent: Option<u64>,
    /// Whether the codec's model has seen these files, so that new ones will cost more.
    pub trained: bool,
    pub tables: Vec<Table>,
}

/// One way of dividing a slice.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    pub by: By,
    /// Of the slice.
    pub bytes: u64,
    pub archive_bytes: i64,
    pub archive_delta: Option<i64>,
    /// The costliest first.
    pub rows: Vec<Row>,
    /// What no row accounts for: the text around the parts, other kinds of file, and what two parts tell of each other.
    pub rest_bytes: i64,
}

/// One file, column, key or kind.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: String,
    /// All that has no row of its own. It comes last.
    pub is_others: bool,
    /// Of its files, values, lines or tokens.
    pub count: usize,
    pub bytes: u64,
    /// How much smaller the archive is without it. Null if the compressor then failed.
    pub archive_bytes: Option<i64>,
    pub archive_delta: Option<i64>,
    /// How the compressor failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Table {
    /// `whole` is the slice's own row.
    pub(super) fn new(by: By, whole: &Row, mut rows: Vec<Row>) -> Self {
        rows.sort_by_key(|row| (row.is_others, std::cmp::Reverse(row.archive_bytes)));
        let archive_bytes = whole.archive_bytes.unwrap_or_default();
        let rest_bytes = archive_bytes - rows.iter().filter_map(|row| row.archive_bytes).sum::<i64>();
        Self { by, bytes: whole.bytes, archive_bytes, archive_delta: whole.archive_delta, rows, rest_bytes }
    }
}

impl Row {
    /// Several files as one row.
    pub(super) fn sum(name: String, files: &[Self]) -> Self {
        Self {
            name,
            is_others: false,
            count: files.iter().map(|file| file.count).sum(),
            bytes: files.iter().map(|file| file.bytes).sum(),
            archive_bytes: files.iter().map(|file| file.archive_bytes).sum(),
            archive_delta: files.iter().map(|file| file.archive_delta).sum(),
            failure: None,
        }
    }
}
