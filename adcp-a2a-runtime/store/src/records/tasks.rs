//! AdCP tasks: the work behind a Submitted answer.

use std::time::Duration;

use super::Store;
use crate::sql::Signal;
use crate::{DatabaseError, Row, ToSql, Transaction, after, milliseconds, now};

/// Names a task. Ids that the runtime makes are unique by themselves; a sandbox lets callers choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskKey {
    /// AdCP's `task_id`.
    pub task_id: String,
    /// The caller who owns it.
    pub principal: String,
}

/// A task about to be stored.
#[derive(Debug)]
pub struct NewTask<'a> {
    /// Its name.
    pub key: &'a TaskKey,
    /// The account that it belongs to.
    pub account: Option<&'a str>,
    /// The task that was called.
    pub task_type: &'a str,
    /// That task's protocol.
    pub protocol: &'a str,
    /// The AdCP release negotiated.
    pub release: &'a str,
    /// How long to keep it once it is finished.
    pub retention: Duration,
    /// The text that `context_contains` searches.
    pub search: &'a str,
    /// All that is only read back.
    pub detail: &'a TaskDetail,
    /// The job that finishes it, if one does.
    pub job: Option<NewJob<'a>>,
}

/// The job of a [`NewTask`].
#[derive(Debug)]
pub struct NewJob<'a> {
    /// Selects the code that runs it.
    pub name: &'a str,
    /// Its data, as JSON.
    pub data: &'a str,
    /// How long until it is due.
    pub delay: Duration,
}

/// What a poll reports of a task.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// Its name.
    pub key: TaskKey,
    /// The account that it belongs to.
    pub account: Option<String>,
    /// The task that was called.
    pub task_type: String,
    /// That task's protocol.
    pub protocol: String,
    /// The AdCP release negotiated.
    pub release: String,
    /// One of AdCP's task statuses.
    pub status: String,
    /// When it was submitted.
    pub created_at: i64,
    /// When it last changed.
    pub updated_at: i64,
    /// When it was finished.
    pub completed_at: Option<i64>,
    /// Whether the caller registered a webhook.
    pub has_webhook: bool,
    /// The last progress, as JSON.
    pub progress: Option<String>,
    /// Why it failed, as JSON.
    pub error: Option<String>,
    /// The final response, as JSON, if that was asked for.
    pub result: Option<String>,
    /// The trace of the call that submitted it. It is read with the detail.
    pub traceparent: Option<String>,
    /// If that was asked for.
    pub detail: Option<TaskDetail>,
}

/// The parts of a task that never change. All are JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskDetail {
    /// The caller's webhook registration.
    pub webhook: Option<String>,
    /// What a job needs to know of the caller.
    pub caller: String,
    /// The request's `context`, as it was received.
    pub context: Option<String>,
    /// The Submitted answer.
    pub submitted: String,
    /// The request.
    pub request: String,
}

/// How a task ended.
#[derive(Debug)]
pub struct TaskEnd<'a> {
    /// A terminal status.
    pub status: &'a str,
    /// The final response, as JSON.
    pub result: Option<&'a str>,
    /// The error, as JSON.
    pub error: Option<&'a str>,
    /// More text for `context_contains`.
    pub search: &'a str,
}

/// The size of a task's long columns. Both databases know it without reading them.
pub(super) const BYTES: &str = "COALESCE(octet_length(job), 0) + COALESCE(octet_length(webhook), 0)
    + COALESCE(octet_length(context), 0) + COALESCE(octet_length(result), 0)
    + octet_length(submitted) + octet_length(request)";

/// The columns that [`Task::from_row`] reads.
pub(super) fn columns(result: bool, detail: bool) -> String {
    format!(
        "task_id, principal, account, task_type, protocol, adcp_release, status, created_at,
         updated_at, completed_at, webhook IS NOT NULL, progress, error, {}{}",
        if result { "result" } else { "NULL" },
        if detail {
            ", webhook, caller, context, submitted, request, traceparent"
        } else {
            ""
        }
    )
}

