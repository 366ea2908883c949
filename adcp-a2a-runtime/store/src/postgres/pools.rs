//! Our own connections, in a pool for each purpose.

use std::sync::Arc;

use deadpool::Runtime;
use deadpool::managed::{self, Metrics, Object, PoolError, RecycleError, RecycleResult};
use tokio_postgres::error::SqlState;

use super::address::Address;
use super::connect::Connector;
use super::connection::Connection;
use super::fault::{Fault, answered};
use super::limits::{self, Purpose};
use crate::sql::{Output, Statement};
use crate::{DatabaseError, LOCK_WAIT};

type Pool = managed::Pool<Manager>;

#[derive(Clone)]
pub(super) struct Pools {
    writers: Pool,
    readers: Pool,
    presence: Pool,
}

struct Manager {
    connector: Arc<Connector>,
    purpose: Purpose,
}

/// A pooled connection. Dropped while `in_use`, it is closed, and the server rolls back.
pub(super) struct Session {
    connection: Option<Object<Manager>>,
    purpose: Purpose,
    in_use: bool,
}

impl Pools {
    pub(super) fn new(url: &str) -> Result<Self, DatabaseError> {
        let address = Address::parse(url, &|name| std::env::var(name).ok())?;
        let size = address.pool_size;
        let connector = Arc::new(Connector::new(address));
        let pool = |size: usize, purpose| {
            let connector = Arc::clone(&connector);
            Pool::builder(Manager { connector, purpose })
                .max_size(size)
                .runtime(Runtime::Tokio1)
                .wait_timeout(Some(LOCK_WAIT))
                .build()
                .map_err(DatabaseError::other)
        };
        Ok(Self {
            writers: pool(size, Purpose::Write)?,
            readers: pool(size.div_ceil(2), Purpose::Read)?,
            presence: pool(1, Purpose::Presence)?,
        })
    }

    pub(super) fn sizes(&self) -> (usize, usize) {
        (
            self.writers.status().max_size,
            self.readers.status().max_size,
        )
    }

    pub(super) async fn take(&self, purpose: Purpose) -> Result<Session, Fault> {
        let pool = match purpose {
            Purpose::Read => &self.readers,
            Purpose::Write => &self.writers,
            Purpose::Presence => &self.presence,
        };
        let connection = pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => error,
            error => DatabaseError::unavailable(error),
        })?;
        Ok(Session {
            connection: Some(connection),
            purpose,
            in_use: true,
        })
    }
}

impl managed::Manager for Manager {
    type Type = Connection;
    type Error = DatabaseError;

    async fn create(&self) -> Result<Connection, DatabaseError> {
        // The search outlives a caller who gives up, so that the next one knows the silent hosts.
        let connector = Arc::clone(&self.connector);
        let search = tokio::spawn(async move { connector.connect().await });
        let link = search.await.map_err(DatabaseError::unavailable)??;
        if !link.is_shared {
            let settings = limits::for_session(self.purpose);
            answered(link.client.batch_execute(&settings)).await?;
        }
        Ok(Connection::new(link))
    }

    async fn recycle(
        &self,
        connection: &mut Connection,
        _: &Metrics,
    ) -> RecycleResult<DatabaseError> {
        if connection.is_reusable() {
            Ok(())
        } else {
            Err(RecycleError::message("the connection is closed"))
        }
    }
}

impl Session {
    fn connection(&mut self) -> Result<&mut Connection, DatabaseError> {
        let connection = self.connection.as_deref_mut();
        connection.ok_or_else(|| DatabaseError::unavailable("the connection was closed"))
    }

    pub(super) fn is_shared(&self) -> bool {
        self.connection
            .as_deref()
            .is_some_and(Connection::is_shared)
    }

    pub(super) fn is_open(&self) -> bool {
        (self.connection.as_deref()).is_some_and(Connection::is_reusable)
    }

    pub(super) async fn begin(&mut self) -> Result<(), Fault> {
        if self.is_shared() {
            self.control(&limits::begin_shared(self.purpose)).await
        } else {
            self.control("BEGIN").await
        }
    }

    /// Runs and commits one statement, and hands the connection back.
    pub(super) async fn run_alone(mut self, statement: &Statement<'_>) -> Result<Output, Fault> {
        if !self.is_shared() {
            let output = self.run(statement).await;
            self.in_use = false;
            return output;
        }
        self.begin().await?;
        let output = answered(self.connection()?.run(statement)).await;
        match output {
            Ok(output) => self.commit().await.map(|()| output),
            // Statements such as `VACUUM` refuse to run in a transaction.
            Err(fault) if fault.is(&SqlState::ACTIVE_SQL_TRANSACTION) => {
                self.end("ROLLBACK").await?;
                self.control(statement.sql).await?;
                self.in_use = false;
                Ok(Output::default())
            }
            Err(fault) => {
                if !self.is_tainted_by(&fault) {
                    self.roll_back().await;
                }
                Err(fault)
            }
        }
    }

    pub(super) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, Fault> {
        let output = answered(self.connection()?.run(statement)).await;
        if output
            .as_ref()
            .is_err_and(|fault| self.is_tainted_by(fault))
        {
            self.close();
        }
        output
    }

    fn is_tainted_by(&self, fault: &Fault) -> bool {
        let is_expected =
            self.purpose == Purpose::Read && fault.is(&SqlState::READ_ONLY_SQL_TRANSACTION);
        fault.taints_connection() && !is_expected
    }

    pub(super) async fn script(&mut self, sql: &str) -> Result<(), Fault> {
        self.connection()?.script(sql).await
    }

    pub(super) async fn control(&mut self, sql: &str) -> Result<(), Fault> {
        answered(self.connection()?.script(sql)).await
    }

    async fn end(&mut self, word: &str) -> Result<(), Fault> {
        answered(self.connection()?.end_transaction(word)).await
    }

    pub(super) async fn commit(mut self) -> Result<(), Fault> {
        self.end("COMMIT").await?;
        self.in_use = false;
        Ok(())
    }

    pub(super) async fn roll_back(mut self) {
        self.in_use = self.end("ROLLBACK").await.is_err();
    }

    /// Hands back a connection that has not been used.
    pub(super) fn give_back(mut self) {
        self.in_use = false;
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
