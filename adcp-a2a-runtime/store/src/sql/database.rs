//! The handle to a database.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Mutex, Notify};

use super::location::Location;
use super::transaction::Session;
use super::{Dialect, Output, Row, Statement, ToSql, Transaction, at_most_one, exactly_one};
#[cfg(feature = "postgres")]
use crate::postgres::Postgres;
use crate::sqlite::{self, Sqlite};
use crate::{DatabaseError, LOCK_WAIT, Owner, Turn, Turns, format};

/// An agent's database: a SQLite file, or PostgreSQL. Clones share their connections.
///
/// Statements are the same on both, with `$1`, `$2`… for parameters. The column types that both
/// understand are `BIGINT`, `DOUBLE PRECISION`, `BOOLEAN`, `TEXT` and `BYTEA`.
///
/// Each statement here stands alone: a read sees what is committed, and a write commits by
/// itself. Use a [`Transaction`] for changes that belong together.
#[derive(Clone)]
pub struct Database(pub(crate) Arc<Shared>, Owner);

pub(crate) struct Shared {
    backend: Backend,
    readers: Turns,
    /// SQLite's one writer has its own.
    #[cfg(feature = "postgres")]
    writers: Turns,
    outbox_changed: Notify,
    jobs_changed: Notify,
    /// Set when a write finds the database unavailable, and cleared by a probe that passes.
    pub(crate) suspect: AtomicBool,
    /// The last readiness probe: when it began, and how it went.
    pub(crate) probe: Mutex<Option<(std::time::Instant, Result<(), DatabaseError>)>>,
}

enum Backend {
    Missing,
    Sqlite(Sqlite),
    #[cfg(feature = "postgres")]
    Postgres(Box<Postgres>),
}

/// News for this process's workers, which spares them the wait for their next poll.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signal {
    Outbox,
    Jobs,
}

impl Database {
    /// Opens a database, and creates or migrates the framework's tables in it.
    ///
    /// | `url` | database |
    /// | --- | --- |
    /// | `sqlite:PATH` | a file, which is created if it is missing |
    /// | `postgres://USER:PASSWORD@HOST/NAME` | PostgreSQL, with the cargo feature `postgres` |
    /// | `sqlite::memory:` | for tests: one that ends with the process |
    ///
    /// # Errors
    ///
    /// A database from a newer release, or a file that another program made, is refused untouched.
    pub async fn open(url: &str) -> Result<Self, DatabaseError> {
        Self::connect(url, true).await
    }

    /// Opens a database that an agent has made, for a tool beside it: nothing is created or migrated.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and also if the database is missing or in an older format.
    pub async fn open_existing(url: &str) -> Result<Self, DatabaseError> {
        Self::connect(url, false).await
    }

    async fn connect(url: &str, may_change: bool) -> Result<Self, DatabaseError> {
        let location = Location::of(url)?;
        let opened = async {
            let database = Self::new(match location {
                Location::Sqlite { path } => Backend::Sqlite(Sqlite::open(path, may_change).await?),
                Location::Postgres { url } => open_postgres(url)?,
            });
            if may_change {
                format::upgrade(&database).await?;
            } else {
                format::require_newest(&database).await?;
            }
            Ok(database)
        };
        let failed = |error: DatabaseError| error.during(format_args!("can't open {location}"));
        opened.await.map_err(failed)
    }

    /// Copies the SQLite database at `url` to a new file, which only its owner can read.
    ///
    /// The agent may go on writing: the copy holds what was committed when this began. The database
    /// is not migrated, so this also serves before an upgrade.
    ///
    /// # Errors
    ///
    /// A file that exists is not replaced. PostgreSQL is refused: use `pg_dump`.
    pub async fn backup(url: &str, file: impl AsRef<Path>) -> Result<(), DatabaseError> {
        let (location, file) = (Location::of(url)?, file.as_ref());
        let copied = match location {
            Location::Sqlite { path } => Sqlite::backup(path, file).await,
            Location::Postgres { .. } => Err(DatabaseError::other("use `pg_dump` for that")),
        };
        let file = file.display();
        copied.map_err(|error| error.during(format_args!("can't copy {location} to `{file}`")))
    }

    #[cfg(feature = "sqlx-0-9")]
    pub(crate) async fn on_postgres(postgres: Postgres) -> Result<Self, DatabaseError> {
        let database = Self::new(Backend::Postgres(Box::new(postgres)));
        format::upgrade(&database).await?;
        Ok(database)
    }

