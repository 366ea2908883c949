//! A transaction that begins with its first write.

use std::fmt;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};

use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

use super::{Database, Dialect, Output, Row, Signal, Statement, ToSql, at_most_one, exactly_one};
use crate::{DatabaseError, sqlite};

/// Changes that are committed together or not at all.
///
/// It begins with its first write or [`lock`](Self::lock). Until then it holds up nobody, and its
/// reads see what is committed. From then on its reads see its own changes too, and on SQLite every
/// other writer waits for it: so do slow work first, and write last. A handler's or a job's
/// is rolled back once it has kept another caller waiting for 2 s.
///
/// A write that fails undoes the whole transaction, as does any statement that fails after it has
/// begun. So does dropping it.
pub struct Transaction {
    database: Database,
    state: Mutex<State>,
    wakes_outbox: AtomicBool,
    wakes_jobs: AtomicBool,
    pub(crate) has_outside_effect: AtomicBool,
}

enum State {
    Idle,
    Begun(Session),
    Failed(DatabaseError),
    /// The future of a statement was dropped, so that what it did is not known.
    Interrupted,
    Ended,
}

/// A connection with a transaction in progress. Dropping it rolls back.
pub(super) enum Session {
    Sqlite(sqlite::Session),
    #[cfg(feature = "postgres")]
    Postgres {
        session: Box<crate::postgres::Session>,
        _turn: crate::Turn,
    },
}

enum Step<'a> {
    Statement(&'a Statement<'a>),
    Script(&'a str),
    #[cfg(feature = "sqlx-0-9")]
    Begin,
}

impl Transaction {
    pub(super) fn new(database: Database) -> Self {
        Self {
            database,
            state: Mutex::new(State::Idle),
            wakes_outbox: AtomicBool::new(false),
            wakes_jobs: AtomicBool::new(false),
            has_outside_effect: AtomicBool::new(false),
        }
    }

    /// A transaction that refuses every statement, for code that runs outside a handler.
    #[doc(hidden)]
    pub fn ended() -> Self {
        let mut transaction = Database::missing().transaction();
        *transaction.state.get_mut() = State::Ended;
        transaction
    }

    /// The id of the tenant that it is for, as [`Database::tenant`] gives it.
    pub fn tenant(&self) -> &str {
        self.database.tenant()
    }

