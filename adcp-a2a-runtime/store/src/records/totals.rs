//! Counts and ages by tenant, each for all tenants in one query.

use super::Store;
use super::claims::UNRESOLVED;
use super::tables::{FAILED_WEBHOOKS, from_both};
use crate::{DatabaseError, ToSql, now};

/// How many records of one kind a tenant has. A tenant with none has no total.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Total {
    /// The tenant's id.
    pub tenant: String,
    /// The number of records.
    pub count: u64,
    /// The time of the oldest.
    pub oldest: i64,
    /// The time of the newest.
    pub newest: i64,
}

fn select(table: &str, condition: &str, time: &str) -> String {
    format!(
        "SELECT tenant, COUNT(*), MIN({time}), MAX({time}) FROM {table}
         WHERE {condition} GROUP BY tenant"
    )
}

impl Store {
    /// The unfinished AdCP tasks, by when they were submitted.
    pub async fn open_task_totals(&self) -> Result<Vec<Total>, DatabaseError> {
        let sql = from_both(|tables| select(tables.tasks, "completed_at IS NULL", "created_at"));
        self.totals(&sql, &[]).await
    }

    /// The events in the outbox, by when they were enqueued.
    pub async fn outbox_totals(&self) -> Result<Vec<Total>, DatabaseError> {
        let sql = from_both(|tables| select(tables.outbox, "TRUE", "created_at"));
        self.totals(&sql, &[]).await
    }

    /// The claims that need reconciling, by when they were made.
    pub async fn unresolved_claim_totals(&self) -> Result<Vec<Total>, DatabaseError> {
        let sql = from_both(|tables| select(tables.claims, UNRESOLVED, "recorded_at"));
        self.totals(&sql, &[&now()]).await
    }

    /// The failed webhooks, by when they were given up.
    pub async fn failed_webhook_totals(&self) -> Result<Vec<Total>, DatabaseError> {
        let sql = select(FAILED_WEBHOOKS, "TRUE", "failed_at");
        self.totals(&sql, &[]).await
    }

    /// The signing keys, by when they take over.
    pub async fn signing_key_totals(&self) -> Result<Vec<Total>, DatabaseError> {
        let sql = from_both(|tables| select(tables.signing_keys, "TRUE", "signs_from"));
        self.totals(&sql, &[]).await
    }

    async fn totals(
        &self,
        sql: &str,
        parameters: &[&dyn ToSql],
    ) -> Result<Vec<Total>, DatabaseError> {
        let rows = self.database.query(sql, parameters).await?;
        let totals = rows.iter().map(|row| {
            Ok(Total {
                tenant: row.get(0)?,
                count: row.get(1)?,
                oldest: row.get(2)?,
                newest: row.get(3)?,
            })
        });
        totals.collect()
    }
}