impl Task {
    /// How many columns [`columns`] gives with the detail.
    pub(super) const WIDTH: usize = 20;

    pub(super) fn from_row(row: &Row) -> Result<Self, DatabaseError> {
        let has_detail = row.0.len() >= Self::WIDTH;
        let detail = || -> Result<_, DatabaseError> {
            Ok(TaskDetail {
                webhook: row.get(14)?,
                caller: row.get(15)?,
                context: row.get(16)?,
                submitted: row.get(17)?,
                request: row.get(18)?,
            })
        };
        Ok(Self {
            key: TaskKey {
                task_id: row.get(0)?,
                principal: row.get(1)?,
            },
            account: row.get(2)?,
            task_type: row.get(3)?,
            protocol: row.get(4)?,
            release: row.get(5)?,
            status: row.get(6)?,
            created_at: row.get(7)?,
            updated_at: row.get(8)?,
            completed_at: row.get(9)?,
            has_webhook: row.get(10)?,
            progress: row.get(11)?,
            error: row.get(12)?,
            result: row.get(13)?,
            traceparent: if has_detail { row.get(19)? } else { None },
            detail: has_detail.then(detail).transpose()?,
        })
    }
}

const KEYED: &str = "task_id = $1 AND principal = $2 AND tenant = $3";

