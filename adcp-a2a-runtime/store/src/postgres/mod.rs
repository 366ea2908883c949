//! PostgreSQL, reached directly, through a pooler, or through the user's sqlx pool.
//!
//! A session that is ours alone is set up once, and keeps its prepared statements. In one that is
//! shared, every statement runs in a transaction that brings its own settings.

mod address;
mod connect;
mod connection;
mod driver;
mod fault;
#[cfg(feature = "sqlx-0-9")]
pub(crate) mod lent;
mod limits;
mod parameters;
mod pools;
mod presence;
mod tls;
mod user_files;
mod value;
mod verifier;

use tokio_postgres::error::SqlState;

use self::driver::Driver;
pub(crate) use self::driver::Session;
use self::limits::Purpose;
use self::presence::Presence;
use crate::DatabaseError;
use crate::error::Kind;
use crate::sql::{Output, Statement};

pub(crate) struct Postgres {
    driver: Driver,
    presence: Presence,
}

impl Postgres {
    pub(crate) fn new(url: &str) -> Result<Self, DatabaseError> {
        Ok(Self::on(Driver::Own(pools::Pools::new(url)?)))
    }

    #[cfg(feature = "sqlx-0-9")]
    pub(crate) fn from_sqlx(pool: sqlx::PgPool) -> Result<Self, DatabaseError> {
        Ok(Self::on(Driver::Lent(lent::Pool::new(pool)?)))
    }

    fn on(driver: Driver) -> Self {
        let presence = Presence::default();
        Self { driver, presence }
    }

    /// How many connections may write at once, and how many may read.
    pub(crate) fn pool_sizes(&self) -> (usize, usize) {
        self.driver.pool_sizes()
    }

    pub(crate) async fn read(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        let output = self.driver.run_alone(Purpose::Read, statement).await;
        output.map_err(|fault| {
            if fault.is(&SqlState::READ_ONLY_SQL_TRANSACTION) {
                return DatabaseError::of(Kind::NotARead, "the statement writes");
            }
            fault.into()
        })
    }

    pub(crate) async fn write(&self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        Ok(self.driver.run_alone(Purpose::Write, statement).await?)
    }

    pub(crate) async fn begin(&self) -> Result<Session, DatabaseError> {
        Ok(self.driver.begin().await?)
    }

    pub(crate) async fn process(&self) -> Result<i64, DatabaseError> {
        Ok(fault::answered(self.presence.number(&self.driver)).await?)
    }

    pub(crate) async fn is_alive(&self, process: i64) -> Result<bool, DatabaseError> {
        Ok(presence::is_alive(&self.driver, process).await?)
    }
}
