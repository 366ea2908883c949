//! A failure, with the server's code for it.

use std::error::Error as _;

use tokio::time::{Duration, timeout};
use tokio_postgres::error::SqlState;

use super::limits::STATEMENT_LIMIT;
use crate::DatabaseError;
use crate::error::Kind;

pub(super) struct Fault {
    error: DatabaseError,
    code: Option<SqlState>,
}

impl Fault {
    /// The server's `detail` is left out, as it quotes the values of a row.
    pub(super) fn refusal(code: &str, message: &str) -> Self {
        let kind = match code.get(..2) {
            Some("23") => Kind::Constraint,
            // Connection, state of the transaction, deadlock, resources, locks, shutdown and I/O.
            Some("08" | "25" | "40" | "53" | "55" | "57" | "58") => Kind::Unavailable,
            _ => Kind::Other,
        };
        Self {
            error: DatabaseError::of(kind, message),
            code: Some(SqlState::from_code(code)),
        }
    }

    pub(super) fn is(&self, code: &SqlState) -> bool {
        self.code.as_ref() == Some(code)
    }

    pub(super) fn is_from_server(&self) -> bool {
        self.code.is_some()
    }

    /// After a failover only a new connection finds the new primary. The code is that of a
    /// cached statement whose table a migration has changed.
    pub(super) fn taints_connection(&self) -> bool {
        self.error.is_unavailable() || self.is(&SqlState::FEATURE_NOT_SUPPORTED)
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            return Self::refusal(refusal.code().code(), refusal.message());
        }
        let cause = error.source();
        let lost = error.is_closed() || cause.is_some_and(|cause| cause.is::<std::io::Error>());
        let kind = if lost { Kind::Unavailable } else { Kind::Other };
        Self::from(match cause {
            Some(cause) => DatabaseError::of(kind, format_args!("{error}: {cause}")),
            None => DatabaseError::of(kind, error),
        })
    }
}

impl From<DatabaseError> for Fault {
    fn from(error: DatabaseError) -> Self {
        Self { error, code: None }
    }
}

impl From<Fault> for DatabaseError {
    fn from(fault: Fault) -> Self {
        fault.error
    }
}

/// Stops waiting a second after the server should have ended the statement.
pub(super) async fn answered<T, E: Into<Fault>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Fault> {
    match timeout(STATEMENT_LIMIT + Duration::from_secs(1), work).await {
        Ok(answer) => answer.map_err(Into::into),
        Err(_) => Err(DatabaseError::unavailable("PostgreSQL does not answer").into()),
    }
}
