//! Leases on the jobs of tasks.

use std::time::Duration;

use super::tasks::columns;
use super::{Store, Task, TaskKey};
use crate::sql::Signal;
use crate::{DatabaseError, ToSql, after, fencing_token, now};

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
    /// Waits until this process has committed a job since the last wait. For one waiter.
    pub async fn jobs_changed(&self) {
        self.database.signal(Signal::Jobs).notified().await;
    }

    /// When the next job called `name` is due, or its lease runs out.
    pub async fn next_job_due(&self, name: &str) -> Result<Option<i64>, DatabaseError> {
        let sql = "SELECT MIN(run_at) FROM adcp_tasks WHERE job_name = $1 AND run_at IS NOT NULL";
        self.database.query_one(sql, &[&name]).await?.get(0)
    }

    /// Leases the jobs called `name` that have been due longest, and marks their tasks `working`.
    pub async fn lease_jobs(
        &self,
        name: &str,
        limit: usize,
        duration: Duration,
    ) -> Result<Vec<LeasedJob>, DatabaseError> {
        let lease = fencing_token();
        let sql = format!(
            "WITH due AS MATERIALIZED (
                 SELECT task_id, principal FROM adcp_tasks WHERE job_name = $1 AND run_at <= $2
                 ORDER BY run_at LIMIT $3 {})
             UPDATE adcp_tasks
             SET status = 'working', updated_at = $2, lease = $4, run_at = $5,
                 attempts = attempts + 1
             WHERE (task_id, principal) IN (SELECT task_id, principal FROM due)
             RETURNING {}, job, attempts",
            self.skip_locked(),
            columns(false, true)
        );
        let parameters: [&dyn ToSql; _] = [&name, &now(), &limit, &lease, &after(duration)];
        let rows = self.database.change(&sql, &parameters).await?;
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
        let sql = "UPDATE adcp_tasks SET run_at = $4
                   WHERE task_id = $1 AND principal = $2 AND lease = $3";
        let parameters: [&dyn ToSql; _] = [&key.task_id, &key.principal, &lease, &after(duration)];
        Ok(self.database.execute(sql, &parameters).await? == 1)
    }

    /// Gives up a lease, and makes the job due after `delay`.
    pub async fn retry_job(
        &self,
        key: &TaskKey,
        lease: i64,
        delay: Duration,
    ) -> Result<(), DatabaseError> {
        let sql = "UPDATE adcp_tasks SET run_at = $4, lease = NULL
                   WHERE task_id = $1 AND principal = $2 AND lease = $3";
        let parameters: [&dyn ToSql; _] = [&key.task_id, &key.principal, &lease, &after(delay)];
        self.database.execute(sql, &parameters).await?;
        self.database.signal(Signal::Jobs).notify_one();
        Ok(())
    }
}
