//! The database, as a handler sees it.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};

use adcp_types::AdcpError;

use super::job::Attempt;
use super::{Database, Transaction};
use crate::Context;
use crate::call::Call;

/// What one call holds of the database. It costs nothing until it is used.
#[derive(Default)]
pub(crate) struct CallState {
    transaction: OnceLock<Transaction>,
    is_open: AtomicBool,
    is_in_doubt: AtomicBool,
    test_database: OnceLock<Database>,
    pub(super) job: Option<Attempt>,
    /// A polled task's result, to be written into the response as it was stored.
    pub(super) polled_result: OnceLock<String>,
}

/// While this lives, the call may begin its transaction.
pub(super) struct Open<'a>(&'a AtomicBool);

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

impl CallState {
    pub(super) fn of_job(attempt: Attempt) -> Self {
        Self {
            job: Some(attempt),
            ..Self::default()
        }
    }

    pub(super) fn open(&self) -> Open<'_> {
        self.is_open.store(true, Ordering::Release);
        Open(&self.is_open)
    }

    /// The transaction, if the handler has asked for it.
    pub(super) fn transaction(&self) -> Option<&Transaction> {
        self.transaction.get()
    }

    pub(super) fn transaction_in(&self, database: &Database) -> &Transaction {
        self.transaction.get_or_init(|| database.transaction())
    }

    pub(super) async fn roll_back(&self) {
        if let Some(transaction) = self.transaction() {
            transaction.roll_back_shared().await;
        }
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.load(Ordering::Acquire)
    }

    /// The job that this call runs, which takes its reports of progress.
    pub(crate) fn job(&self) -> Option<&Attempt> {
        self.job.as_ref()
    }
}

impl Call {
    fn database(&self) -> &Database {
        static MISSING: LazyLock<Database> = LazyLock::new(Database::missing);
        let store = self.core.as_ref().and_then(|core| core.durable.store());
        let database = store.map(|store| store.database());
        database
            .or(self.durable.test_database.get())
            .unwrap_or_else(|| &MISSING)
    }

    fn transaction(&self) -> &Transaction {
        // Nothing would commit what a hook, or a task that the handler left behind, wrote.
        static ENDED: LazyLock<Transaction> = LazyLock::new(Transaction::ended);
        if self.core.is_some() && !self.durable.is_open.load(Ordering::Acquire) {
            return &ENDED;
        }
        self.durable.transaction_in(self.database())
    }
}

impl<A> Context<A> {
    /// The transaction that will store this call's answer, for your own tables.
    ///
    /// It is committed when the handler or job succeeds, together with the replay record or the
    /// task's result. An error, a request for input, a panic or a crash leaves none of it.
    pub fn transaction(&self) -> &Transaction {
        self.call.transaction()
    }

    /// The agent's database, outside [`transaction`](Self::transaction).
    ///
    /// A write here is committed at once, and stays if the call fails. On SQLite it waits for any
    /// transaction that has written, the call's own included.
    pub fn database(&self) -> &Database {
        self.call.database()
    }

    /// Gives a context from [`for_test`](Self::for_test) a database, such as `sqlite::memory:`.
    /// Nothing commits its transaction: read what the handler wrote through that.
    #[must_use]
    pub fn with_database(self, database: Database) -> Self {
        self.call.durable.test_database.get_or_init(|| database);
        self
    }

    /// The error to return when you can't tell whether an effect elsewhere took place, as when
    /// the ad server didn't answer.
    ///
    /// Other errors free the idempotency key, so that a retry runs again. After this one, retries
    /// get `IDEMPOTENCY_IN_FLIGHT` until you settle the [`UnresolvedClaim`](crate::UnresolvedClaim).
    /// `cause` goes to the log alone.
    #[must_use]
    pub fn outcome_unknown(&self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> AdcpError {
        self.call.durable.is_in_doubt.store(true, Ordering::Release);
        AdcpError::internal(cause)
    }

    /// In a [`Job`](crate::Job), the `task_id` of its task. It is the same on every attempt, which
    /// makes it the idempotency key for whatever the job does elsewhere.
    pub fn task_id(&self) -> Option<&str> {
        self.call.durable.job().map(|job| job.task_id.as_str())
    }

    /// In a [`Job`](crate::Job), which attempt this is, counted from 1.
    pub fn attempt(&self) -> Option<u32> {
        self.call.durable.job().map(|job| job.number)
    }
}
