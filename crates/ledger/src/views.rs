//! Questions about the state. None of these writes.

use arh_api::{
    Caller, EntryId, EntryView, Error, KeptFile, LogQuery, Overview, QueuePlace, Result, Sources, Status,
    Summary,
};
use arh_contract::{OrHost, Tree};
use arh_gate::{Entry, Event, Head};
use arh_sandbox::Blob;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sqlx::Row;

use crate::Ledger;
use crate::store::{Tx, Value};

const PAGE: u64 = 50;
const SHORT_LIST: u64 = 20;

impl Ledger {
    pub async fn head(&self) -> Result<Head> {
        Ok(self.store.read().await?.head)
    }

    /// The raw history, for the owner's eyes: it holds what [`Ledger::show`] hides.
    pub async fn events_after(&self, seq: u64, limit: u32) -> Result<Vec<Event>> {
        self.store.read().await?.events_after(seq, limit).await
    }

    pub async fn overview(&self) -> Result<Overview> {
        let (mut tx, config) = (self.store.read().await?, &self.challenge.config);
        let head = tx.head.clone();
        let round = || [Value::from(head.round)];
        let unreviewed = "SELECT CAST(SUM(gain) AS BIGINT) FROM entries WHERE status = 'accepted' AND round = $1 AND approval = 0";
        let held = "SELECT id FROM entries WHERE status = 'held' AND round = $1 ORDER BY id";
        Ok(Overview {
            name: config.project.name.clone(),
            corpus: config.corpus.name.clone(),
            corpus_bytes: config.corpus.bytes,
            round: head.round,
            rules_changed: self.needs_new_round(&head),
            incumbent: (&tx.entry(head.incumbent).await?).into(),
            baseline_bytes: head.standing.map(|standing| standing.baseline_bytes),
            to_beat: head.standing.map(|standing| standing.to_beat(&config.gate)),
            held_below: head
                .standing
                .map(|standing| standing.incumbent_bytes.saturating_sub(standing.most_gain(&config.gate))),
            unreviewed_gain: tx.number(unreviewed, round()).await?.unwrap_or(0),
            entries: head.entries,
            pending: tx.number("SELECT COUNT(*) FROM entries WHERE pending = 1", []).await?.unwrap_or(0),
            queue: tx.queue(SHORT_LIST).await?.iter().map(Summary::from).collect(),
            held: tx.ids(held, round()).await?,
            closes_at: config.service.closes_at,
            seq: head.seq,
            fingerprint: head.fingerprint,
        })
    }

    pub async fn show(&self, caller: &Caller, id: EntryId) -> Result<EntryView> {
        let mut tx = self.store.read().await?;
        let entry = tx.entry(id).await?;
        let (measured, readable) =
            (entry.measurement.as_ref(), tx.secret_in(&entry, caller).await?.is_none());
        // Compilers' messages and audits quote the sources.
        let shown = measured.filter(|_| readable);
        Ok(EntryView {
            summary: (&entry).into(),
            detail: detail(&entry, &tx.head, readable),
            incumbent: tx.head.incumbent == id,
            repeat: false,
            readable,
            tree_sha256: entry.submission.tree.clone(),
            fingerprint: measured.map(|measured| measured.fingerprint.clone()),
            host: measured.map(|measured| measured.host.clone()),
            figures: measured.map(|measured| measured.figures.clone()).unwrap_or_default(),
            reused_from: measured.and_then(|measured| measured.reused_from),
            approval: entry.approval.as_ref().map(|approval| format!("{}: {}", approval.by, approval.reason)),
            has_files: measured.is_some_and(|measured| measured.archive.is_some()),
            lineage: lineage(&mut tx, id).await?,
            queue: if entry.pending { Some(queue_place(&mut tx, &entry).await?) } else { None },
            result: tx.document(shown.and_then(|measured| measured.result.as_deref())).await?,
            audit: tx.document(shown.and_then(|measured| measured.audit.as_deref())).await?,
        })
    }

