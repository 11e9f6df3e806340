//! Saving entries, and finding them.

use arh_api::{Error, LogQuery, Order, Result};
use arh_gate::{Entry, EntryId, Status};
use jiff::Timestamp;

use crate::query::{Value, placeholders};
use crate::transaction::Tx;

/// A cancelled or refused entry answers for no later one.
const NOT_WITHDRAWN: &str = "status NOT IN ('cancelled', 'refused')";

pub(crate) fn no_such(id: EntryId) -> Error {
    Error::NotFound(format!("there is no entry {id}; `arh log` lists them"))
}

impl Tx {
    pub(crate) async fn entries(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<Entry>> {
        self.records(&format!("SELECT record FROM entries WHERE {condition}"), values).await
    }

    pub(crate) async fn find(&mut self, id: EntryId) -> Result<Option<Entry>> {
        Ok(self.entries("id = $1", [id.into()]).await?.pop())
    }

    pub async fn entry(&mut self, id: EntryId) -> Result<Entry> {
        self.find(id).await?.ok_or_else(|| no_such(id))
    }

    /// Oldest first.
    pub async fn entries_from(&mut self, first: EntryId) -> Result<Vec<Entry>> {
        self.entries("id >= $1 ORDER BY id", [first.into()]).await
    }

    /// Oldest first.
    pub async fn entries_in(&mut self, ids: std::ops::Range<EntryId>) -> Result<Vec<Entry>> {
        self.entries("id >= $1 AND id < $2 ORDER BY id", [ids.start.into(), ids.end.into()]).await
    }

    /// Oldest first.
    pub async fn entries_with_status(&mut self, status: Status) -> Result<Vec<Entry>> {
        self.entries("status = $1 ORDER BY id", [status.to_string().into()]).await
    }

    /// Whatever has become of them since. Oldest first.
    pub async fn ever_accepted(&mut self) -> Result<Vec<Entry>> {
        self.entries("was_accepted = 1 ORDER BY id", []).await
    }

    pub async fn ids_with_status(&mut self, status: Status) -> Result<Vec<EntryId>> {
        self.numbers("SELECT id FROM entries WHERE status = $1 ORDER BY id", [status.to_string().into()])
            .await
    }

    /// Oldest first.
    pub async fn entries_with_programs(&mut self, programs: &str) -> Result<Vec<Entry>> {
        self.entries("programs = $1 ORDER BY id", [programs.into()]).await
    }

    pub async fn first_with_tree(&mut self, tree: &str) -> Result<Option<Entry>> {
        Ok(self.entries("tree = $1 ORDER BY id LIMIT 1", [tree.into()]).await?.pop())
    }

    /// In the current round.
    pub async fn latest_with_tree(&mut self, tree: &str) -> Result<Option<Entry>> {
        let latest = format!("tree = $1 AND round = $2 AND {NOT_WITHDRAWN} ORDER BY id DESC LIMIT 1");
        Ok(self.entries(&latest, [tree.into(), self.head.round.into()]).await?.pop())
    }

    /// In any round.
    pub async fn latest_with_diff(&mut self, diff: &str) -> Result<Option<Entry>> {
        let latest = format!("diff = $1 AND {NOT_WITHDRAWN} ORDER BY id DESC LIMIT 1");
        Ok(self.entries(&latest, [diff.into()]).await?.pop())
    }

    /// Newest first.
    pub async fn search(&mut self, query: &LogQuery, limit: u64) -> Result<Vec<Entry>> {
        let pattern = |text: &String| {
            format!("%{}%", text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_"))
        };
        let filters = [
            ("status = ?", query.status.map(|status| status.to_string())),
            ("tree = ?", query.tree.clone()),
            ("author = ?", query.author.clone()),
            ("words LIKE ? ESCAPE '!'", query.grep.as_ref().map(pattern)),
        ];
        let mut condition = "id < $1".to_owned();
        let mut values = vec![Value::from(query.before.unwrap_or(u64::MAX))];
        for (test, value) in filters {
            if let Some(value) = value {
                values.push(value.into());
                condition += &format!(" AND {}", test.replace('?', &format!("${}", values.len())));
            }
        }
        let order = match query.sort {
            None => "id DESC",
            Some(Order::Score) => "score, id",
            Some(Order::Gain) => "COALESCE(gain, 0) DESC, id",
            Some(Order::Cpu) => "cpu_ms, id",
        };
        if query.sort.is_some() {
            values.push(self.head.round.into());
            condition += &format!(" AND ranks = 1 AND round = ${}", values.len());
        }
        values.push(limit.into());
        self.entries(&format!("{condition} ORDER BY {order} LIMIT ${}", values.len()), values).await
    }

    /// When the author made the latest of their submissions in `during`, newest first. One that the host failed
    /// does not count, nor does a round's baseline.
    pub async fn latest_submissions(
        &mut self,
        author: &str,
        limit: u64,
        during: std::ops::Range<Timestamp>,
    ) -> Result<Vec<Timestamp>> {
        let select = "SELECT submitted_ms FROM entries WHERE author = $1 AND submitted_ms > $2 AND submitted_ms <= $3 \
                      AND status <> 'error' AND baseline = 0 ORDER BY submitted_ms DESC LIMIT $4";
        let values = [author.into(), during.start.into(), during.end.into(), limit.into()];
        let milliseconds = self.numbers(select, values).await?;
        Ok(milliseconds.into_iter().filter_map(|ms| Timestamp::from_millisecond(ms as i64).ok()).collect())
    }

    pub(crate) async fn save(&mut self, entry: &Entry) -> Result<()> {
        let submission = &entry.submission;
        let measured = entry.measurement.as_ref();
        let ms = |seconds: Option<f64>| Value::from(seconds.map(|seconds| (seconds * 1000.0) as u64));
        let row: [(&str, Value); _] = [
            ("id", entry.id.into()),
            ("round", submission.round.into()),
            ("status", entry.status.to_string().into()),
            ("author", submission.author.as_str().into()),
            ("submitted_ms", entry.submitted_at.into()),
            ("baseline", entry.is_baseline.into()),
            ("base", submission.base.into()),
            ("tree", submission.tree.as_deref().into()),
            ("diff", submission.diff.as_deref().into()),
            ("programs", entry.programs().into()),
            ("turn", entry.position.turn.into()),
            ("arrival", entry.position.arrival.into()),
            ("approval", entry.position.approval.into()),
            ("pending", entry.pending.into()),
            ("published", entry.published.into()),
            ("keeps_private", (!entry.private_sources.is_empty()).into()),
            ("reviewed", entry.approval.is_some().into()),
            ("was_accepted", entry.was_accepted.into()),
            ("banned", entry.is_banned().into()),
            // A place in a ranking would tell a hidden score.
            ("ranks", (entry.ranks() && entry.shows_score()).into()),
            ("class", measured.map(|measured| measured.host.class.as_str()).into()),
            ("score", entry.score().into()),
            ("compress_ms", ms(measured.and_then(|measured| measured.figures.compress_cpu_s))),
            ("cpu_ms", ms(measured.and_then(|measured| measured.cpu_s()))),
            ("gain", Value::Number(entry.gain)),
            ("words", format!("{}\n{}", submission.author, submission.note).to_lowercase().into()),
            ("record", serde_json::to_string(entry)?.into()),
        ];
        let (names, values): (Vec<&str>, Vec<Value>) = row.into_iter().unzip();
        let updates: Vec<String> =
            names[1..].iter().map(|name| format!("{name} = excluded.{name}")).collect();
        let upsert = format!(
            "INSERT INTO entries ({}) VALUES ({}) ON CONFLICT (id) DO UPDATE SET {}",
            names.join(", "),
            placeholders(names.len()),
            updates.join(", ")
        );
        self.execute(&upsert, values).await
    }
}