    /// What an agent without a database has: every statement fails, and says why.
    #[doc(hidden)]
    pub fn missing() -> Self {
        Self::new(Backend::Missing)
    }

    fn new(backend: Backend) -> Self {
        // A quarter of the connections is kept for callers who have none.
        let shared_out = |connections: usize| Turns::new(connections, connections / 4);
        let (_writers, readers) = match &backend {
            Backend::Missing | Backend::Sqlite(_) => (1, sqlite::READERS),
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => postgres.pool_sizes(),
        };
        let shared = Shared {
            backend,
            readers: shared_out(readers),
            #[cfg(feature = "postgres")]
            writers: shared_out(_writers),
            outbox_changed: Notify::new(),
            jobs_changed: Notify::new(),
            suspect: AtomicBool::new(false),
            probe: Mutex::new(None),
        };
        Self(Arc::new(shared), Owner::default())
    }

    /// The id of the tenant that this handle is for, which is empty for the default tenant. Where
    /// tenants share your tables, keep it in a column.
    pub fn tenant(&self) -> &str {
        self.1.tenant()
    }

    /// A handle on the same connections for another tenant. The framework's tasks, claims and keys
    /// that you reach through it are that tenant's. Your own statements are not changed.
    #[must_use]
    pub fn for_tenant(&self, tenant: &str) -> Self {
        self.for_owner(Owner::new(tenant, Arc::default()))
    }

    /// A handle whose statements wait for the turn of `principal`.
    #[doc(hidden)]
    #[must_use]
    pub fn for_caller(&self, principal: &str) -> Self {
        // Anonymous callers have no name, but mustn't share the turns of the agent's own work.
        let caller = if principal.is_empty() {
            "\0"
        } else {
            principal
        };
        self.for_owner(Owner::new(Arc::clone(&self.1.tenant), caller))
    }

    pub(crate) fn for_owner(&self, owner: Owner) -> Self {
        Self(Arc::clone(&self.0), owner)
    }

    pub(crate) fn owner(&self) -> &Owner {
        &self.1
    }

    /// Which kind of database this is.
    pub fn dialect(&self) -> Dialect {
        match self.0.backend {
            Backend::Missing | Backend::Sqlite(_) => Dialect::Sqlite,
            #[cfg(feature = "postgres")]
            Backend::Postgres(_) => Dialect::Postgres,
        }
    }

    /// Brings your own tables up to date. `steps` are SQL scripts, oldest first; only ever add to them.
    ///
    /// The steps that the database hasn't had under this `name` run in one transaction. Of replicas
    /// that start together, one runs them while the others wait.
    ///
    /// # Errors
    ///
    /// A database that has had more steps than are given belongs to a newer program, and is refused.
    pub async fn migrate(&self, name: &str, steps: &[&str]) -> Result<(), DatabaseError> {
        if name == format::FRAMEWORK {
            return Err(DatabaseError::other(format_args!(
                "`{name}` names the framework's own migrations: choose another name"
            )));
        }
        format::migrate(self, name, steps).await
    }

    /// A new transaction. It holds nothing until its first write.
    pub fn transaction(&self) -> Transaction {
        Transaction::new(self.clone())
    }

