//! The apalis queue, on either database. A task is an entry's id, and an entry has at most one.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use apalis::prelude::{
    BackendExt, Event, EventListenerExt, TaskBuilder, TaskSink, WorkerBuilder, WorkerBuilderExt,
    WorkerContext,
};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use arh_api::{EntryId, Error, Result};
use arh_gate::Entry;
use arh_store::{POSTGRES_DEADLINE, POSTGRES_SESSION, TimedPool};
use futures_util::{FutureExt, Stream, StreamExt, stream};
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{AssertSqlSafe, Connection, Executor, Postgres, SqliteConnection, SqlitePool};
use tokio::sync::{Mutex, watch};

use crate::lane::Lane;

pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a free worker asks for a task.
const POLL: Duration = Duration::from_millis(200);
/// Workers would take each other's tasks after this many, and so all at once after an outage of the database. Only
/// the server judges leases; see [`Queue::expire`].
const MISSED_HEARTBEATS: usize = 1_000_000;

pub struct Task {
    pub entry: EntryId,
    pub lane: Lane,
    /// No worker has it.
    pub waiting: bool,
}

#[derive(Clone)]
enum Database {
    /// In memory, where it lasts as long as the spare connection.
    Sqlite {
        pool: SqlitePool,
        _spare: Arc<Mutex<SqliteConnection>>,
    },
    Postgres(TimedPool<Postgres>),
}

#[derive(Clone)]
pub struct Queue {
    database: Database,
    /// Wakes this process's free workers ahead of their next poll.
    pushed: watch::Sender<()>,
}

/// The two backends have the same shape, but hardly a trait in common.
macro_rules! with_storage {
    ($queue:expr, $lane:expr, |$storage:pat_param| $body:expr) => {
        match &$queue.database {
            Database::Sqlite { pool, .. } => {
                let $storage = SqliteStorage::<EntryId>::new(pool).with_config(config!(apalis_sqlite, $lane));
                $body
            }
            Database::Postgres(pool) => {
                let $storage = PostgresStorage::<EntryId>::new(&pool.current())
                    .with_config(config!(apalis_postgres, $lane));
                $body
            }
        }
    };
}

/// One task at a time, so that none waits behind a long job while another worker is free.
macro_rules! config {
    ($backend:ident, $lane:expr) => {
        $backend::Config::default()
            .queue(&$lane.0)
            .batch_size(1)
            .heartbeat_interval(HEARTBEAT)
            .missed_heartbeats(MISSED_HEARTBEATS)
    };
}

fn failed(error: impl Display) -> Error {
    Error::Host(format!("the job queue failed: {error}"))
}

impl Queue {
    /// Without a URL it serves one process, and so needs no file: a restarted server waits for no lease.
    pub async fn open(database_url: Option<&str>) -> Result<Self> {
        let database = match database_url {
            None => in_memory().await?,
            Some(url) => postgres(url).await?,
        };
        Ok(Self { database, pushed: watch::Sender::new(()) })
    }

