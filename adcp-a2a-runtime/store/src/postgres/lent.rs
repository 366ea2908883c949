//! Connections that the user's sqlx pool lends us, one transaction at a time.

use std::sync::Arc;

use bytes::BytesMut;
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgRow, PgTypeInfo};
use sqlx::{AssertSqlSafe, Executor, PgPool, Postgres, SqlSafeStr, TypeInfo, ValueRef};
use sqlx::{Row as _, Statement as _};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{self, FromSql, Kind, ToSql, Type};

use super::fault::{Fault, answered};
use super::limits::{self, Purpose};
use super::value::{self, Column, Parameter};
use crate::sql::{Output, Row, SqlValue, Statement};
use crate::{DatabaseError, LOCK_WAIT};

#[derive(Clone)]
pub(super) struct Pool(PgPool);

/// A transaction. Dropping it rolls back.
pub(super) struct Session {
    shared: Shared,
}

/// A transaction, which the framework and the user's queries take in turns.
#[derive(Clone)]
pub(crate) struct Shared(Arc<Mutex<Open>>);

pub(crate) struct Open {
    pub(crate) transaction: sqlx::PgTransaction<'static>,
    /// Whether the user has had it since we last did.
    is_unchecked: bool,
}

impl Pool {
    pub(super) fn new(pool: PgPool) -> Result<Self, DatabaseError> {
        if pool.options().get_max_connections() < 2 {
            return Err(DatabaseError::other(
                "the sqlx pool needs `max_connections` of at least 2",
            ));
        }
        Ok(Self(pool))
    }

    /// A third is kept from the writers, so that a transaction can always read beside itself.
    pub(super) fn sizes(&self) -> (usize, usize) {
        let size = self.0.options().get_max_connections() as usize;
        (size - size.div_ceil(3), size.div_ceil(3))
    }

    pub(super) async fn begin(&self, purpose: Purpose) -> Result<Session, Fault> {
        let begin = self
            .0
            .begin_with(AssertSqlSafe(limits::begin_shared(purpose)));
        let transaction = timeout(LOCK_WAIT, begin).await.map_err(|_| {
            DatabaseError::unavailable(format_args!(
                "the sqlx pool gave no connection within {LOCK_WAIT:?}"
            ))
        })?;
        let open = Open {
            transaction: transaction?,
            is_unchecked: false,
        };
        Ok(Session {
            shared: Shared(Arc::new(Mutex::new(open))),
        })
    }

    pub(super) async fn run_alone(
        &self,
        purpose: Purpose,
        statement: &Statement<'_>,
    ) -> Result<Output, Fault> {
        let session = self.begin(purpose).await?;
        let output = session.run(statement).await?;
        session.commit().await?;
        Ok(output)
    }
}

impl Shared {
    /// Hands the transaction to the user's queries.
    pub(crate) async fn lend(self) -> Result<OwnedMutexGuard<Open>, DatabaseError> {
        let mut open = self.take_turn().await?;
        open.is_unchecked = true;
        Ok(open)
    }

    async fn take_turn(self) -> Result<OwnedMutexGuard<Open>, DatabaseError> {
        timeout(LOCK_WAIT, self.0.lock_owned()).await.map_err(|_| {
            DatabaseError::other(
                "the transaction is held by the connection that `sqlx()` gave: drop that first",
            )
        })
    }
}

impl Session {
    pub(super) fn share(&self) -> Shared {
        self.shared.clone()
    }

    /// After a failed query PostgreSQL answers `COMMIT` with a silent rollback, and after a stray
    /// `ROLLBACK` our statements would commit alone. It refuses a savepoint in both cases.
    async fn intact(&self) -> Result<OwnedMutexGuard<Open>, Fault> {
        let mut open = self.share().take_turn().await?;
        if open.is_unchecked {
            let probe = open.transaction.execute("SAVEPOINT adcp; RELEASE adcp");
            answered(probe).await.map_err(|fault| {
                if fault.is(&SqlState::IN_FAILED_SQL_TRANSACTION) {
                    DatabaseError::other("an sqlx query failed, which undid the transaction").into()
                } else if fault.is(&SqlState::NO_ACTIVE_SQL_TRANSACTION) {
                    DatabaseError::other("an sqlx query ended the transaction").into()
                } else {
                    fault
                }
            })?;
            open.is_unchecked = false;
        }
        Ok(open)
    }