impl Store {
    /// Stores a task, with the status `submitted`, when `transaction` commits.
    pub async fn insert_task(
        &self,
        transaction: &Transaction,
        task: &NewTask<'_>,
    ) -> Result<(), DatabaseError> {
        let sql = format!(
            "INSERT INTO {} (task_id, principal, account, task_type, protocol, adcp_release,
                 status, created_at, updated_at, retention, job_name, job, run_at, attempts, search,
                 webhook, caller, context, submitted, request, traceparent, tenant)
             VALUES ($1, $2, $3, $4, $5, $6, 'submitted', $7, $7, $8, $9, $10, $11, 0, $12,
                 $13, $14, $15, $16, $17, $18, $19)",
            self.tables().tasks
        );
        let job = task.job.as_ref();
        let parameters: [&dyn ToSql; _] = [
            &task.key.task_id,
            &task.key.principal,
            &task.account,
            &task.task_type,
            &task.protocol,
            &task.release,
            &now(),
            // Halved, so that adding a time to it can't overflow.
            &milliseconds(task.retention).min(i64::MAX / 2),
            &job.map(|job| job.name),
            &job.map(|job| job.data),
            &job.map(|job| after(job.delay)),
            &task.search,
            &task.detail.webhook,
            &task.detail.caller,
            &task.detail.context,
            &task.detail.submitted,
            &task.detail.request,
            &self.traceparent.as_deref(),
            &self.tenant(),
        ];
        if job.is_some() {
            transaction.signal_on_commit(Signal::Jobs);
        }
        transaction.change(&sql, &parameters).await.map(drop)
    }

    /// Removes a task when `transaction` commits, so that its id can be used again.
    pub async fn delete_task(
        &self,
        transaction: &Transaction,
        key: &TaskKey,
    ) -> Result<(), DatabaseError> {
        let sql = format!("DELETE FROM {} WHERE {KEYED}", self.tables().tasks);
        let parameters: [&dyn ToSql; _] = [&key.task_id, &key.principal, &self.tenant()];
        transaction.change(&sql, &parameters).await.map(drop)
    }

    /// One of a caller's tasks, with its `result` and its `detail` if those are wanted.
    pub async fn task(
        &self,
        key: &TaskKey,
        result: bool,
        detail: bool,
    ) -> Result<Option<Task>, DatabaseError> {
        let (columns, tasks) = (columns(result, detail), self.tables().tasks);
        let sql = format!("SELECT {columns} FROM {tasks} WHERE {KEYED}");
        let parameters: [&dyn ToSql; _] = [&key.task_id, &key.principal, &self.tenant()];
        let row = self.database.query_optional(&sql, &parameters).await?;
        row.as_ref().map(Task::from_row).transpose()
    }

    /// The stored size of a task's job, result and detail, which this doesn't read.
    pub async fn task_bytes(&self, key: &TaskKey) -> Result<Option<usize>, DatabaseError> {
        let sql = format!("SELECT {BYTES} FROM {} WHERE {KEYED}", self.tables().tasks);
        let parameters: [&dyn ToSql; _] = [&key.task_id, &key.principal, &self.tenant()];
        let row = self.database.look_up(&sql, &parameters).await?;
        row.map(|row| row.get(0)).transpose()
    }

    /// The task of an id, whoever owns it, with its detail.
    pub async fn task_by_id(&self, task_id: &str) -> Result<Option<Task>, DatabaseError> {
        let (columns, tasks) = (columns(false, true), self.tables().tasks);
        let sql = format!("SELECT {columns} FROM {tasks} WHERE task_id = $1 AND tenant = $2");
        let parameters: [&dyn ToSql; _] = [&task_id, &self.tenant()];
        let row = self.database.query_optional(&sql, &parameters).await?;
        row.as_ref().map(Task::from_row).transpose()
    }

    /// The unfinished tasks of one type that no job will finish, oldest first, with their detail.
    pub async fn tasks_without_job(&self, task_type: &str) -> Result<Vec<Task>, DatabaseError> {
        let sql = format!(
            "SELECT {} FROM {}
             WHERE task_type = $1 AND tenant = $2 AND completed_at IS NULL AND job_name IS NULL
             ORDER BY created_at",
            columns(false, true),
            self.tables().tasks
        );
        let parameters: [&dyn ToSql; _] = [&task_type, &self.tenant()];
        let rows = self.database.query(&sql, &parameters).await?;
        rows.iter().map(Task::from_row).collect()
    }

    /// Marks an unfinished task as `working`, with this progress.
    ///
    /// Returns `false` if it is finished, or if a `lease` is given and has been lost.
    pub async fn report_progress(
        &self,
        key: &TaskKey,
        lease: Option<i64>,
        progress: &str,
    ) -> Result<bool, DatabaseError> {
        let sql = format!(
            "UPDATE {} SET status = 'working', progress = $5, updated_at = $6
             WHERE {KEYED} AND completed_at IS NULL AND (lease = $4 OR $4 IS NULL)",
            self.tables().tasks
        );
        let parameters: [&dyn ToSql; _] = [
            &key.task_id,
            &key.principal,
            &self.tenant(),
            &lease,
            &progress,
            &now(),
        ];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
    }

    /// Finishes a task when `transaction` commits.
    ///
    /// Returns `false` if it is finished already, or if a `lease` is given and has been lost. Then
    /// the transaction must not be committed.
    pub async fn finish_task(
        &self,
        transaction: &Transaction,
        key: &TaskKey,
        lease: Option<i64>,
        end: &TaskEnd<'_>,
    ) -> Result<bool, DatabaseError> {
        let sql = format!(
            "UPDATE {}
             SET status = $5, result = $6, error = $7, search = search || $8, updated_at = $9,
                 completed_at = $9, purge_at = $9 + retention, progress = NULL, job = NULL,
                 run_at = NULL, lease = NULL
             WHERE {KEYED} AND completed_at IS NULL AND (lease = $4 OR $4 IS NULL)",
            self.tables().tasks
        );
        let parameters: [&dyn ToSql; _] = [
            &key.task_id,
            &key.principal,
            &self.tenant(),
            &lease,
            &end.status,
            &end.result,
            &end.error,
            &end.search,
            &now(),
        ];
        Ok(transaction.change(&sql, &parameters).await? == 1)
    }
}
