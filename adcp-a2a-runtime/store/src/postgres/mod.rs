//! PostgreSQL: a pool that writes, a read-only pool, and a connection that shows we are alive.
//!
//! With two pools a transaction can always read beside itself, and the server can tell us which
//! statements write.

mod address;
mod tls;
mod value;

use std::error::Error as _;
use std::time::Duration;

use deadpool_postgres::{
    ClientWrapper, Hook, HookError, Manager, Object, Pool, PoolError, Runtime,
};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_postgres::error::SqlState;

use self::address::Address;
use self::value::Parameter;
use crate::error::Kind;
use crate::sql::{Output, Row, Statement};
use crate::{DatabaseError, LOCK_WAIT, fencing_token};

/// The server ends a statement after this long. A second later we stop waiting for the server.
const STATEMENT_LIMIT: Duration = Duration::from_secs(10);

const CACHED_STATEMENTS: usize = 256;

pub(crate) struct Postgres {
    writers: Pool,
    readers: Pool,
    presence: Mutex<Option<Presence>>,
}

/// A session lock on a random number, which the server frees when this process ends.
struct Presence {
    connection: ClientWrapper,
    number: i64,
}

/// A pooled connection. Dropped while `in_use`, it is closed, and the server rolls back.
pub(crate) struct Session {
    connection: Option<Object>,
    in_use: bool,
}

impl Postgres {
    pub(crate) fn new(url: &str) -> Result<Self, DatabaseError> {
        let address = Address::parse(url)?;
        let tls = tls::connector(&address.trust)?;
        let pool = |size: usize, read_only: bool| {
            Pool::builder(Manager::new(address.config.clone(), tls.clone()))
                .max_size(size)
                .runtime(Runtime::Tokio1)
                .wait_timeout(Some(LOCK_WAIT))
                .create_timeout(Some(LOCK_WAIT))
                .post_create(Hook::async_fn(move |connection: &mut ClientWrapper, _| {
                    Box::pin(async move {
                        let settings = session_settings(read_only);
                        let set = connection.batch_execute(&settings).await;
                        set.map_err(HookError::Backend)
                    })
                }))
                .build()
                .map_err(DatabaseError::other)
        };
        Ok(Self {
            writers: pool(address.pool_size, false)?,
            readers: pool(address.pool_size.div_ceil(2), true)?,
            presence: Mutex::new(None),
        })
    }

    pub(crate) fn writers(&self) -> usize {
        self.writers.status().max_size
    }

    pub(crate) async fn read(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let output = Session::take(&self.readers)
            .await?
            .run_alone(statement)
            .await;
        output.map_err(|error| match error {
            Fault::Server(error) if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => {
                DatabaseError::of(Kind::NotARead, "the statement writes")
            }
            fault => fault.into(),
        })
    }

    pub(crate) async fn write(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        Ok(Session::take(&self.writers)
            .await?
            .run_alone(statement)
            .await?)
    }

    pub(crate) async fn begin(&self) -> Result<Session, DatabaseError> {
        let session = Session::take(&self.writers).await?;
        session.control("BEGIN").await?;
        Ok(session)
    }

    pub(crate) async fn process(&self) -> Result<i64, DatabaseError> {
        let number = answered(async {
            let mut presence = self.presence.lock().await;
            if let Some(held) = presence
                .as_ref()
                .filter(|held| !held.connection.is_closed())
            {
                return Ok(held.number);
            }
            let connection = Object::take(self.readers.get().await.map_err(pool_failure)?);
            let number = fencing_token();
            let lock = format!("SELECT pg_advisory_lock({number})");
            connection.batch_execute(&lock).await?;
            *presence = Some(Presence { connection, number });
            Ok(number)
        });
        Ok(number.await?)
    }
}

fn session_settings(read_only: bool) -> String {
    let (lock, statement) = (LOCK_WAIT.as_millis(), STATEMENT_LIMIT.as_millis());
    // The limit on idling frees the locks of a replica that froze or lost its network.
    format!(
        "SET lock_timeout = {lock}; SET statement_timeout = {statement};
         SET idle_in_transaction_session_timeout = '60s';
         SET default_transaction_isolation = 'read committed';
         SET client_min_messages = warning;
         {}
         SELECT set_config('synchronous_commit', 'on', false)
         WHERE current_setting('synchronous_commit') = 'off'",
        if read_only {
            "SET default_transaction_read_only = on;"
        } else {
            ""
        }
    )
}

impl Session {
    async fn take(pool: &Pool) -> Result<Self, DatabaseError> {
        let connection = answered(async { Ok(pool.get().await.map_err(pool_failure)?) }).await?;
        Ok(Self {
            connection: Some(connection),
            in_use: true,
        })
    }

