//! The framework's own records. Times are those of [`now`](crate::now).

mod a2a;
mod backlogs;
mod claims;
mod deliveries;
mod filter;
mod jobs;
mod outbox;
mod pages;
mod security;
mod tables;
mod task_list;
mod tasks;
mod totals;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use a2a::{A2aFilter, A2aTask};
pub use backlogs::Backlog;
pub use claims::{Claim, ClaimState, Claimant, NewClaim, Replay, Unresolved};
pub use deliveries::{Delivery, DueEvent};
pub use jobs::{DueJob, LeasedJob};
pub use outbox::{OutboxEvent, Push};
pub use pages::{ClaimEntry, FailedWebhook, OpenTaskEntry, Page, Tenants};
pub use security::{Receipt, StoredKey};
pub use task_list::{TaskFilter, TaskOrder, TaskPosition, TaskTally};
pub use tasks::{NewJob, NewTask, Task, TaskDetail, TaskEnd, TaskKey};
pub use totals::Total;

use self::tables::Tables;
use crate::{Database, DatabaseError, Dialect, Owner, Transaction};

/// A page of a list ends with the record that takes it past this size, as each may be megabytes.
pub const PAGE_BYTES: usize = 8 * 1024 * 1024;

/// The framework's records in a [`Database`]. Cheap to clone.
///
/// A function acts for the database's tenant, unless it says that it covers all.
#[derive(Clone, Debug)]
pub struct Store {
    database: Database,
    traceparent: Option<Arc<str>>,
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

    /// The id of the tenant whose records these are.
    pub fn tenant(&self) -> &str {
        self.database.tenant()
    }

    /// Whom this handle works for.
    pub fn owner(&self) -> &Owner {
        self.database.owner()
    }

    /// The records of `tenant`.
    pub fn for_tenant(&self, tenant: &str) -> Self {
        self.database.for_tenant(tenant).into()
    }

    /// The same records, through a handle whose statements wait for the turn of `principal`.
    pub fn for_caller(&self, principal: &str) -> Self {
        Self {
            database: self.database.for_caller(principal),
            traceparent: self.traceparent.clone(),
        }
    }

    /// [`Self::for_tenant`] and [`Self::for_caller`] in one.
    pub fn for_owner(&self, owner: &Owner) -> Self {
        self.database.for_owner(owner.clone()).into()
    }

    /// A handle that stores `traceparent` with the tasks and events that it adds.
    pub fn traced(&self, traceparent: Option<&str>) -> Self {
        Self {
            database: self.database.clone(),
            traceparent: traceparent.map(Arc::from),
        }
    }

    /// The handle for the tenant of `transaction`.
    pub fn of(transaction: &Transaction) -> Self {
        transaction.database().clone().into()
    }

    /// Whether the handler that has `transaction` has begun an outside effect.
    pub fn has_outside_effect(transaction: &crate::Transaction) -> bool {
        transaction.has_outside_effect.load(Ordering::Acquire)
    }

    fn tables(&self) -> &'static Tables {
        match self.tenant() {
            "" => &tables::DEFAULT,
            _ => &tables::NAMED,
        }
    }

    /// Whether replicas may be serving from the same database.
    pub fn is_shared(&self) -> bool {
        self.database.dialect() == Dialect::Postgres
    }

    /// Commits a transaction that a handler has borrowed. A handler can't name `Store`, so it
    /// can't commit before its answer is stored.
    pub async fn commit(transaction: &Transaction) -> Result<(), DatabaseError> {
        transaction.commit_shared().await
    }

    /// Rolls back a transaction that a handler has borrowed.
    pub async fn roll_back(transaction: &Transaction) {
        transaction.roll_back_shared().await;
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
        Self {
            database,
            traceparent: None,
        }
    }
}
