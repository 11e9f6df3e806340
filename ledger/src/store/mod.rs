//! The database. All changes to the state go through [`Tx::append`].

mod blobs;
mod entries;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arh_contract::OrHost;
use arh_scoring::Challenge;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::{Any, AnyConnection, AnyPool, Executor, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};

pub use blobs::listing_of;
pub use entries::Value;

use crate::model::{Change, Entry, Event, Head};
use crate::{EntryId, Error, Result};

/// The number of the latest migration.
pub const FORMAT_VERSION: u32 = 1;
pub const STATE_FOLDER: &str = ".arh";

pub fn sqlite_path(challenge: &Challenge) -> PathBuf {
    challenge.root.join(STATE_FOLDER).join("ledger.db")
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    /// Starts a transaction that sees one moment of the history.
    begin_reading: &'static str,
    /// Writers in one process queue here, which is faster and fairer than the database's own waiting.
    writer: Arc<Mutex<watch::Sender<u64>>>,
    /// The latest event that this process has committed.
    pub committed: watch::Receiver<u64>,
}

type Writing = OwnedMutexGuard<watch::Sender<u64>>;

pub struct Tx {
    inner: Transaction<'static, Any>,
    pub head: Head,
    writing: Option<Writing>,
}

impl Store {
    pub async fn sqlite(path: &Path) -> Result<Self> {
        // sqlx does not lock SQLite while it migrates, nor SQLite itself wait while it changes its journal's mode.
        let lock = || {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let folder = File::open(path.parent().unwrap_or(path))?;
            folder.lock().map(|()| folder)
        };
        let _lock = lock().or_host(format_args!("open {}", path.display()))?;
        let url = format!(
            "sqlite://{}?mode=rwc",
            percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)
        );
        let options = AnyPoolOptions::new().test_before_acquire(false).after_connect(|connection, _| {
            let settings =
                "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;";
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        });
        Self::connect(options, &url, "BEGIN").await
    }

    pub async fn postgres(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::Usage("a database's URL looks like postgres://USER@HOST/NAME".into()));
        }
        // A runner that is paused in the middle of a write must not hold up everyone else.
        let options = AnyPoolOptions::new().after_connect(|connection, _| {
            Box::pin(async move {
                connection.execute("SET idle_in_transaction_session_timeout = '10s'").await.map(drop)
            })
        });
        Self::connect(options, url, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    async fn connect(options: AnyPoolOptions, url: &str, begin_reading: &'static str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let pool = options.max_connections(8).acquire_timeout(Duration::from_secs(30)).connect(url).await?;
        let mut migrator = sqlx::migrate!();
        // The job queue keeps its own migrations in the same database.
        migrator.dangerous_set_table_name("arh_migrations");
        migrator.run(&pool).await.map_err(|error| match error {
            MigrateError::VersionMissing(version) => Error::Usage(format!(
                "the history has format {version}, and this arh knows {FORMAT_VERSION}; upgrade arh"
            )),
            error => Error::Host(format!("cannot prepare the history's database: {error}")),
        })?;
        let (announce, committed) = watch::channel(0);
        Ok(Self { pool, begin_reading, writer: Arc::new(announce.into()), committed })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub async fn read(&self) -> Result<Tx> {
        Tx::start(self.pool.begin_with(self.begin_reading).await?, "SELECT record FROM head", None).await
    }

    /// Writers take turns, so each sees all that the one before did. Dropped without a commit, it does nothing.
    pub async fn write(&self) -> Result<Tx> {
        let writing = self.writer.clone().lock_owned().await;
        Tx::start(self.pool.begin().await?, "UPDATE head SET turnstile = 0 RETURNING record", Some(writing))
            .await
    }
}

impl Tx {
    async fn start(
        mut inner: Transaction<'static, Any>,
        first: &'static str,
        writing: Option<Writing>,
    ) -> Result<Self> {
        let records: Vec<String> = sqlx::query_scalar(first).fetch_all(&mut *inner).await?;
        Ok(Self { head: serde_json::from_str(&records.concat())?, inner, writing })
    }

    pub fn connection(&mut self) -> &mut AnyConnection {
        &mut self.inner
    }

    /// Adds an event to the history, and gives its entry as it is afterwards.
    pub async fn append(&mut self, id: EntryId, change: Change) -> Result<Entry> {
        self.fold(Event { seq: self.head.seq + 1, at: Timestamp::now(), entry: id, change }).await
    }

    async fn fold(&mut self, event: Event) -> Result<Entry> {
        let entry = Entry::fold(self.find(event.entry).await?, &event)
            .ok_or_else(|| entries::no_such(event.entry))?;
        self.head.apply(&event, &entry);
        let insert = sqlx::query("INSERT INTO events VALUES ($1, $2)").bind(event.seq as i64);
        insert.bind(serde_json::to_string(&event)?).execute(self.connection()).await?;
        self.save(&entry).await?;
        Ok(entry)
    }

    pub async fn events_after(&mut self, seq: u64, limit: u32) -> Result<Vec<Event>> {
        self.records(
            "SELECT record FROM events WHERE seq > $1 ORDER BY seq LIMIT $2",
            [seq.into(), u64::from(limit).into()],
        )
        .await
    }

    pub async fn commit(mut self) -> Result<()> {
        sqlx::query("UPDATE head SET record = $1")
            .bind(serde_json::to_string(&self.head)?)
            .execute(&mut *self.inner)
            .await?;
        self.inner.commit().await?;
        if let Some(announce) = self.writing {
            announce.send_if_modified(|seq| std::mem::replace(seq, self.head.seq) != self.head.seq);
        }
        Ok(())
    }
}
