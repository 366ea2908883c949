//! The framework's own records. Times are those of [`now`](crate::now).

mod a2a;
mod claims;
mod filter;
mod jobs;
mod outbox;
mod security;
mod task_list;
mod tasks;
mod upkeep;

pub use a2a::{A2aFilter, A2aTask};
pub use claims::{Claim, ClaimState, Claimant, NewClaim, Replay, Unresolved};
pub use jobs::LeasedJob;
pub use outbox::{Delivery, OutboxEvent};
pub use security::{Receipt, StoredKey};
pub use task_list::{TaskFilter, TaskOrder, TaskPosition, TaskTally};
pub use tasks::{NewJob, NewTask, Task, TaskDetail, TaskEnd, TaskKey};

use crate::{Database, DatabaseError, Dialect};

/// A page of a list ends with the record that takes it past this size, as each may be megabytes.
pub const PAGE_BYTES: usize = 8 * 1024 * 1024;

/// The framework's records in a [`Database`]. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Store {
    database: Database,
}

impl Store {
    /// Opens the database at `url`, as [`Database::open`] does.
    pub async fn open(url: &str) -> Result<Self, DatabaseError> {
        Database::open(url).await.map(Self::from)
    }

    /// The database that holds the records.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// Whether replicas may be serving from the same database.
    pub fn is_shared(&self) -> bool {
        self.database.dialect() == Dialect::Postgres
    }

    /// Ends a `SELECT` of rows to change, so that replicas take different rows and never wait.
    fn skip_locked(&self) -> &'static str {
        if self.is_shared() {
            "FOR UPDATE SKIP LOCKED"
        } else {
            ""
        }
    }
}

impl From<Database> for Store {
    fn from(database: Database) -> Self {
        Self { database }
    }
}