    fn connection(&self) -> Result<&Object, DatabaseError> {
        let connection = self.connection.as_ref();
        connection.ok_or_else(|| DatabaseError::unavailable("the connection was closed"))
    }

    /// Runs a statement outside any transaction, and hands the connection back.
    async fn run_alone(mut self, statement: &Statement<'_>) -> Result<Output, Fault> {
        let output = self.send(statement).await;
        // After a failover only a new connection finds the new primary.
        self.in_use = output.as_ref().is_err_and(Fault::taints_connection);
        output
    }

    pub(crate) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        self.send(statement).await.map_err(|fault| {
            if fault.taints_connection() {
                self.close();
            }
            fault.into()
        })
    }

    async fn send(&self, statement: &Statement<'_>) -> Result<Output, Fault> {
        let connection = self.connection()?;
        if connection.statement_cache.size() >= CACHED_STATEMENTS {
            connection.statement_cache.clear();
        }
        let parameters: Vec<_> = statement.parameters.iter().map(Parameter).collect();
        answered(async {
            let prepared = connection.prepare_cached(statement.sql).await?;
            if prepared.columns().is_empty() {
                let changed = connection.execute_raw(&prepared, &parameters).await?;
                let rows = Vec::new();
                return Ok(Output { rows, changed });
            }
            let parameters: Vec<_> = parameters.iter().map(|value| value as _).collect();
            let rows = connection.query(&prepared, &parameters).await?;
            let rows = rows.iter().map(value::to_row);
            let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
            let changed = rows.len() as u64;
            Ok(Output { rows, changed })
        })
        .await
    }

    pub(crate) async fn script(&mut self, sql: &str) -> Result<(), DatabaseError> {
        let result = self.connection()?.batch_execute(sql).await;
        result.map_err(|error| failure(&error))
    }

    async fn control(&self, sql: &str) -> Result<(), DatabaseError> {
        let connection = self.connection()?;
        Ok(answered(async { Ok(connection.batch_execute(sql).await?) }).await?)
    }

    pub(crate) async fn commit(mut self) -> Result<(), DatabaseError> {
        self.control("COMMIT").await?;
        self.in_use = false;
        Ok(())
    }

    pub(crate) async fn roll_back(mut self) {
        self.in_use = self.control("ROLLBACK").await.is_err();
    }

    fn close(&mut self) {
        drop(self.connection.take().map(Object::take));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.in_use {
            self.close();
        }
    }
}

enum Fault {
    Server(tokio_postgres::Error),
    Ours(DatabaseError),
}

impl Fault {
    fn taints_connection(&self) -> bool {
        match self {
            // The second code is that of a cached statement whose table a migration has changed.
            Self::Server(error) => {
                failure(error).is_unavailable()
                    || error.code() == Some(&SqlState::FEATURE_NOT_SUPPORTED)
            }
            Self::Ours(error) => error.is_unavailable(),
        }
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Server(error)
    }
}

impl From<DatabaseError> for Fault {
    fn from(error: DatabaseError) -> Self {
        Self::Ours(error)
    }
}

impl From<Fault> for DatabaseError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Server(error) => failure(&error),
            Fault::Ours(error) => error,
        }
    }
}

async fn answered<T>(work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let answer = timeout(STATEMENT_LIMIT + Duration::from_secs(1), work).await;
    answer.map_err(|_| DatabaseError::unavailable("PostgreSQL does not answer"))?
}

fn pool_failure(error: PoolError) -> DatabaseError {
    match error {
        PoolError::Backend(error) => DatabaseError::unavailable(failure(&error)),
        error => DatabaseError::unavailable(error),
    }
}

fn failure(error: &tokio_postgres::Error) -> DatabaseError {
    // The server's `detail` is left out, as it quotes the values of a row.
    if let Some(refusal) = error.as_db_error() {
        let kind = match refusal.code().code().get(..2) {
            Some("23") => Kind::Constraint,
            // Connection, state of the transaction, deadlock, resources, locks, shutdown and I/O.
            Some("08" | "25" | "40" | "53" | "55" | "57" | "58") => Kind::Unavailable,
            _ => Kind::Other,
        };
        return DatabaseError::of(kind, refusal.message());
    }
    let cause = error.source();
    let lost = error.is_closed() || cause.is_some_and(|cause| cause.is::<std::io::Error>());
    let kind = if lost { Kind::Unavailable } else { Kind::Other };
    match cause {
        Some(cause) => DatabaseError::of(kind, format_args!("{error}: {cause}")),
        None => DatabaseError::of(kind, error),
    }
}