    /// Runs one statement and commits it. Returns the number of rows that it changed.
    pub async fn execute(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<u64, DatabaseError> {
        Ok(self.write(&Statement::new(sql, parameters)?).await?.changed)
    }

    /// Runs one statement and returns its rows.
    pub async fn query(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Row>, DatabaseError> {
        let statement = Statement::new(sql, parameters)?;
        match self.try_read(&statement).await? {
            Some(rows) => Ok(rows),
            None => Ok(self.write(&statement).await?.rows),
        }
    }

    /// Runs a statement that gives one row or none.
    pub async fn query_optional(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Option<Row>, DatabaseError> {
        at_most_one(self.query(sql, parameters).await?)
    }

    /// Runs a statement that gives exactly one row.
    pub async fn query_one(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Row, DatabaseError> {
        exactly_one(self.query(sql, parameters).await?)
    }

    /// Like [`Self::query_optional`], for a `SELECT` by primary key.
    pub(crate) async fn look_up(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Option<Row>, DatabaseError> {
        let statement = Statement::new(sql, parameters)?.brief();
        let row = at_most_one(self.try_read(&statement).await?.unwrap_or_default())?;
        // A replay is a success too, and mustn't come from a file that is gone.
        if let (Backend::Sqlite(sqlite), Some(_)) = (&self.0.backend, &row) {
            sqlite.check_files()?;
        }
        Ok(row)
    }

    /// Commits a statement that changes few rows and finds them by an index.
    pub(crate) async fn change(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Output, DatabaseError> {
        self.write(&Statement::new(sql, parameters)?.brief()).await
    }

    /// The rows of a statement that only reads. `None`, with nothing done, for one that writes.
    pub(super) async fn try_read(
        &self,
        statement: &Statement<'_>,
    ) -> Result<Option<Vec<Row>>, DatabaseError> {
        if !statement.may_be_a_read() {
            return Ok(None);
        }
        let turn = self.turn(&self.0.readers).await?;
        let output = match &self.0.backend {
            Backend::Missing => Err(missing()),
            Backend::Sqlite(sqlite) => sqlite.read(statement, turn).await,
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => postgres.read(statement).await,
        };
        match output {
            Err(error) if error.is_not_a_read() => Ok(None),
            output => Ok(Some(output?.rows)),
        }
    }

    async fn write(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let output = async {
            #[cfg(feature = "postgres")]
            if let Backend::Postgres(postgres) = &self.0.backend {
                let _turn = self.turn(&self.0.writers).await?;
                return postgres.write(statement).await;
            }
            let mut session = self.begin().await?;
            let output = session.run(statement).await?;
            session.commit().await?;
            Ok(output)
        };
        output.await.inspect_err(|error| self.note_failure(error))
    }

    pub(super) async fn begin(&self) -> Result<Session, DatabaseError> {
        match &self.0.backend {
            Backend::Missing => Err(missing()),
            Backend::Sqlite(sqlite) => sqlite.begin(&self.1).await.map(Session::Sqlite),
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => {
                let _turn = self.turn(&self.0.writers).await?;
                let session = Box::new(postgres.begin().await?);
                Ok(Session::Postgres { session, _turn })
            }
        }
    }

    async fn turn(&self, connections: &Turns) -> Result<Turn, DatabaseError> {
        let turn = tokio::time::timeout(LOCK_WAIT, connections.take(&self.1, 1)).await;
        turn.map_err(|_| {
            DatabaseError::unavailable(format_args!("no connection came free within {LOCK_WAIT:?}"))
        })
    }

    pub(super) fn note_failure(&self, error: &DatabaseError) {
        if error.is_unavailable() {
            self.0.suspect.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn signal(&self, signal: Signal) -> &Notify {
        match signal {
            Signal::Outbox => &self.0.outbox_changed,
            Signal::Jobs => &self.0.jobs_changed,
        }
    }

    /// A number that [`Self::is_alive`] holds true for as long as this process is connected.
    pub(crate) async fn process(&self) -> Result<i64, DatabaseError> {
        #[cfg(feature = "postgres")]
        if let Backend::Postgres(postgres) = &self.0.backend {
            return postgres.process().await;
        }
        Ok(0)
    }

    #[cfg_attr(not(feature = "postgres"), expect(unused_variables))]
    pub(crate) async fn is_alive(&self, process: i64) -> Result<bool, DatabaseError> {
        #[cfg(feature = "postgres")]
        if let Backend::Postgres(postgres) = &self.0.backend {
            return postgres.is_alive(process).await;
        }
        Ok(false)
    }
}

#[cfg(feature = "postgres")]
fn open_postgres(url: &str) -> Result<Backend, DatabaseError> {
    Ok(Backend::Postgres(Box::new(Postgres::new(url)?)))
}

#[cfg(not(feature = "postgres"))]
fn open_postgres(_: &str) -> Result<Backend, DatabaseError> {
    Err(DatabaseError::other(
        "this program was built without the `postgres` feature of adcp-a2a-runtime",
    ))
}

fn missing() -> DatabaseError {
    DatabaseError::other(
        "this agent has no database: name one with `Server::database`, or in a unit test with \
         `Context::with_database`",
    )
}

impl fmt::Debug for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut database = formatter.debug_tuple("Database");
        database.field(&self.dialect()).finish()
    }
}