    /// Newest first.
    pub async fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        let mut tx = self.store.read().await?;
        if query.frontier {
            return Ok(frontier(&mut tx).await?.iter().map(Summary::from).collect());
        }
        let (mut condition, mut values) =
            ("id < $1".to_owned(), vec![Value::from(query.before.unwrap_or(u64::MAX))]);
        let pattern = |text: &String| {
            format!("%{}%", text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_"))
        };
        for (test, value) in [
            ("status = ?", query.status.map(|status| status.to_string())),
            ("tree = ?", query.tree.clone()),
            ("author = ?", query.author.clone()),
            ("words LIKE ? ESCAPE '!'", query.grep.as_ref().map(pattern)),
        ] {
            if let Some(value) = value {
                values.push(value.as_str().into());
                condition += &format!(" AND {}", test.replace('?', &format!("${}", values.len())));
            }
        }
        values.push(query.limit.unwrap_or(PAGE).into());
        let entries =
            tx.entries(&format!("{condition} ORDER BY id DESC LIMIT ${}", values.len()), values).await?;
        Ok(entries.iter().map(Summary::from).collect())
    }

    /// Every round's incumbents, in the order in which they took over.
    pub async fn incumbents(&self) -> Result<Vec<Summary>> {
        let entries = self
            .store
            .read()
            .await?
            .entries("status = 'accepted' ORDER BY round, turn, approval", [])
            .await?;
        Ok(entries.iter().map(Summary::from).collect())
    }

    /// Of entry `id`, or of the incumbent.
    pub async fn sources(&self, caller: &Caller, id: Option<EntryId>) -> Result<Sources> {
        let mut tx = self.store.read().await?;
        let (entry, tree) = tx.sources(caller, id.unwrap_or(tx.head.incumbent)).await?;
        Ok(Sources { id: entry.id, tree })
    }

    /// Against its base.
    pub async fn diff(&self, caller: &Caller, id: EntryId) -> Result<Vec<u8>> {
        let mut tx = self.store.read().await?;
        let (entry, new) = tx.sources(caller, id).await?;
        let old = match entry.submission.base {
            Some(base) => tx.sources(caller, base).await?.1,
            None => Tree::default(),
        };
        drop(tx);
        Ok(tokio::task::spawn_blocking(move || arh_patch::render(&old, &new))
            .await
            .or_host("make the diff")?)
    }

    pub async fn kept_file(&self, caller: &Caller, id: EntryId, file: KeptFile) -> Result<Blob> {
        let mut tx = self.store.read().await?;
        let entry = tx.entry(id).await?;
        tx.check_readable(&entry, caller).await?;
        let hash = entry.measurement.and_then(|measured| {
            if file == KeptFile::Archive { measured.archive } else { measured.decompressor }
        });
        tx.blob(&hash.ok_or_else(|| {
            Error::NotFound(format!("entry {id} was not verified, so its files are not kept"))
        })?)
        .await
    }

    /// Whether some entry has the tree with this hash, so that a copy of it is no unsaved work.
    pub async fn has_tree(&self, tree_sha256: &str) -> Result<bool> {
        let found = "SELECT id FROM entries WHERE tree = $1 LIMIT 1";
        Ok(self.store.read().await?.number(found, [tree_sha256.into()]).await?.is_some())
    }
}

impl Tx {
    async fn sources(&mut self, caller: &Caller, id: EntryId) -> Result<(Entry, Tree)> {
        let entry = self.entry(id).await?;
        self.check_readable(&entry, caller).await?;
        let tree = self.tree_of(&entry).await?;
        Ok((entry, tree))
    }

    async fn ids(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) -> Result<Vec<EntryId>> {
        self.rows(sql, values).await?.iter().map(|row| Ok(row.try_get::<i64, _>(0)? as EntryId)).collect()
    }