    /// Runs one statement. Returns the number of rows that it changed.
    pub async fn execute(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<u64, DatabaseError> {
        let statement = self.statement(sql, parameters).await?;
        Ok(self.run(Step::Statement(&statement)).await?.changed)
    }

    /// Like [`Self::execute`], for a statement that changes few rows and finds them by an index.
    #[doc(hidden)]
    pub async fn change(&self, sql: &str, parameters: &[&dyn ToSql]) -> Result<u64, DatabaseError> {
        let statement = self.statement(sql, parameters).await?.brief();
        Ok(self.run(Step::Statement(&statement)).await?.changed)
    }

    /// Runs one statement, a `SELECT` or a write with `RETURNING`, and returns its rows.
    pub async fn query(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Row>, DatabaseError> {
        self.rows(self.statement(sql, parameters).await?).await
    }

    /// Like [`Self::query`], for a statement that finds few rows by an index.
    #[doc(hidden)]
    pub async fn look_up(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Row>, DatabaseError> {
        self.rows(self.statement(sql, parameters).await?.brief())
            .await
    }

    async fn rows(&self, statement: Statement<'_>) -> Result<Vec<Row>, DatabaseError> {
        if self.is_idle().await
            && let Some(rows) = self.database.try_read(&statement).await?
        {
            return Ok(rows);
        }
        Ok(self.run(Step::Statement(&statement)).await?.rows)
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

    /// Waits until no other transaction holds the lock called `name`, and holds it to the end.
    ///
    /// Take one before you read something in order to change it, such as a budget.
    pub async fn lock(&self, name: &str) -> Result<(), DatabaseError> {
        match self.dialect() {
            // Whoever writes to SQLite holds its only lock.
            Dialect::Sqlite => self.script("").await,
            Dialect::Postgres => {
                let lock = "SELECT pg_advisory_xact_lock($1)";
                self.execute(lock, &[&lock_number(name)]).await.map(drop)
            }
        }
    }

    /// Says that the handler is about to act where no rollback reaches, such as in an ad server.
    ///
    /// From here on, any end but a success holds the call's idempotency key until you reconcile it,
    /// so that `?` after a timeout can't lead to a second booking. It takes no lock. It is for a
    /// skill that isn't `transactional`, and does nothing in a job.
    pub fn begin_outside_effect(&self) {
        self.has_outside_effect.store(true, Ordering::Release);
    }

    /// Says that nothing happened outside after all, as when the ad server has refused the order.
    /// An error then frees the key again.
    pub fn cancel_outside_effect(&self) {
        self.has_outside_effect.store(false, Ordering::Release);
    }

    /// Commits. Once this returns `Ok`, the changes survive a loss of power.
    pub async fn commit(self) -> Result<(), DatabaseError> {
        self.commit_shared().await
    }

    /// Commits a transaction that a handler has borrowed. Later statements fail.
    pub(crate) async fn commit_shared(&self) -> Result<(), DatabaseError> {
        let state = mem::replace(&mut *self.state.lock().await, State::Ended);
        if let Some(session) = state.into_session()? {
            let committed = session.commit().await;
            committed.inspect_err(|error| self.database.note_failure(error))?;
        }
        for signal in [Signal::Outbox, Signal::Jobs] {
            if self.wakes(signal).load(Ordering::Relaxed) {
                self.database.signal(signal).notify_one();
            }
        }
        Ok(())
    }

    /// Rolls back a transaction that a handler has borrowed. Later statements fail.
    pub(crate) async fn roll_back_shared(&self) {
        let state = mem::replace(&mut *self.state.lock().await, State::Ended);
        if let State::Begun(session) = state {
            session.roll_back().await;
        }
    }

    /// Whether nothing has been written, or tried.
    #[doc(hidden)]
    pub async fn is_idle(&self) -> bool {
        matches!(*self.state.lock().await, State::Idle)
    }

    pub(crate) fn database(&self) -> &Database {
        &self.database
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    pub(crate) fn signal_on_commit(&self, signal: Signal) {
        self.wakes(signal).store(true, Ordering::Relaxed);
    }

    fn wakes(&self, signal: Signal) -> &AtomicBool {
        match signal {
            Signal::Outbox => &self.wakes_outbox,
            Signal::Jobs => &self.wakes_jobs,
        }
    }

    /// Excludes every other migration, and lifts the time limits, as a migration may take long.
    pub(crate) async fn lock_for_migration(&self) -> Result<(), DatabaseError> {
        if self.dialect() == Dialect::Sqlite {
            return self.script("").await;
        }
        let lock = lock_number("adcp_migrations");
        let script = format!(
            "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0;
             SELECT pg_advisory_xact_lock({lock})"
        );
        self.script(&script).await
    }

    /// Runs any number of statements without parameters.
    pub(crate) async fn script(&self, sql: &str) -> Result<(), DatabaseError> {
        let sql = sql.trim_start_matches('\u{feff}');
        self.run(Step::Script(sql)).await.map(drop)
    }

    /// Begins the transaction, and gives it as sqlx knows it, if it is on an sqlx pool.
    #[cfg(feature = "sqlx-0-9")]
    pub(crate) async fn as_sqlx(
        &self,
    ) -> Result<Option<crate::postgres::lent::Shared>, DatabaseError> {
        self.run(Step::Begin).await?;
        Ok(match &*self.state.lock().await {
            State::Begun(Session::Postgres { session, .. }) => session.as_sqlx(),
            _ => None,
        })
    }

    async fn statement<'a>(
        &self,
        sql: &'a str,
        parameters: &[&dyn ToSql],
    ) -> Result<Statement<'a>, DatabaseError> {
        let statement = Statement::new(sql, parameters);
        if let Err(error) = &statement {
            let mut state = self.state.lock().await;
            if matches!(*state, State::Idle | State::Begun(_)) {
                *state = State::Failed(error.clone());
            }
        }
        statement
    }

    async fn run(&self, step: Step<'_>) -> Result<Output, DatabaseError> {
        let mut state = self.state.lock().await;
        match &*state {
            State::Failed(error) => return Err(undone(error.clone())),
            State::Ended => return Err(ended()),
            _ => {}
        }
        let session = mem::replace(&mut *state, State::Interrupted).into_session();
        let result = async {
            let mut session = match session? {
                Some(session) => session,
                None => self.database.begin().await?,
            };
            let output = match step {
                Step::Statement(statement) => session.run(statement).await,
                Step::Script(sql) => session.script(sql).await.map(|()| Output::default()),
                #[cfg(feature = "sqlx-0-9")]
                Step::Begin => Ok(Output::default()),
            };
            match output {
                Ok(_) => *state = State::Begun(session),
                Err(_) => session.roll_back().await,
            }
            output
        };
        result.await.inspect_err(|error| {
            self.database.note_failure(error);
            *state = State::Failed(error.clone());
        })
    }
}

impl State {
    fn into_session(self) -> Result<Option<Session>, DatabaseError> {
        match self {
            Self::Idle => Ok(None),
            Self::Begun(session) => Ok(Some(session)),
            Self::Failed(error) => Err(undone(error)),
            Self::Interrupted => Err(undone(DatabaseError::other("a statement was cancelled"))),
            Self::Ended => Err(ended()),
        }
    }
}

fn ended() -> DatabaseError {
    DatabaseError::other(
        "`cx.transaction()` is open only while a handler or job runs: in a hook, an account \
         resolver or a spawned task, use `cx.database()`",
    )
}

fn undone(cause: DatabaseError) -> DatabaseError {
    cause.during("the transaction was rolled back earlier")
}

fn lock_number(name: &str) -> i64 {
    let hash = Sha256::digest(name);
    let bytes = hash.iter().take(8);
    bytes.fold(0, |number, byte| (number << 8) | i64::from(*byte))
}

impl Session {
    pub(super) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        match self {
            Self::Sqlite(session) => session.run(statement).await,
            #[cfg(feature = "postgres")]
            Self::Postgres { session, .. } => session.run(statement).await,
        }
    }

    async fn script(&mut self, sql: &str) -> Result<(), DatabaseError> {
        match self {
            Self::Sqlite(session) => session.script(sql).await,
            #[cfg(feature = "postgres")]
            Self::Postgres { session, .. } => session.script(sql).await,
        }
    }

    pub(super) async fn commit(self) -> Result<(), DatabaseError> {
        match self {
            Self::Sqlite(session) => session.commit().await,
            #[cfg(feature = "postgres")]
            Self::Postgres { session, .. } => session.commit().await,
        }
    }

    async fn roll_back(self) {
        match self {
            Self::Sqlite(session) => drop(session),
            #[cfg(feature = "postgres")]
            Self::Postgres { session, .. } => session.roll_back().await,
        }
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut transaction = formatter.debug_tuple("Transaction");
        transaction.field(&self.dialect()).finish()
    }
}
