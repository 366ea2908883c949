//! Runs the agent on your own sqlx 0.9 pool, and your sqlx queries in its transactions.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use sqlx::{PgConnection, PgPool};
use tokio::sync::OwnedMutexGuard;

use crate::postgres::Postgres;
use crate::postgres::lent::Open;
use crate::{Database, DatabaseError, Transaction};

/// A [`Database`] that takes all its connections from `pool`, for `Server::with_database`.
///
/// Like [`Database::open`], it creates or migrates the framework's tables. It changes no setting
/// of the pool's connections beyond the end of a transaction.
pub async fn database(pool: PgPool) -> Result<Database, DatabaseError> {
    let opened = async { Database::on_postgres(Postgres::from_sqlx(pool)?).await };
    let failed = |error: DatabaseError| error.during("can't open the PostgreSQL database");
    opened.await.map_err(failed)
}

/// Adds [`sqlx`](Self::sqlx) to a [`Transaction`].
pub trait TransactionExt: sealed::Sealed {
    /// Begins the transaction if it has not begun, and lends its connection to sqlx.
    ///
    /// The transaction's own methods can't run until the connection is dropped. A query that fails
    /// undoes the whole transaction, unless it is inside a nested one from sqlx's `begin`.
    ///
    /// # Errors
    ///
    /// The database must have been made by [`database`].
    fn sqlx(&self) -> impl Future<Output = Result<Connection<'_>, DatabaseError>> + Send;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Transaction {}
}

impl TransactionExt for Transaction {
    async fn sqlx(&self) -> Result<Connection<'_>, DatabaseError> {
        let shared = self.as_sqlx().await?.ok_or_else(|| {
            DatabaseError::other(
                "this database is not on an sqlx pool: make it with `sqlx_0_9::database`",
            )
        })?;
        Ok(Connection {
            open: shared.lend().await?,
            transaction: PhantomData,
        })
    }
}

/// The connection of a [`Transaction`]. Give `&mut *connection` to a query as its executor.
pub struct Connection<'a> {
    open: OwnedMutexGuard<Open>,
    transaction: PhantomData<&'a Transaction>,
}

impl Deref for Connection<'_> {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.open.transaction
    }
}

impl DerefMut for Connection<'_> {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.open.transaction
    }
}

// With this, the compiler refuses a `commit` while the connection is still in scope.
impl Drop for Connection<'_> {
    fn drop(&mut self) {}
}

impl fmt::Debug for Connection<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Connection").finish_non_exhaustive()
    }
}
