//! The one error of the database layer.

use std::fmt;
use std::sync::Arc;

/// Why the database did not do what it was asked.
///
/// The message is for the operator. In a handler `?` turns the error into a generic, transient
/// `SERVICE_UNAVAILABLE`, and the message goes to the log alone.
#[derive(Clone, Debug)]
pub struct DatabaseError {
    kind: Kind,
    message: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Unavailable,
    Constraint,
    /// A statement that was tried as a read turned out to write.
    NotARead,
    /// SQLite stopped a statement at our request.
    Interrupted,
    Other,
}

impl DatabaseError {
    pub(crate) fn of(kind: Kind, message: impl fmt::Display) -> Self {
        let message = message.to_string().into();
        Self { kind, message }
    }

    pub(crate) fn unavailable(message: impl fmt::Display) -> Self {
        Self::of(Kind::Unavailable, message)
    }

    pub(crate) fn other(message: impl fmt::Display) -> Self {
        Self::of(Kind::Other, message)
    }

    pub(crate) fn during(self, activity: impl fmt::Display) -> Self {
        Self::of(self.kind, format_args!("{activity}: {self}"))
    }

    pub(crate) fn is_not_a_read(&self) -> bool {
        self.kind == Kind::NotARead
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.kind == Kind::Interrupted
    }

    /// Whether the database is locked, full or out of reach, so that trying again later may work.
    pub fn is_unavailable(&self) -> bool {
        matches!(self.kind, Kind::Unavailable | Kind::Interrupted)
    }

    /// Whether the statement broke a constraint, such as `UNIQUE` or `CHECK`.
    pub fn is_constraint_violation(&self) -> bool {
        self.kind == Kind::Constraint
    }
}

impl fmt::Display for DatabaseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for DatabaseError {}

#[cfg(feature = "adcp-error")]
impl From<DatabaseError> for adcp_types::AdcpError {
    fn from(error: DatabaseError) -> Self {
        Self::internal(error).with_retry_after(1)
    }
}
