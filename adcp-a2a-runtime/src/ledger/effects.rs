//! What a handler or a job does to the database, and what it says of its effects elsewhere.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};

use adcp_a2a_store::{Database, Store, Transaction};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::poll;

/// The transaction costs nothing until it is used.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) store: OnceLock<Store>,
    transaction: OnceLock<Transaction>,
    is_open: AtomicBool,
    is_in_doubt: AtomicBool,
    /// Holds a token while the handler runs on a thread of its own, which may outlive the call.
    pub(crate) thread: TaskTracker,
    /// Set when a job runs, and not a handler.
    pub(crate) attempt: Option<Attempt>,
}

/// While this lives, the call may begin its transaction.
pub(super) struct Opened<'a>(&'a AtomicBool);

impl Drop for Opened<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

impl Effects {
    pub(crate) fn new(store: Option<Store>, attempt: Option<Attempt>) -> Self {
        Self {
            store: store.map(Into::into).unwrap_or_default(),
            attempt,
            ..Self::default()
        }
    }

    /// In a unit test, the transaction is always open.
    pub(crate) fn for_test() -> Self {
        Self {
            is_open: true.into(),
            ..Self::default()
        }
    }

    pub(super) fn open(&self) -> Opened<'_> {
        self.is_open.store(true, Ordering::Release);
        Opened(&self.is_open)
    }

    pub(crate) fn database(&self) -> &Database {
        static MISSING: LazyLock<Database> = LazyLock::new(Database::missing);
        self.store.get().map_or_else(|| &*MISSING, Store::database)
    }

    /// The transaction as the user's code gets it.
    pub(crate) fn lend_transaction(&self) -> &Transaction {
        // Nothing would commit what a hook, or a task that the handler left behind, wrote.
        static ENDED: LazyLock<Transaction> = LazyLock::new(Transaction::ended);
        if !self.is_open.load(Ordering::Acquire) {
            return &ENDED;
        }
        self.transaction()
    }

    pub(super) fn transaction(&self) -> &Transaction {
        self.transaction
            .get_or_init(|| self.database().transaction())
    }

    pub(super) fn has_transaction(&self) -> bool {
        self.transaction.get().is_some()
    }

    pub(super) async fn roll_back(&self) {
        if let Some(transaction) = self.transaction.get() {
            Store::roll_back(transaction).await;
        }
    }

    /// Notes that something may have happened outside the transaction.
    pub(crate) fn doubt(&self) {
        self.is_in_doubt.store(true, Ordering::Release);
    }

    pub(super) fn has_outside_effect(&self) -> bool {
        self.transaction
            .get()
            .is_some_and(Store::has_outside_effect)
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.load(Ordering::Acquire)
    }
}

/// One run of a job, as its context sees it.
pub(crate) struct Attempt {
    pub(crate) task_id: String,
    pub(crate) number: u32,
    pub(super) progress: watch::Sender<String>,
}

impl Attempt {
    /// Hands progress to the worker, which stores the latest without holding up the job.
    pub(crate) fn report(&self, progress: Value) {
        match poll::checked_progress(progress) {
            Ok(progress) => drop(self.progress.send_replace(progress)),
            Err(issues) => tracing::error!(%issues, "dropped a job's invalid progress"),
        }
    }
}
