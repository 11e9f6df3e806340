//! Connections whose every answer has a deadline. sqlx has none, and waits for ever on one that has gone silent.

use std::sync::Arc;
use std::time::Duration;

use arh_api::Result;
use sqlx::pool::PoolOptions;
use sqlx::{Database, Pool};
use tokio::sync::watch;

use crate::errors::outage;

/// How long PostgreSQL may be silent. It is well within a runner's default lease.
pub const POSTGRES_DEADLINE: Duration = Duration::from_secs(15);

pub struct TimedPool<DB: Database> {
    pool: Arc<watch::Sender<Pool<DB>>>,
    pub(crate) deadline: Duration,
}

impl<DB: Database> Clone for TimedPool<DB> {
    fn clone(&self) -> Self {
        self.with_deadline(self.deadline)
    }
}

impl<DB: Database> TimedPool<DB> {
    pub fn new(options: PoolOptions<DB>, url: &str, deadline: Duration) -> sqlx::Result<Self> {
        // The pool must not give up first, or connections that hang would never be replaced.
        let pool = options.acquire_timeout(deadline + Duration::from_secs(1)).connect_lazy(url)?;
        Ok(Self { pool: Arc::new(watch::Sender::new(pool)), deadline })
    }

    pub(crate) fn with_deadline(&self, deadline: Duration) -> Self {
        Self { pool: self.pool.clone(), deadline }
    }

    pub fn current(&self) -> Pool<DB> {
        self.pool.borrow().clone()
    }

    pub async fn in_time<T>(&self, answer: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(self.deadline, answer).await.map_err(|_| self.give_up())
    }

    /// Replaces all connections: what silenced one has usually silenced the others too.
    pub fn give_up(&self) -> arh_api::Error {
        let old = self.current();
        self.pool.send_replace(old.options().clone().connect_lazy_with((*old.connect_options()).clone()));
        let deadline = self.deadline;
        tokio::spawn(async move { tokio::time::timeout(deadline, old.close()).await });
        outage(format_args!("it did not answer in {} s", deadline.as_secs()))
    }

    pub(crate) async fn close(&self) {
        let _ = tokio::time::timeout(self.deadline, self.current().close()).await;
    }
}
