//! Opens either database, and starts transactions.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arh_api::{Error, Result};
use arh_contract::OrHost;
use sqlx::any::{AnyPoolOptions, AnyRow};
use sqlx::migrate::MigrateError;
use sqlx::{Any, AnyConnection, Connection, Executor};
use tokio::sync::{Mutex, watch};
use url::Url;

use crate::errors::{database_error, is_outage};
use crate::pool::{POSTGRES_DEADLINE, TimedPool};
use crate::query::{Value, column, fetch};
use crate::sqlite_file::SqliteFile;
use crate::transaction::{Tx, WriteTurn};

/// The number of the latest migration.
pub const FORMAT_VERSION: u32 = 2;

/// A runner that is paused or cut off in the middle of a write must not hold up everyone else. And PostgreSQL must
/// stop waiting for a lock before we stop waiting for it, or it would give the lock to someone who has left.
pub const POSTGRES_SESSION: &str =
    "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '13s'";

/// The deadline of a migration or a vacuum.
pub(crate) const LONG_WORK: Duration = Duration::from_secs(3600);
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
const PAUSE_IN_OUTAGE: Duration = Duration::from_millis(500);

/// What differs between the databases.
#[derive(Clone, Copy)]
struct Dialect {
    /// Run on each new connection.
    settings: &'static str,
    /// Starts a transaction that sees one moment of the history.
    begin_reading: &'static str,
    deadline: Duration,
}

const SQLITE: Dialect = Dialect {
    settings: "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
               PRAGMA journal_size_limit = 8000000;",
    begin_reading: "BEGIN",
    deadline: Duration::from_secs(90),
};

const POSTGRES: Dialect = Dialect {
    settings: POSTGRES_SESSION,
    // A reader holds nobody up, and seems idle while a long answer crosses a slow link.
    begin_reading: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
                    SET LOCAL idle_in_transaction_session_timeout = '10min'",
    deadline: POSTGRES_DEADLINE,
};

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
    pool: TimedPool<Any>,
    dialect: Dialect,
    /// `None` for PostgreSQL.
    file: Option<SqliteFile>,
    /// How long [`Store::despite_outages`] tries again.
    patience: Duration,
    /// The hash of the token that its writes are made with.
    token: Option<String>,
    /// Writers in one process queue here, which is faster and fairer than the database's own waiting.
    writer: Arc<Mutex<watch::Sender<u64>>>,
    /// The latest event that this process has committed.
    pub committed: watch::Receiver<u64>,
}

impl Store {
    pub async fn sqlite(path: &Path) -> Result<Self> {
        Self::open_sqlite(path, SQLITE).await
    }

    /// For a file that is thrown away unless it is finished, and that nobody else has open.
    pub(crate) async fn sqlite_without_log(path: &Path) -> Result<Self> {
        let settings = "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;";
        Self::open_sqlite(path, Dialect { settings, ..SQLITE }).await
    }

    async fn open_sqlite(path: &Path, dialect: Dialect) -> Result<Self> {
        let name = path.display().to_string();
        let _lock = SqliteFile::lock_folder(path).or_host(format_args!("open {name}"))?;
        let file = SqliteFile::find(path).await?;
        let options = AnyPoolOptions::new().test_before_acquire(false);
        let store = Self::connect(options, &file.url(), &name, dialect).await?;
        Ok(Self { file: Some(file), ..store.with_state_folded().await? })
    }

