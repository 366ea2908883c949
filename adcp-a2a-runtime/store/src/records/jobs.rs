//! Leases on the jobs of tasks.

use std::time::Duration;

use super::tasks::{BYTES, columns};
use super::{Store, Task, TaskKey};
use crate::sql::Signal;
use crate::{DatabaseError, ToSql, after, fencing_token, now};

/// A job that may be leased.
#[derive(Debug)]
pub struct DueJob {
    /// Its task.
    pub key: TaskKey,
    /// The stored size of its data and its task.
    pub bytes: usize,
}

/// A job that is ours for now.
#[derive(Debug)]
pub struct LeasedJob {
    /// The task that it finishes, with its detail.
    pub task: Task,
    /// Its data, as JSON.
    pub data: String,
    /// How often it has been leased, this time included.
    pub attempt: u32,
    /// Holds until somebody else leases the job.
    pub lease: i64,
}

impl Store {
    /// Waits until this process has committed a job of any tenant since the last wait. For one waiter.
    pub async fn jobs_changed(&self) {
        self.database.signal(Signal::Jobs).notified().await;
    }

    /// When the next job called `name` is due, or its lease runs out.
    pub async fn next_job_due(&self, name: &str) -> Result<Option<i64>, DatabaseError> {
        let backlogs = self.job_backlogs(name).await?.into_iter();
        let own = backlogs.filter(|backlog| backlog.owner.tenant() == self.tenant());
        Ok(own.map(|backlog| backlog.due_at).min())
    }

    /// The jobs called `name` of this handle's caller that have been due longest.
    pub async fn due_jobs(&self, name: &str, limit: usize) -> Result<Vec<DueJob>, DatabaseError> {
        let sql = format!(
            "SELECT task_id, {BYTES} FROM {}
             WHERE job_name = $1 AND tenant = $2 AND principal = $3 AND run_at <= $4
             ORDER BY run_at LIMIT $5",
            self.tables().tasks
        );
        let principal = self.owner().caller();
        let parameters: [&dyn ToSql; _] = [&name, &self.tenant(), &principal, &now(), &limit];
        let rows = self.database.query(&sql, &parameters).await?;
        let jobs = rows.iter().map(|row| {
            Ok(DueJob {
                key: TaskKey {
                    task_id: row.get(0)?,
                    principal: principal.to_owned(),
                },
                bytes: row.get(1)?,
            })
        });
        jobs.collect()
    }

    /// Leases a job, and marks its task `working`. `None` if it isn't due any more.
    pub async fn lease_job(
        &self,
        key: &TaskKey,
        duration: Duration,
    ) -> Result<Option<LeasedJob>, DatabaseError> {
        let which = "task_id = $5 AND principal = $6";
        let leased = self.lease(which, [&key.task_id, &key.principal], duration);
        Ok(leased.await?.pop())
    }

    /// Leases the jobs called `name` that have been due longest, and marks their tasks `working`.
    pub async fn lease_jobs(
        &self,
        name: &str,
        limit: usize,
        duration: Duration,
    ) -> Result<Vec<LeasedJob>, DatabaseError> {
        let which = "job_name = $5 ORDER BY run_at LIMIT $6";
        self.lease(which, [&name, &limit], duration).await
    }

    async fn lease(
        &self,
        which: &str,
        [fifth, sixth]: [&dyn ToSql; 2],
        duration: Duration,
    ) -> Result<Vec<LeasedJob>, DatabaseError> {
        let (tasks, lease) = (self.tables().tasks, fencing_token());
        let sql = format!(
            "WITH due AS MATERIALIZED (
                 SELECT task_id, principal FROM {tasks}
                 WHERE tenant = $1 AND run_at <= $2 AND {which} {})
             UPDATE {tasks}
             SET status = 'working', updated_at = $2, lease = $3, run_at = $4,
                 attempts = attempts + 1
             WHERE tenant = $1 AND (task_id, principal) IN (SELECT task_id, principal FROM due)
             RETURNING {}, job, attempts",
            self.skip_locked(),
            columns(false, true)
        );
        let parameters: [&dyn ToSql; _] = [
            &self.tenant(),
            &now(),
            &lease,
            &after(duration),
            fifth,
            sixth,
        ];
        let rows = self.database.change(&sql, &parameters).await?.rows;
        let jobs = rows.iter().map(|row| {
            Ok(LeasedJob {
                task: Task::from_row(row)?,
                data: row.get(Task::WIDTH)?,
                attempt: row.get(Task::WIDTH + 1)?,
                lease,
            })
        });
        jobs.collect()
    }

    /// Makes a lease last for `duration` from now. Returns `false` if it has been lost.
    pub async fn renew_lease(
        &self,
        key: &TaskKey,
        lease: i64,
        duration: Duration,
    ) -> Result<bool, DatabaseError> {
        self.postpone(key, lease, Some(lease), duration).await
    }

    /// Gives up a lease, and makes the job due after `delay`.
    pub async fn retry_job(
        &self,
        key: &TaskKey,
        lease: i64,
        delay: Duration,
    ) -> Result<(), DatabaseError> {
        self.postpone(key, lease, None, delay).await?;
        self.database.signal(Signal::Jobs).notify_one();
        Ok(())
    }

    async fn postpone(
        &self,
        key: &TaskKey,
        lease: i64,
        new_lease: Option<i64>,
        delay: Duration,
    ) -> Result<bool, DatabaseError> {
        let sql = format!(
            "UPDATE {} SET lease = $5, run_at = $6
             WHERE tenant = $1 AND task_id = $2 AND principal = $3 AND lease = $4",
            self.tables().tasks
        );
        let parameters: [&dyn ToSql; _] = [
            &self.tenant(),
            &key.task_id,
            &key.principal,
            &lease,
            &new_lease,
            &after(delay),
        ];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
    }
}
