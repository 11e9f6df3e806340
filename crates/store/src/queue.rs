//! The entries that the gate has yet to decide.

use arh_api::Result;
use arh_gate::{Entry, Position};

use crate::query::Value;
use crate::transaction::Tx;

const UP_TO: &str = "pending = 1 AND (turn, arrival, approval) <= ($1, $2, $3)";

fn values_of(position: Position) -> [Value; 3] {
    [position.turn.into(), position.arrival.into(), position.approval.into()]
}

impl Tx {
    /// In the gate's order.
    pub async fn queue(&mut self, limit: u64) -> Result<Vec<Entry>> {
        self.entries("pending = 1 ORDER BY turn, arrival, approval LIMIT $1", [limit.into()]).await
    }

    pub async fn queue_length(&mut self) -> Result<u64> {
        self.count("pending = 1", []).await
    }

    pub async fn queue_length_up_to(&mut self, position: Position) -> Result<u64> {
        self.count(UP_TO, values_of(position)).await
    }

    pub async fn unstarted_up_to(&mut self, position: Position) -> Result<u64> {
        self.count(&format!("{UP_TO} AND status <> 'running' AND class IS NULL"), values_of(position)).await
    }

    /// Those that count against the author's quota.
    pub async fn queue_length_of(&mut self, author: &str) -> Result<u64> {
        let waiting = "pending = 1 AND author = $1 AND baseline = 0 AND status IN ('queued', 'running')";
        self.count(waiting, [author.into()]).await
    }

    /// In the current round.
    pub async fn last_waiting_turn(&mut self, author: &str) -> Result<Option<u64>> {
        // The `||` keeps SQLite on the short index of the queue, and off that of all the author's entries.
        let select = "SELECT turn FROM entries WHERE pending = 1 AND author || '' = $1 AND round = $2 ORDER BY turn DESC LIMIT 1";
        self.number(select, [author.into(), self.head.round.into()]).await
    }
}
