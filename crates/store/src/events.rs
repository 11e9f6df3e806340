//! The events, and the fold of them that the tables `head` and `entries` hold.

use std::collections::BTreeMap;

use arh_api::Result;
use arh_gate::{Change, Entry, EntryId, Event};
use jiff::Timestamp;

use crate::entries::no_such;
use crate::transaction::Tx;

const EVENTS_A_QUERY: u32 = 1000;

impl Tx {
    /// Adds an event to the history, and gives its entry as it is afterwards.
    pub async fn append(&mut self, id: EntryId, change: Change) -> Result<Entry> {
        let event = Event { seq: self.head.seq + 1, at: Timestamp::now(), entry: id, change };
        let before = self.find(id).await?;
        let entry = self.fold(before, &event)?;
        self.insert_event(&event).await?;
        self.save(&entry).await?;
        Ok(entry)
    }

    pub async fn events_after(&mut self, seq: u64, limit: u32) -> Result<Vec<Event>> {
        let select = "SELECT record FROM events WHERE seq > $1 ORDER BY seq LIMIT $2";
        self.records(select, [seq.into(), u64::from(limit).into()]).await
    }

    async fn insert_event(&mut self, event: &Event) -> Result<()> {
        let values = [event.seq.into(), serde_json::to_string(event)?.into()];
        self.execute("INSERT INTO events VALUES ($1, $2)", values).await
    }

    /// Fills an empty state from the events. Each verdict is one of them, so nothing is judged again.
    pub(crate) async fn fold_state(&mut self) -> Result<()> {
        let mut entries = BTreeMap::new();
        loop {
            let events = self.events_after(self.head.seq, EVENTS_A_QUERY).await?;
            if events.is_empty() {
                break;
            }
            for event in events {
                let entry = self.fold(entries.remove(&event.entry), &event)?;
                entries.insert(entry.id, entry);
            }
        }
        for entry in entries.values() {
            self.save(entry).await?;
        }
        Ok(())
    }

    fn fold(&mut self, before: Option<Entry>, event: &Event) -> Result<Entry> {
        let entry = Entry::fold(before, event).ok_or_else(|| no_such(event.entry))?;
        self.head.apply(event, &entry);
        Ok(entry)
    }
}
