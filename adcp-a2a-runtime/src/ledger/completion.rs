//! Finishing a Submitted task from outside a handler, in any process that can open the database.

use std::fmt;
use std::marker::PhantomData;

use adcp_a2a_store::{Database, Store, Task, Transaction};
use adcp_types::{AdcpError, CanSubmit, Progress, TaskStatus};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::completion_error::CompletionError;
use super::finish::{Ending, Unfinished};
use super::poll;
use crate::contract::Served;
use crate::model::{Body, log_cause};

/// A [`Submitted`](crate::Submitted) task of the type `T` that is not finished yet.
///
/// It needs only the database, so an admin tool can finish the task days later. The agent's next
/// poll reports the outcome, and the agent sends the caller's webhook.
pub struct OpenTask<T> {
    open: Open,
    task: PhantomData<fn() -> T>,
}

/// An [`OpenTask`] without its type, so that it is compiled here.
pub(super) struct Open {
    store: Store,
    pub(super) task: Unfinished,
    pub(super) transaction: Transaction,
}

type Pending<'a, T> = BoxFuture<'a, Result<T, CompletionError>>;

impl<T: CanSubmit> OpenTask<T> {
    /// The task with this id, whoever its caller is.
    pub async fn find(database: &Database, task_id: &str) -> Result<Self, CompletionError> {
        Open::find(database, task_id, Some(T::INFO.name))
            .await
            .map(Self::new)
    }

    /// All that wait to be finished from outside, oldest first.
    pub async fn list(database: &Database) -> Result<Vec<Self>, CompletionError> {
        let all = Open::list(database, T::INFO.name).await?;
        Ok(all.into_iter().map(Self::new).collect())
    }

    fn new(open: Open) -> Self {
        Self {
            open,
            task: PhantomData,
        }
    }

    /// The id that the caller polls.
    pub fn task_id(&self) -> &str {
        &self.open.task.key.task_id
    }

    /// The principal of the caller who submitted it.
    pub fn principal(&self) -> &str {
        &self.open.task.key.principal
    }

    /// The id of its account, as [`Server::accounts`](crate::Server::accounts) resolved it.
    pub fn account_id(&self) -> Option<&str> {
        self.open
            .task
            .call
            .account
            .get()
            .map(|account| account.id())
    }

    /// The request that was submitted.
    pub fn request(&self) -> Result<T::Request, CompletionError> {
        self.open
            .task
            .call
            .typed_input()
            .map_err(|issue| CompletionError::Unreadable(issue.to_string()))
    }

    /// For your own tables. It is committed with the task's end, whichever that is, or not at all.
    pub fn transaction(&self) -> &Transaction {
        &self.open.transaction
    }

    /// Marks the task as `working`, with this progress. It is committed at once, so call it before
    /// you write in [`transaction`](Self::transaction).
    pub async fn progress(&self, progress: impl Progress<Task = T>) -> Result<(), CompletionError> {
        self.open.progress(progress.to_json()).await
    }

    /// Like [`progress`](Self::progress), in words, which any task may report.
    pub async fn progress_text(&self, text: &str) -> Result<(), CompletionError> {
        self.open.progress(json!({"current_step": text})).await
    }

    /// Finishes the task with its response, which is first checked against the task's schema.
    pub async fn complete(self, response: T::Response) -> Result<(), CompletionError> {
        let ending = self.open.task.answered(Body::Typed(Box::new(response)));
        self.open
            .finish(ending.map_err(|error| CompletionError::invalid(&error))?)
            .await
    }

    /// Finishes the task as `failed`: the work was tried, and didn't succeed.
    pub async fn fail(self, error: AdcpError) -> Result<(), CompletionError> {
        self.open.refuse(TaskStatus::Failed, &error).await
    }

    /// Finishes the task as `rejected`: the seller declines it.
    pub async fn reject(self, error: AdcpError) -> Result<(), CompletionError> {
        self.open.refuse(TaskStatus::Rejected, &error).await
    }

    /// Finishes the task as `canceled`. A job that is running for it can no longer commit.
    pub async fn cancel(self) -> Result<(), CompletionError> {
        self.open.finish(Ending::canceled()).await
    }
}

impl<T> fmt::Debug for OpenTask<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OpenTask")
            .field(&self.open.task.key)
            .finish()
    }
}

impl Open {
    fn new(store: Store, task: Task) -> Result<Self, CompletionError> {
        let transaction = store.database().transaction();
        Ok(Self {
            store,
            task: Unfinished::restore(task, Served::default())?,
            transaction,
        })
    }

    /// Without a `task_type`, any will do.
    pub(super) fn find<'a>(
        database: &Database,
        task_id: &'a str,
        task_type: Option<&'a str>,
    ) -> Pending<'a, Self> {
        let store = Store::from(database.clone());
        Box::pin(async move {
            match store.task_by_id(task_id).await? {
                None => Err(CompletionError::NotFound),
                Some(task) if task_type.is_some_and(|wanted| wanted != task.task_type) => {
                    Err(CompletionError::OtherTask(task.task_type))
                }
                Some(task) if task.completed_at.is_some() => Err(CompletionError::AlreadyFinished),
                Some(task) => Self::new(store, task),
            }
        })
    }

    fn list(database: &Database, task_type: &'static str) -> Pending<'static, Vec<Self>> {
        let store = Store::from(database.clone());
        Box::pin(async move {
            let tasks = store.tasks_without_job(task_type).await?;
            tasks
                .into_iter()
                .map(|task| Self::new(store.clone(), task))
                .collect()
        })
    }

    fn progress(&self, progress: Value) -> Pending<'_, ()> {
        Box::pin(async move {
            let progress = poll::checked_progress(progress).map_err(CompletionError::Invalid)?;
            let is_open = self
                .store
                .report_progress(&self.task.key, None, &progress)
                .await?;
            is_open
                .then_some(())
                .ok_or(CompletionError::AlreadyFinished)
        })
    }

    pub(super) fn refuse(&self, status: TaskStatus, error: &AdcpError) -> Pending<'_, ()> {
        if status == TaskStatus::Failed {
            log_cause(error);
        }
        self.finish(self.task.refused(status, error))
    }

    pub(super) fn finish(&self, ending: Ending) -> Pending<'_, ()> {
        Box::pin(async move {
            let status = self
                .task
                .finish(&self.store, &self.transaction, None, ending)
                .await?;
            status.map(drop).ok_or(CompletionError::AlreadyFinished)
        })
    }
}
