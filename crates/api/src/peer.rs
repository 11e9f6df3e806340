//! How the incumbent stands against other compressors.

use std::cmp::Ordering;

use arh_contract::text::commas;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The best of the compressors that the owner has installed, on the scored files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BestPeer {
    pub name: String,
    /// The metric's value; null if the scored files are held out.
    pub score: Option<u64>,
    pub incumbent: PeerStanding,
}

/// What the incumbent does against a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PeerStanding {
    Wins,
    Ties,
    Loses,
}

impl PeerStanding {
    /// From the two scores.
    pub fn of(incumbent: u64, peer: u64) -> Self {
        match incumbent.cmp(&peer) {
            Ordering::Less => Self::Wins,
            Ordering::Equal => Self::Ties,
            Ordering::Greater => Self::Loses,
        }
    }
}

impl BestPeer {
    /// For people. `incumbent` is its score.
    pub fn sentence(&self, incumbent: Option<u64>) -> String {
        let verb = match self.incumbent {
            PeerStanding::Wins => "beats",
            PeerStanding::Ties => "ties with",
            PeerStanding::Loses => "loses to",
        };
        let standing = format!("The incumbent {verb} the best peer, {}", self.name);
        let Some((peer, incumbent)) = self.score.zip(incumbent) else {
            return format!("{standing}, on the held-out files.");
        };
        let percent = 100.0 * incumbent as f64 / peer.max(1) as f64;
        format!("{standing}: its score is {percent:.1}% of that one's {}.", commas(peer))
    }
}