    pub async fn postgres(url: &str) -> Result<Self> {
        let name = database_name(url)?;
        Self::connect(AnyPoolOptions::new(), url, &name, POSTGRES).await?.with_state_folded().await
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

    async fn connect(options: AnyPoolOptions, url: &str, name: &str, dialect: Dialect) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let unreachable =
            |cause: &dyn std::fmt::Display| Error::Host(format!("cannot connect to {name}: {cause}"));
        let options = options.max_connections(8).after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(dialect.settings).await.map(drop) })
        });
        let pool = TimedPool::new(options, url, dialect.deadline).map_err(|error| unreachable(&error))?;
        // Not from the pool, which would try again until its timeout and then not give the cause.
        let connecting = async {
            let mut first = AnyConnection::connect(url).await?;
            first.execute(dialect.settings).await.map(|_| first)
        };
        let connected = pool.in_time(connecting).await.map_err(|error| unreachable(&error))?;
        let mut first = connected.map_err(|error| unreachable(&error))?;
        pool.with_deadline(LONG_WORK).in_time(migrate(&mut first)).await??;
        // SQLite would fold its log and remove it, were this the last connection.
        drop(pool.in_time(pool.current().acquire()).await?.map_err(|error| unreachable(&error))?);
        pool.in_time(first.close()).await?.map_err(|error| unreachable(&error))?;
        let (announce, committed) = watch::channel(0);
        let writer = Arc::new(announce.into());
        Ok(Self { pool, dialect, file: None, patience: Duration::ZERO, token: None, writer, committed })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        self.file.is_some()
    }

    pub(crate) fn with_deadline(&self, deadline: Duration) -> Self {
        Self { pool: self.pool.with_deadline(deadline), ..self.clone() }
    }

    /// The same store, but its writes are refused once the token with this hash is revoked.
    pub fn with_token(&self, hash: &str) -> Self {
        Self { token: Some(hash.into()), ..self.clone() }
    }

    /// The same store, but waiting out an outage of PostgreSQL. SQLite's faults do not pass with time.
    pub fn patient(&self) -> Self {
        Self { patience: if self.is_sqlite() { Duration::ZERO } else { LONGEST_OUTAGE }, ..self.clone() }
    }

    /// A patient store starts `work` again when it loses the database. The lost answer may be that to a commit, so
    /// `work` must be safe to do twice.
    pub async fn despite_outages<T, Work: Future<Output = Result<T>>>(
        &self,
        work: impl Fn() -> Work,
    ) -> Result<T> {
        let mut first_failure = None;
        loop {
            match work().await {
                Err(error) if is_outage(&error) => {
                    if first_failure.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                        return Err(error);
                    }
                }
                done => return done,
            }
            tokio::time::sleep(PAUSE_IN_OUTAGE).await;
        }
    }

    pub async fn read(&self) -> Result<Tx> {
        self.begin(self.dialect.begin_reading, "SELECT record FROM head", None).await
    }

    /// Writers take turns, so each sees all that the one before did. Dropped without a commit, it does nothing.
    pub async fn write(&self) -> Result<Tx> {
        let turn = self.writer.clone().lock_owned().await;
        let mut tx =
            self.begin("BEGIN", "UPDATE head SET turnstile = 0 RETURNING record", Some(turn)).await?;
        if let Some(hash) = &self.token
            && tx.token(hash).await?.is_none()
        {
            return Err(Error::Forbidden("the token was revoked; ask the owner for a new one".into()));
        }
        Ok(tx)
    }

    async fn begin(&self, begin: &'static str, first: &str, write_turn: Option<WriteTurn>) -> Result<Tx> {
        self.check_file(SqliteFile::check_in_place)?;
        let pool = self.pool.clone();
        let mut inner = pool.in_time(pool.current().begin_with(begin)).await?.map_err(database_error)?;
        let rows = fetch(&pool, &mut inner, first, []).await?;
        self.check_file(SqliteFile::check_not_moved)?;
        let record = rows.iter().map(|row| column::<String>(row, 0)).collect::<Result<String>>()?;
        Ok(Tx { inner, pool, file: self.file.clone(), write_turn, head: serde_json::from_str(&record)? })
    }

    /// One statement that is its own transaction, and changes no event. In PostgreSQL no writer waits for it.
    pub(crate) async fn run_alone(&self, sql: &str, values: Vec<Value>) -> Result<Vec<AnyRow>> {
        let _turn = if self.is_sqlite() { Some(self.writer.lock().await) } else { None };
        self.check_file(SqliteFile::check_in_place)?;
        self.check_file(SqliteFile::check_not_moved)?;
        let mut connection =
            self.pool.in_time(self.pool.current().acquire()).await?.map_err(database_error)?;
        fetch(&self.pool, &mut connection, sql, values).await
    }

    pub(crate) fn check_file(&self, check: impl Fn(&SqliteFile) -> Result<()>) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), check)
    }
}

async fn migrate(connection: &mut AnyConnection) -> Result<()> {
    let mut migrator = sqlx::migrate!();
    // The job queue keeps its own migrations in the same database.
    migrator.dangerous_set_table_name("arh_migrations");
    migrator.run(connection).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => Error::Usage(format!(
            "the history has format {version}, and this arh knows {FORMAT_VERSION}; upgrade arh"
        )),
        error => Error::Host(format!("cannot prepare the history's database: {error}")),
    })
}