    pub(crate) async fn tree_of(&mut self, entry: &Entry) -> Result<Tree> {
        let none = || Error::NotFound(format!("entry {} was refused, and has no sources", entry.id));
        self.tree(entry.submission.tree.as_deref().ok_or_else(none)?).await
    }

    pub(crate) async fn document<T: DeserializeOwned>(&mut self, hash: Option<&str>) -> Result<Option<T>> {
        let Some(hash) = hash else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&self.bytes(hash).await?)?))
    }
}

fn detail(entry: &Entry, head: &Head, readable: bool) -> String {
    match (entry.status, &entry.error) {
        (Status::Error, Some(error)) if entry.pending => {
            format!("{error}\nThat is the host's fault. The entry keeps its place, and is retried.")
        }
        (Status::Error, Some(error)) => format!("{error}\n{}", entry.reason),
        (Status::Queued, _) if entry.wants_work() => "waiting to be measured".into(),
        (Status::Queued, _) if head.standing.is_none() => {
            format!("measured; waiting for a valid baseline, entry {}", head.baseline)
        }
        (Status::Queued, _) => "measured; waiting for earlier entries to be decided".into(),
        (Status::Running, _) => "being measured".into(),
        (Status::Held, _) if !readable => "held for the owner".into(),
        // These quote the sources.
        (Status::Refused | Status::Invalid, _) if !readable => {
            "built on an entry that is not public yet".into()
        }
        _ => entry.reason.clone(),
    }
}

async fn lineage(tx: &mut Tx, id: EntryId) -> Result<Vec<EntryId>> {
    let line = "WITH RECURSIVE line (id, depth) AS (SELECT base, 1 FROM entries WHERE id = $1 UNION ALL \
                SELECT base, depth + 1 FROM entries JOIN line ON entries.id = line.id WHERE depth < $2) \
                SELECT id FROM line WHERE id IS NOT NULL ORDER BY depth";
    tx.ids(line, [id.into(), SHORT_LIST.into()]).await
}

async fn queue_place(tx: &mut Tx, entry: &Entry) -> Result<QueuePlace> {
    let up_to = || [entry.position.turn.into(), entry.position.approval.into()];
    let ahead = "pending = 1 AND (turn, approval) <= ($1, $2)";
    let place =
        tx.number(&format!("SELECT COUNT(*) FROM entries WHERE {ahead}"), up_to()).await?.unwrap_or(1);
    let unstarted =
        format!("SELECT COUNT(*) FROM entries WHERE {ahead} AND status <> 'running' AND class IS NULL");
    let unstarted = tx.number(&unstarted, up_to()).await?.unwrap_or(0);
    let running = tx.entries("status = 'running'", []).await?;
    let estimate_s = tx.head.typical_job_ms.map(|typical_ms| {
        let spent_ms = |job: &Entry| {
            job.started_at.map_or(0, |at| Timestamp::now().duration_since(at).as_millis().max(0) as u64)
        };
        let in_the_way = running.iter().filter(|job| unstarted > 0 || job.position <= entry.position);
        let left_ms = in_the_way.map(|job| typical_ms.saturating_sub(spent_ms(job))).max().unwrap_or(0);
        (left_ms + unstarted.div_ceil(running.len().max(1) as u64) * typical_ms).div_ceil(1000)
    });
    Ok(QueuePlace { place, estimate_s })
}

async fn frontier(tx: &mut Tx) -> Result<Vec<Entry>> {
    // In order of size, an entry is on the frontier if it is faster than all before it.
    let on_frontier = "id IN (SELECT id FROM (SELECT id, cpu_ms, MIN(cpu_ms) OVER (PARTITION BY class ORDER BY total_bytes, cpu_ms, id \
                       ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS fastest FROM entries WHERE ranks = 1 AND round = $1) AS ranked \
                       WHERE fastest IS NULL OR cpu_ms < fastest) ORDER BY class, total_bytes";
    tx.entries(on_frontier, [tx.head.round.into()]).await
}
