//! The handle to a database.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Mutex, Notify};

use super::transaction::Session;
use super::{Output, Row, Statement, ToSql, Transaction, at_most_one, exactly_one};
#[cfg(feature = "postgres")]
use crate::postgres::Postgres;
use crate::sqlite::Sqlite;
use crate::{DatabaseError, format};

/// An agent's database: a SQLite file, or PostgreSQL. Clones share their connections.
///
/// Statements are the same on both, with `$1`, `$2`… for parameters. The column types that both
/// understand are `BIGINT`, `DOUBLE PRECISION`, `BOOLEAN`, `TEXT` and `BYTEA`.
///
/// Each statement here stands alone: a read sees what is committed, and a write commits by
/// itself. Use a [`Transaction`] for changes that belong together.
#[derive(Clone)]
pub struct Database(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    backend: Backend,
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

/// The kind of a [`Database`], for the rare statement that differs between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// SQLite.
    Sqlite,
    /// PostgreSQL.
    Postgres,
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
        // A URL that was read from a file of secrets usually ends with a line break.
        let url = url.trim_start_matches('\u{feff}').trim();
        // The rest of a PostgreSQL URL may hold a password, so no message repeats it.
        let (name, backend) = match url.split_once(':') {
            Some(("sqlite", path)) => {
                let path = path.strip_prefix("//").unwrap_or(path);
                let backend = Sqlite::open(path).await.map(Backend::Sqlite);
                (format!("the SQLite database `{path}`"), backend)
            }
            Some(("postgres" | "postgresql", _)) => {
                ("the PostgreSQL database".to_owned(), open_postgres(url))
            }
            _ => {
                return Err(DatabaseError::other(
                    "a database URL is `sqlite:PATH` or `postgres://USER:PASSWORD@HOST/NAME`",
                ));
            }
        };
        let failed = |error: DatabaseError| error.during(format_args!("can't open {name}"));
        let database = Self::new(backend.map_err(failed)?);
        format::upgrade(&database).await.map_err(failed)?;
        Ok(database)
    }

    /// What an agent without a database has: every statement fails, and says why.
    #[doc(hidden)]
    pub fn missing() -> Self {
        Self::new(Backend::Missing)
    }

    fn new(backend: Backend) -> Self {
        Self(Arc::new(Shared {
            backend,
            outbox_changed: Notify::new(),
            jobs_changed: Notify::new(),
            suspect: AtomicBool::new(false),
            probe: Mutex::new(None),
        }))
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
        if let Backend::Sqlite(sqlite) = &self.0.backend
            && let Some(output) = sqlite.read_here(&Statement::new(sql, parameters)?)
        {
            return at_most_one(output?.rows);
        }
        self.query_optional(sql, parameters).await
    }

    /// Commits a statement that is known to write, and returns its rows.
    pub(crate) async fn change(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Row>, DatabaseError> {
        Ok(self.write(&Statement::new(sql, parameters)?).await?.rows)
    }

    /// The rows of a statement that only reads. `None`, with nothing done, for one that writes.
    pub(super) async fn try_read(
        &self,
        statement: &Statement<'_>,
    ) -> Result<Option<Vec<Row>>, DatabaseError> {
        if !statement.may_be_a_read() {
            return Ok(None);
        }
        let output = match &self.0.backend {
            Backend::Missing => Err(missing()),
            Backend::Sqlite(sqlite) => sqlite.read(statement).await,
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
            Backend::Sqlite(sqlite) => sqlite.begin().await.map(Session::Sqlite),
            #[cfg(feature = "postgres")]
            Backend::Postgres(postgres) => Ok(Session::Postgres(Box::new(postgres.begin().await?))),
        }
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

    pub(crate) async fn is_alive(&self, process: i64) -> Result<bool, DatabaseError> {
        if self.dialect() == Dialect::Sqlite {
            return Ok(false);
        }
        let held = "SELECT NOT pg_try_advisory_xact_lock_shared($1)";
        self.query_one(held, &[&process]).await?.get(0)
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
