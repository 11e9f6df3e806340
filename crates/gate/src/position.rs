use serde::{Deserialize, Serialize};

/// Entries are numbered from 0, in the order in which they came.
pub type EntryId = u64;

/// A point in the gate's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// Authors take turns: one turn holds at most one new entry of each.
    pub turn: u64,
    /// The event that queued it, which orders the entries of one turn. Format 1 had one entry a turn, and has 0.
    #[serde(default)]
    pub arrival: u64,
    /// For an approval, its event, which puts it just after the entry whose place it shares. Otherwise 0.
    pub approval: u64,
}
