//! The database. All changes to the state go through [`Tx::append`].

mod blobs;
mod copy;
mod entries;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{EntryId, Error, Result};
use arh_contract::OrHost;
use arh_engine::Challenge;
use arh_gate::{Change, Entry, Event, Head};
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use url::Url;

pub use entries::Value;

/// The number of the latest migration.
pub const FORMAT_VERSION: u32 = 1;
pub const STATE_FOLDER: &str = ".arh";

/// A runner that is paused in the middle of a write must not hold up everyone else.
pub const POSTGRES_SESSION: &str = "SET idle_in_transaction_session_timeout = '10s'";

const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(500);

pub fn sqlite_path(challenge: &Challenge) -> PathBuf {
    challenge.root.join(STATE_FOLDER).join("ledger.db")
}

/// Names the database that the history in this SQLite file has moved to.
pub fn moved_note(sqlite_path: &Path) -> PathBuf {
    sqlite_path.with_file_name("moved")
}

/// The URL without its password or its parameters, which may hold one too.
pub fn database_name(url: &str) -> Result<String> {
    // A password with a bare `/`, `?` or `#` in it would be taken for a later part, and shown.
    let is_sound = |url: &Url| {
        matches!(url.scheme(), "postgres" | "postgresql")
            && url.has_authority()
            && !url[url::Position::BeforePath..].split('=').next().is_some_and(|start| start.contains('@'))
            && url.fragment().is_none()
    };
    let url = Url::parse(url).ok().filter(is_sound).ok_or_else(|| {
        Error::Usage(
            "a database's URL looks like postgres://USER:PASSWORD@HOST/NAME; percent-encode the password"
                .into(),
        )
    })?;
    Ok(format!("postgres://{}", &url[url::Position::BeforeHost..url::Position::AfterPath]))
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    /// Starts a transaction that sees one moment of the history.
    begin_reading: &'static str,
    /// For SQLite, the file that shuts this store if it exists.
    moved_note: Option<PathBuf>,
    /// How long a transaction's start is tried again.
    patience: Duration,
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
        let settings = "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;";
        let options = AnyPoolOptions::new().test_before_acquire(false);
        let store = Self::connect(options, (&url, &path.display().to_string()), settings, "BEGIN").await?;
        Ok(Self { moved_note: Some(moved_note(path)), ..store })
    }

    pub async fn postgres(url: &str) -> Result<Self> {
        let begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        Self::connect(AnyPoolOptions::new(), (url, &database_name(url)?), POSTGRES_SESSION, begin_reading)
            .await
    }

    async fn connect(
        options: AnyPoolOptions,
        (url, name): (&str, &str),
        settings: &'static str,
        begin_reading: &'static str,
    ) -> Result<Self> {
        sqlx::any::install_default_drivers();
        // Not from the pool, which would try again until its timeout and then not give the cause.
        let unreachable = |error| Error::Host(format!("cannot connect to {name}: {error}"));
        let mut first = AnyConnection::connect(url).await.map_err(unreachable)?;
        first.execute(settings).await.map_err(unreachable)?;
        let mut migrator = sqlx::migrate!();
        // The job queue keeps its own migrations in the same database.
        migrator.dangerous_set_table_name("arh_migrations");
        migrator.run(&mut first).await.map_err(|error| match error {
            MigrateError::VersionMissing(version) => Error::Usage(format!(
                "the history has format {version}, and this arh knows {FORMAT_VERSION}; upgrade arh"
            )),
            error => Error::Host(format!("cannot prepare the history's database: {error}")),
        })?;
        let options = options.max_connections(8).acquire_timeout(Duration::from_secs(30));
        let options = options.after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        });
        let pool = options.connect(url).await?;
        first.close().await?;
        let (announce, committed) = watch::channel(0);
        Ok(Self {
            pool,
            begin_reading,
            moved_note: None,
            patience: Duration::ZERO,
            writer: Arc::new(announce.into()),
            committed,
        })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// The same store, but waiting out an outage of PostgreSQL. SQLite's faults do not pass with time.
    pub fn patient(&self) -> Self {
        let is_remote = self.moved_note.is_none();
        Self { patience: if is_remote { LONGEST_OUTAGE } else { Duration::ZERO }, ..self.clone() }
    }

    pub async fn read(&self) -> Result<Tx> {
        self.begin(self.begin_reading, "SELECT record FROM head", false).await
    }

    /// Writers take turns, so each sees all that the one before did. Dropped without a commit, it does nothing.
    pub async fn write(&self) -> Result<Tx> {
        self.begin("BEGIN", "UPDATE head SET turnstile = 0 RETURNING record", true).await
    }

    async fn begin(&self, begin: &'static str, first: &'static str, writes: bool) -> Result<Tx> {
        let deadline = Instant::now() + self.patience;
        loop {
            let attempt = async {
                let writing = if writes { Some(self.writer.clone().lock_owned().await) } else { None };
                let mut inner = self.pool.begin_with(begin).await?;
                let records: Vec<String> = sqlx::query_scalar(first).fetch_all(&mut *inner).await?;
                self.check_not_moved()?;
                Ok(Tx { head: serde_json::from_str(&records.concat())?, inner, writing })
            };
            match attempt.await {
                Err(_) if Instant::now() < deadline => tokio::time::sleep(PAUSE_IN_OUTAGE).await,
                begun => return begun,
            }
        }
    }

    /// Asked in each transaction, so that a command which was running during the move cannot fork the history.
    fn check_not_moved(&self) -> Result<()> {
        match self.moved_note.as_ref().and_then(|note| fs::read_to_string(note).ok()) {
            None => Ok(()),
            Some(name) => Err(Error::Usage(format!(
                "this challenge's history has moved to {}; set ARH_SERVER to reach it through its server, or \
                 ARH_DATABASE_URL for `arh serve` and `arh token`",
                name.trim()
            ))),
        }
    }
}

impl Tx {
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
