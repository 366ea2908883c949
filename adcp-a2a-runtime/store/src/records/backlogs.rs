//! Who has jobs or events waiting, among all tenants.
//!
//! The cost grows with the number of such callers, and not with the length of their queues.

use super::Store;
use super::tables::{from_both, with_tenants};
use crate::{DatabaseError, Owner, ToSql};

/// One caller's queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backlog {
    /// Whose it is.
    pub owner: Owner,
    /// When its first entry is due, or that entry's lease runs out.
    pub due_at: i64,
}

/// Each tenant and principal in the rows that meet `condition`, with the least of their `due`.
fn select(table: &str, condition: &str, due: &str) -> String {
    let rows = format!("{table} WHERE {condition}");
    format!(
        "{}, callers (tenant, principal) AS (
             SELECT tenant, (SELECT MIN(principal) FROM {rows} AND tenant = tenants.tenant)
             FROM tenants WHERE tenant IS NOT NULL
             UNION ALL
             SELECT tenant, (SELECT MIN(principal) FROM {rows}
                             AND tenant = callers.tenant AND principal > callers.principal)
             FROM callers WHERE principal IS NOT NULL)
         SELECT tenant, principal, (SELECT MIN({due}) FROM {rows}
                                    AND tenant = callers.tenant AND principal = callers.principal)
         FROM callers WHERE principal IS NOT NULL",
        with_tenants(table, condition)
    )
}

impl Store {
    /// The callers of any tenant who have unfinished jobs called `name`.
    pub async fn job_backlogs(&self, name: &str) -> Result<Vec<Backlog>, DatabaseError> {
        let waiting = "job_name = $1 AND run_at IS NOT NULL";
        let sql = from_both(|tables| select(tables.tasks, waiting, "run_at"));
        self.backlogs(&sql, &[&name]).await
    }

    /// The callers of any tenant who have events in the outbox.
    pub async fn outbox_backlogs(&self) -> Result<Vec<Backlog>, DatabaseError> {
        let sql = from_both(|tables| select(tables.outbox, "TRUE", "due_at"));
        self.backlogs(&sql, &[]).await
    }

    async fn backlogs(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Backlog>, DatabaseError> {
        let rows = self.database.query(sql, parameters).await?;
        let backlogs = rows.iter().map(|row| {
            Ok(Backlog {
                owner: Owner::new(row.get::<String>(0)?, row.get::<String>(1)?),
                due_at: row.get(2)?,
            })
        });
        backlogs.collect()
    }
}
