//! Why a task or a claim was not settled.

use adcp_a2a_store::DatabaseError;
use adcp_types::AdcpError;

/// Why a task or a claim was not settled. Nothing was changed, unless the database failed during
/// the commit itself; trying again is always safe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompletionError {
    /// No task has this id, or it was purged.
    #[error("there is no such task")]
    NotFound,
    /// It is another task than the one named by the type. This is the task that it is.
    #[error("the types don't fit: this is a `{0}`")]
    OtherTask(String),
    /// Somebody else settled it first, and the first outcome is final.
    #[error("it is settled already")]
    AlreadyFinished,
    /// The response or progress breaks its schema.
    #[error("{0}")]
    Invalid(String),
    /// This program can't read what is stored.
    #[error("the stored request can't be used: {0}")]
    Unreadable(String),
    /// The database failed.
    #[error(transparent)]
    Database(#[from] DatabaseError),
}

impl CompletionError {
    /// The reader is the seller, who may see the cause that a buyer must not.
    pub(crate) fn invalid(error: &AdcpError) -> Self {
        Self::Invalid(
            error
                .cause()
                .map_or_else(|| error.to_string(), ToString::to_string),
        )
    }
}

impl From<CompletionError> for AdcpError {
    fn from(error: CompletionError) -> Self {
        match error {
            CompletionError::Database(error) => error.into(),
            error => Self::internal(error),
        }
    }
}
