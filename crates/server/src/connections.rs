//! The open connections, and which one is closed to make room for another.
//!
//! A new one is never turned away, since only its request can show that it is the owner's.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use arh_api::{Caller, Role};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::mutex::lock;

const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

#[derive(PartialEq, Eq, Hash)]
enum User {
    Visitor(IpAddr),
    Author(String),
}

struct Open {
    user: User,
    last_request: Instant,
    close: CancellationToken,
}

type Table = Arc<Mutex<HashMap<u64, Open>>>;

pub struct Connections {
    table: Table,
    room: Arc<Semaphore>,
    next_id: u64,
    warned_at: Option<Instant>,
}

/// A request's handle on its connection.
#[derive(Clone)]
pub struct Connection {
    table: Table,
    id: u64,
    network: IpAddr,
}

/// Holds a connection's place until it is dropped.
pub struct Place {
    pub connection: Connection,
    pub close: CancellationToken,
    _room: OwnedSemaphorePermit,
}

impl Connections {
    pub fn new(limit: usize) -> Self {
        Self { table: Table::default(), room: Semaphore::new(limit).into(), next_id: 0, warned_at: None }
    }

    pub async fn add(&mut self, peer: IpAddr) -> Place {
        if self.room.available_permits() == 0 {
            self.close_one();
        }
        let _room = self.room.clone().acquire_owned().await.expect("nothing closes it");
        self.next_id += 1;
        let connection = Connection { table: self.table.clone(), id: self.next_id, network: network(peer) };
        let close = CancellationToken::new();
        let user = User::Visitor(connection.network);
        let open = Open { user, last_request: Instant::now(), close: close.clone() };
        lock(&self.table).insert(connection.id, open);
        Place { connection, close, _room }
    }

    fn close_one(&mut self) {
        if self.warned_at.is_none_or(|at| at.elapsed() > BETWEEN_WARNINGS) {
            self.warned_at = Some(Instant::now());
            tracing::warn!("there are too many connections, so old ones are closed for new ones");
        }
        if let Some(open) = first_to_close(&lock(&self.table)) {
            open.close.cancel();
        }
    }
}

/// A visitor's, while visitors have at least half. Of those, the oldest of whoever has the most.
fn first_to_close(table: &HashMap<u64, Open>) -> Option<&Open> {
    let (visitors, authors): (Vec<_>, Vec<_>) =
        table.values().partition(|open| matches!(open.user, User::Visitor(_)));
    let candidates = if visitors.len() >= authors.len() { visitors } else { authors };
    let mut counts = HashMap::<&User, usize>::new();
    for open in &candidates {
        *counts.entry(&open.user).or_default() += 1;
    }
    candidates.into_iter().max_by_key(|open| (counts[&open.user], Reverse(open.last_request)))
}

/// One IPv6 host can use any address of its /64.
fn network(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Connection {
    pub fn set_user(&self, caller: &Caller) {
        if let Some(open) = lock(&self.table).get_mut(&self.id) {
            open.last_request = Instant::now();
            open.user = match caller.role {
                Role::Visitor => User::Visitor(self.network),
                _ => User::Author(caller.name.clone()),
            };
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.connection.table).remove(&self.connection.id);
    }
}