    pub(super) async fn run(&self, statement: &Statement<'_>) -> Result<Output, Fault> {
        let mut open = self.intact().await?;
        answered(Box::pin(send(&mut open.transaction, statement))).await
    }

    pub(super) async fn script(&self, sql: &str) -> Result<(), Fault> {
        let mut open = self.intact().await?;
        open.transaction.execute(AssertSqlSafe(sql)).await?;
        Ok(())
    }

    pub(super) async fn commit(self) -> Result<(), Fault> {
        drop(self.intact().await?);
        let open = Arc::into_inner(self.shared.0);
        let open = open.ok_or_else(|| DatabaseError::other("sqlx still holds the transaction"))?;
        answered(open.into_inner().transaction.commit()).await
    }

    pub(super) async fn roll_back(self) {
        if let Some(open) = Arc::into_inner(self.shared.0) {
            drop(answered(open.into_inner().transaction.rollback()).await);
        }
    }
}

async fn send(
    connection: &mut sqlx::PgConnection,
    statement: &Statement<'_>,
) -> Result<Output, Fault> {
    let sql = AssertSqlSafe(statement.sql).into_sql_str();
    let prepared = connection.prepare(sql).await?;
    let types = prepared.parameters().and_then(|types| types.left());
    let types = types.unwrap_or_default();
    value::check_count(types.len(), statement.parameters.len())?;
    let mut query = prepared.query();
    for (value, ty) in statement.parameters.iter().zip(types) {
        query = query.bind(Argument(value, ty));
    }
    if prepared.columns().is_empty() {
        let done = query.execute(connection).await?;
        return Ok(value::changed(done.rows_affected()));
    }
    let rows = query.fetch_all(connection).await?;
    let rows = rows.iter().map(to_row).collect::<Result<_, _>>();
    Ok(value::returned(rows.map_err(DatabaseError::other)?))
}

/// Values are converted as on our own connections, so that both store the same bytes.
fn our_type(ty: &PgTypeInfo) -> Type {
    let oid = ty.oid().map_or(0, |oid| oid.0);
    let name = || ty.name().to_lowercase();
    Type::from_oid(oid).unwrap_or_else(|| Type::new(name(), oid, Kind::Simple, String::new()))
}

fn to_row(row: &PgRow) -> Result<Row, BoxDynError> {
    let values = (0..row.len()).map(|column| {
        let raw = row.try_get_raw(column)?;
        if raw.is_null() {
            return Ok(SqlValue::Null);
        }
        Ok(Column::from_sql(&our_type(&raw.type_info()), raw.as_bytes()?)?.0)
    });
    values.collect::<Result<_, _>>().map(Row)
}

/// A value, with the type that the server has inferred for its place.
struct Argument<'a>(&'a SqlValue, &'a PgTypeInfo);

impl sqlx::Type<Postgres> for Argument<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("unknown")
    }
}

impl sqlx::Encode<'_, Postgres> for Argument<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let mut bytes = BytesMut::new();
        let is_null = Parameter(self.0).to_sql(&our_type(self.1), &mut bytes)?;
        buffer.extend_from_slice(&bytes);
        Ok(match is_null {
            types::IsNull::Yes => IsNull::Yes,
            types::IsNull::No => IsNull::No,
        })
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(self.1.clone())
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        match error {
            Database(refusal) => {
                Self::refusal(&refusal.code().unwrap_or_default(), refusal.message())
            }
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => {
                DatabaseError::unavailable(error).into()
            }
            error => DatabaseError::other(error).into(),
        }
    }
}