    pub async fn push(&self, lane: &Lane, entries: &[&Entry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        // Tasks are fetched by their time. A turn is a time long past, in the gate's order, on anyone's clock.
        let task = |entry: &&Entry| {
            // One attempt: apalis would count failures in the queue, which a command does not see and a restart loses.
            let task = TaskBuilder::new(entry.id).idempotency_key(entry.id.to_string());
            task.run_at_timestamp(entry.position.turn).max_attempts(1).build()
        };
        let tasks = stream::iter(entries.iter().map(task).collect::<Vec<_>>());
        with_storage!(self, lane, |mut storage| self.in_time(storage.push_all(tasks)).await)?;
        self.pushed.send_replace(());
        Ok(())
    }

    /// In one statement. apalis lists one status at a time, and would miss a task that moves between two.
    pub async fn tasks(&self) -> Result<Vec<Task>> {
        let sql = AssertSqlSafe(format!("SELECT idempotency_key, job_type, status FROM {}", self.table()));
        let rows: Vec<(String, String, String)> = match &self.database {
            Database::Sqlite { pool, .. } => self.in_time(sqlx::query_as(sql).fetch_all(pool)).await?,
            Database::Postgres(pool) => self.in_time(sqlx::query_as(sql).fetch_all(&pool.current())).await?,
        };
        let task = |(key, lane, status): (String, String, String)| {
            Ok(Task { entry: key.parse().map_err(failed)?, lane: Lane(lane), waiting: status == "Pending" })
        };
        rows.into_iter().map(task).collect()
    }

    /// Drops the tasks that are over, and those of other lanes, so that their entries can have new ones. apalis has
    /// a vacuum for SQLite only, and that knows no lanes.
    pub async fn sweep(&self, lane: &Lane) -> Result<()> {
        let over = "job_type <> $1 OR status NOT IN ('Pending', 'Queued', 'Running')";
        let sql = AssertSqlSafe(format!("DELETE FROM {} WHERE {over}", self.table()));
        match &self.database {
            Database::Sqlite { pool, .. } => {
                self.in_time(sqlx::query(sql).bind(&lane.0).execute(pool)).await.map(drop)
            }
            Database::Postgres(pool) => {
                self.in_time(sqlx::query(sql).bind(&lane.0).execute(&pool.current())).await.map(drop)
            }
        }
    }

    /// Puts back the tasks of workers that have been silent for `lease`, by the database's clock.
    pub async fn expire(&self, lane: &Lane, lease: Duration) -> Result<u64> {
        match &self.database {
            Database::Sqlite { pool, .. } => {
                let everyone = &apalis_core::backend::WorkerFilter::None;
                let lease_s = lease.as_secs() as i64;
                self.in_time(apalis_sqlite::queries::reenqueue_orphaned(pool, lease_s, &lane.0, everyone))
                    .await
            }
            Database::Postgres(pool) => {
                let connection = &mut *self.in_time(pool.current().acquire()).await?;
                self.in_time(apalis_postgres::queries::reenqueue_orphaned(
                    connection,
                    &lane.0,
                    lease.as_secs(),
                ))
                .await
            }
        }
    }

    pub async fn renew_lease(&self, lane: &Lane, worker: &WorkerContext) -> Result<()> {
        match &self.database {
            Database::Sqlite { pool, .. } => {
                self.in_time(apalis_sqlite::queries::keep_alive(pool, &config!(apalis_sqlite, lane), worker))
                    .await
            }
            Database::Postgres(pool) => {
                let connection = &mut *self.in_time(pool.current().acquire()).await?;
                self.in_time(apalis_postgres::queries::keep_alive(connection, &lane.0, worker)).await
            }
        }
    }

    /// Handles one task at a time. Ends at the database's first fault, or when `worker` is stopped and idle.
    pub async fn work<Handled: Future<Output = ()> + Send + 'static>(
        &self,
        lane: &Lane,
        worker: &WorkerContext,
        handle: impl Fn(EntryId) -> Handled + Clone + Send + Sync + 'static,
    ) -> Result<()> {
        let missed_heartbeats = Arc::new(AtomicU32::new(0));
        let missed = missed_heartbeats.clone();
        let listen = move |_: &WorkerContext, event: &Event| {
            if matches!(event, Event::HeartBeat) {
                missed.store(0, Ordering::Relaxed);
            }
        };
        let working = with_storage!(self, lane, |storage| {
            let builder = WorkerBuilder::new(worker).backend(storage.poll_with_stream(self.alarm()));
            builder.concurrency(1).on_event(listen).build(handle).run().boxed()
        });
        tokio::select! {
            biased;
            ended = working => ended.map_err(failed),
            silence = self.until_silent(worker, &missed_heartbeats) => Err(silence),
        }
    }

    /// apalis's own `wake_on_push` sees only pushes through the worker's own backend, so this is a stream.
    /// It wakes its poller, but yields nothing: after an item, or a tick of its own interval, apalis may go to sleep
    /// with no timer set.
    fn alarm(&self) -> impl Stream<Item = ()> + Unpin + Send + use<> {
        let ticks = stream::unfold(self.pushed.subscribe(), |mut pushed| async {
            let _ = tokio::time::timeout(POLL, pushed.changed()).await;
            Some(((), pushed))
        });
        ticks.filter(|()| std::future::ready(false)).boxed()
    }

    /// apalis sets no deadline. A queue in memory needs none.
    async fn in_time<T>(&self, query: impl Future<Output = Result<T, impl Display>>) -> Result<T> {
        match &self.database {
            Database::Sqlite { .. } => query.await,
            Database::Postgres(pool) => pool.in_time(query).await?,
        }
        .map_err(failed)
    }

    /// The deadline of a worker's own queries. It makes one at a time, so one that hangs stops its heartbeats.
    async fn until_silent(&self, worker: &WorkerContext, missed: &AtomicU32) -> Error {
        let Database::Postgres(pool) = &self.database else { return std::future::pending().await };
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let is_finishing_a_job = worker.is_shutting_down() && worker.has_pending_tasks();
            if !is_finishing_a_job && HEARTBEAT * missed.fetch_add(1, Ordering::Relaxed) >= POSTGRES_DEADLINE
            {
                return pool.give_up();
            }
        }
    }

    fn table(&self) -> &'static str {
        match self.database {
            Database::Sqlite { .. } => "Jobs",
            Database::Postgres(_) => "apalis.jobs",
        }
    }
}

async fn in_memory() -> Result<Database> {
    let options: SqliteConnectOptions = "sqlite::memory:".parse().map_err(failed)?;
    let spare = SqliteConnection::connect_with(&options).await.map_err(failed)?;
    let pool = SqlitePoolOptions::new().max_connections(1).connect_with(options).await.map_err(failed)?;
    SqliteStorage::setup(&pool).await.map_err(failed)?;
    Ok(Database::Sqlite { pool, _spare: Arc::new(spare.into()) })
}

async fn postgres(url: &str) -> Result<Database> {
    let options = PgPoolOptions::new().max_connections(2).after_connect(|connection, _| {
        Box::pin(async move { connection.execute(POSTGRES_SESSION).await.map(drop) })
    });
    let pool = TimedPool::new(options, url, POSTGRES_DEADLINE).map_err(failed)?;
    pool.in_time(PostgresStorage::setup(&pool.current())).await?.map_err(failed)?;
    Ok(Database::Postgres(pool))
}
