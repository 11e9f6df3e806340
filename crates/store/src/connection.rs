//! Opens either database, and starts transactions.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{Error, Result};
use arh_contract::OrHost;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::MigrateError;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use tokio::sync::{Mutex, watch};
use url::Url;

use crate::transaction::{Tx, database_error};

/// The number of the latest migration.
pub const FORMAT_VERSION: u32 = 2;
pub const STATE_FOLDER: &str = ".arh";

/// A runner that is paused in the middle of a write must not hold up everyone else.
pub const POSTGRES_SESSION: &str = "SET idle_in_transaction_session_timeout = '10s'";

const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(500);

pub fn sqlite_path(challenge_root: &Path) -> PathBuf {
    challenge_root.join(STATE_FOLDER).join("ledger.db")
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
        Ok(Self { moved_note: Some(moved_note(path)), ..store.with_state_folded().await? })
    }

    pub async fn postgres(url: &str) -> Result<Self> {
        let begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        let name = database_name(url)?;
        let store =
            Self::connect(AnyPoolOptions::new(), (url, &name), POSTGRES_SESSION, begin_reading).await?;
        store.with_state_folded().await
    }

    /// A migration empties the state, and leaves the events.
    async fn with_state_folded(self) -> Result<Self> {
        if self.read().await?.head.seq == 0 {
            let mut tx = self.write().await?;
            tx.fold_state().await?;
            tx.commit().await?;
        }
        Ok(self)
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
        let pool = options.connect(url).await.map_err(unreachable)?;
        first.close().await.map_err(unreachable)?;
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
                let mut inner = self.pool.begin_with(begin).await.map_err(database_error)?;
                let records: Vec<String> =
                    sqlx::query_scalar(first).fetch_all(&mut *inner).await.map_err(database_error)?;
                self.check_not_moved()?;
                Ok(Tx::new(inner, serde_json::from_str(&records.concat())?, writing))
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
