//! Whose connections the statements run on: our own, or those of the user's sqlx pool.

use super::fault::Fault;
#[cfg(feature = "sqlx-0-9")]
use super::lent;
use super::limits::Purpose;
use super::pools;
use crate::DatabaseError;
use crate::sql::{Output, Statement};

#[derive(Clone)]
pub(super) enum Driver {
    Own(pools::Pools),
    #[cfg(feature = "sqlx-0-9")]
    Lent(lent::Pool),
}

/// A transaction in progress. Dropping it rolls back.
pub(crate) struct Session(Driven);

enum Driven {
    Own(Box<pools::Session>),
    #[cfg(feature = "sqlx-0-9")]
    Lent(lent::Session),
}

/// Does the same with either kind of session.
macro_rules! on_either {
    ($driven:expr, $session:ident => $work:expr) => {
        match $driven {
            Driven::Own($session) => $work,
            #[cfg(feature = "sqlx-0-9")]
            Driven::Lent($session) => $work,
        }
    };
}

impl Driver {
    pub(super) fn pool_sizes(&self) -> (usize, usize) {
        match self {
            Self::Own(pools) => pools.sizes(),
            #[cfg(feature = "sqlx-0-9")]
            Self::Lent(pool) => pool.sizes(),
        }
    }

    /// Runs and commits one statement.
    pub(super) async fn run_alone(
        &self,
        purpose: Purpose,
        statement: &Statement<'_>,
    ) -> Result<Output, Fault> {
        match self {
            Self::Own(pools) => pools.take(purpose).await?.run_alone(statement).await,
            #[cfg(feature = "sqlx-0-9")]
            Self::Lent(pool) => Box::pin(pool.run_alone(purpose, statement)).await,
        }
    }

    pub(super) async fn begin(&self) -> Result<Session, Fault> {
        Ok(Session(match self {
            Self::Own(pools) => {
                let mut session = pools.take(Purpose::Write).await?;
                session.begin().await?;
                Driven::Own(Box::new(session))
            }
            #[cfg(feature = "sqlx-0-9")]
            Self::Lent(pool) => Driven::Lent(Box::pin(pool.begin(Purpose::Write)).await?),
        }))
    }

    /// A session that nobody else will use, if such a one can be had.
    pub(super) async fn private_session(&self) -> Result<Option<pools::Session>, Fault> {
        match self {
            Self::Own(pools) => {
                let session = pools.take(Purpose::Presence).await?;
                if session.is_shared() {
                    session.give_back();
                    return Ok(None);
                }
                Ok(Some(session))
            }
            #[cfg(feature = "sqlx-0-9")]
            Self::Lent(_) => Ok(None),
        }
    }
}

impl Session {
    pub(crate) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, DatabaseError> {
        Ok(on_either!(&mut self.0, session => session.run(statement).await?))
    }

    pub(crate) async fn script(&mut self, sql: &str) -> Result<(), DatabaseError> {
        Ok(on_either!(&mut self.0, session => session.script(sql).await)?)
    }

    pub(crate) async fn commit(self) -> Result<(), DatabaseError> {
        Ok(on_either!(self.0, session => session.commit().await)?)
    }

    pub(crate) async fn roll_back(self) {
        on_either!(self.0, session => session.roll_back().await);
    }

    /// The transaction as sqlx knows it, if it is one of sqlx's.
    #[cfg(feature = "sqlx-0-9")]
    pub(crate) fn as_sqlx(&self) -> Option<lent::Shared> {
        match &self.0 {
            Driven::Own(_) => None,
            Driven::Lent(session) => Some(session.share()),
        }
    }
}
