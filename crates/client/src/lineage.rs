//! Walks from an entry to its base, that one's base, and so on. A base always has a lower id.

use std::collections::VecDeque;

use arh_api::{Client, EntryId, EntryView, Result};

/// An entry and its ancestors, fetched as many at a time as a view holds.
pub struct Lineage<'a> {
    client: &'a dyn Client,
    current: EntryId,
    ahead: VecDeque<EntryId>,
}

impl<'a> Lineage<'a> {
    pub fn of(client: &'a dyn Client, entry: &EntryView) -> Self {
        Self { client, current: entry.summary.id, ahead: entry.lineage.clone().into() }
    }

    /// Moves to the first whose id is at most `id`. `None` if the line ends before that.
    pub fn go_back_to(&mut self, id: EntryId) -> Result<Option<EntryId>> {
        while self.current > id {
            if self.ahead.is_empty() {
                self.ahead = self.client.show(self.current)?.lineage.into();
            }
            match self.ahead.pop_front() {
                Some(base) if base < self.current => self.current = base,
                _ => return Ok(None),
            }
        }
        Ok(Some(self.current))
    }

    /// The nearest entry that is in both lines.
    pub fn common_ancestor(mut self, mut other: Self) -> Result<Option<EntryId>> {
        while self.current != other.current {
            let older = self.current.min(other.current);
            if self.go_back_to(older)?.is_none() || other.go_back_to(older)?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(self.current))
    }
}

/// `entry` or its nearest ancestor that passes `test`, or else the start of its line.
pub fn nearest(client: &dyn Client, mut entry: EntryView, test: fn(&EntryView) -> bool) -> Result<EntryView> {
    while !test(&entry) {
        match entry.summary.base {
            Some(base) if base < entry.summary.id => entry = client.show(base)?,
            _ => break,
        }
    }
    Ok(entry)
}
