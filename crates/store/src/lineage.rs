//! Where an entry's code came from.

use arh_api::Result;
use arh_gate::{Additions, Entry, EntryId};

use crate::transaction::Tx;

impl Tx {
    /// The entry's base, that one's base, and so on: at most `limit`, and none older than `oldest`.
    pub async fn ancestor_ids(&mut self, id: EntryId, oldest: EntryId, limit: u64) -> Result<Vec<EntryId>> {
        let line = "WITH RECURSIVE line (id, depth) AS (SELECT base, 1 FROM entries WHERE id = $1 UNION ALL \
                    SELECT base, depth + 1 FROM entries JOIN line ON entries.id = line.id WHERE base >= $2 AND depth < $3) \
                    SELECT id FROM line WHERE id >= $2 ORDER BY depth";
        self.numbers(line, [id.into(), oldest.into(), limit.into()]).await
    }

    /// Its ancestors up to the nearest that is accepted or the baseline, nearest first, but for those that simply
    /// fell short or failed in public. A line of those can be thousands long.
    pub async fn notable_ancestors(&mut self, entry: &Entry) -> Result<Vec<Entry>> {
        let line = "WITH RECURSIVE line (id) AS (SELECT id FROM entries WHERE id = $1 UNION ALL \
                    SELECT base FROM entries JOIN line ON entries.id = line.id WHERE status <> 'accepted' AND entries.id <> $2) \
                    SELECT record FROM line JOIN entries ON entries.id = line.id \
                    WHERE published = 0 OR keeps_private = 1 OR baseline = 1 OR status NOT IN ('not_improved', 'invalid') ORDER BY entries.id DESC";
        self.records(line, [entry.submission.base.into(), self.head.baseline.into()]).await
    }

    /// Earlier entries with the same sources or executables, oldest first.
    pub async fn twins(&mut self, entry: &Entry) -> Result<Vec<Entry>> {
        let values = [entry.id.into(), entry.submission.tree.as_deref().into(), entry.programs().into()];
        let same =
            "id IN (SELECT id FROM entries WHERE tree = $2 UNION SELECT id FROM entries WHERE programs = $3)";
        self.entries(&format!("{same} AND id < $1 ORDER BY id"), values).await
    }

    pub async fn banned_entries(&mut self) -> Result<Vec<Entry>> {
        self.entries("banned = 1 ORDER BY id", []).await
    }

    /// The author's latest entries that the gate or the owner stopped before they were public.
    pub async fn withheld_entries(&mut self, author: &str, limit: u64) -> Result<Vec<Entry>> {
        let withheld = "published = 0 AND author = $1 AND status IN ('held', 'rejected', 'revoked', 'not_improved', 'invalid') \
                        ORDER BY id DESC LIMIT $2";
        self.entries(withheld, [author.into(), limit.into()]).await
    }

    pub async fn first_additions(&mut self, id: EntryId) -> Result<Option<Additions>> {
        Ok(self.records("SELECT record FROM additions WHERE entry = $1", [id.into()]).await?.pop())
    }

    pub async fn put_first_additions(&mut self, id: EntryId, additions: &Additions) -> Result<()> {
        let insert = "INSERT INTO additions VALUES ($1, $2) ON CONFLICT (entry) DO UPDATE SET record = excluded.record";
        self.execute(insert, [id.into(), serde_json::to_string(additions)?.into()]).await
    }
}
