//! An operator's lists, oldest first. They hold no requests or bodies, so a page is small.

use serde_json::Value;

use super::claims::{UNRESOLVED, hash};
use super::filter::Filter;
use super::outbox::BY_ID;
use super::tables::{FAILED_WEBHOOKS, from_both};
use super::{Store, TaskKey};
use crate::{ClaimId, DatabaseError, Row, SqlValue, ToSql, now};

/// Whose records to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenants {
    /// Every tenant's.
    All,
    /// Those of the handle's tenant.
    Own,
}

/// Part of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Page<T> {
    /// Oldest first.
    pub items: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

/// An unfinished AdCP task.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenTaskEntry {
    /// Its tenant.
    pub tenant: String,
    /// Its name.
    pub key: TaskKey,
    /// The task that was called.
    pub task_type: String,
    /// One of AdCP's task statuses.
    pub status: String,
    /// The job that finishes it, if one does.
    pub job_name: Option<String>,
    /// When it was submitted.
    pub created_at: i64,
}

/// A claim that needs reconciling.
#[derive(Clone, Debug, PartialEq)]
pub struct ClaimEntry {
    /// Its tenant.
    pub tenant: String,
    /// For [`Store::unresolved_claim`].
    pub id: ClaimId,
    /// The caller.
    pub principal: String,
    /// The task that was called.
    pub task_type: String,
    /// When the call began.
    pub claimed_at: i64,
}

/// A webhook or push notification that was given up.
#[derive(Clone, Debug, PartialEq)]
pub struct FailedWebhook {
    /// Its tenant.
    pub tenant: String,
    /// For [`Store::resend_webhook`]. No two tenants have the same.
    pub id: i64,
    /// The caller who asked for it. Empty for an event that was stored in format 1.
    pub principal: String,
    /// The AdCP task or A2A Task that it is about.
    pub task_id: Option<String>,
    /// As enqueued.
    pub receiver: String,
    /// How often it was tried.
    pub attempts: u32,
    /// When it was enqueued.
    pub created_at: i64,
    /// When it was given up.
    pub failed_at: i64,
    /// What the last attempt got.
    pub last_answer: String,
}

/// A list whose rows begin with the columns of `order`, which tell any two apart.
struct List<'a, T> {
    select: String,
    parameter: Option<&'a dyn ToSql>,
    order: &'a [&'a str],
    read: fn(&Row) -> Result<T, DatabaseError>,
}

impl FailedWebhook {
    const COLUMNS: &str =
        "failed_at, id, tenant, principal, task_id, receiver, attempts, created_at, last_answer";

    fn from_row(row: &Row) -> Result<Self, DatabaseError> {
        Ok(Self {
            failed_at: row.get(0)?,
            id: row.get(1)?,
            tenant: row.get(2)?,
            principal: row.get(3)?,
            task_id: row.get(4)?,
            receiver: row.get(5)?,
            attempts: row.get(6)?,
            created_at: row.get(7)?,
            last_answer: row.get(8)?,
        })
    }
}

impl Store {
    /// Up to `limit` unfinished tasks, from the cursor `after` on.
    pub async fn open_task_page(
        &self,
        tenants: Tenants,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<OpenTaskEntry>, DatabaseError> {
        let list = List {
            select: from_both(|tables| {
                format!(
                    "SELECT created_at, tenant, task_id, principal, task_type, status, job_name
                     FROM {} WHERE completed_at IS NULL",
                    tables.tasks
                )
            }),
            parameter: None,
            order: &["created_at", "tenant", "task_id", "principal"],
            read: |row| {
                Ok(OpenTaskEntry {
                    created_at: row.get(0)?,
                    tenant: row.get(1)?,
                    key: TaskKey {
                        task_id: row.get(2)?,
                        principal: row.get(3)?,
                    },
                    task_type: row.get(4)?,
                    status: row.get(5)?,
                    job_name: row.get(6)?,
                })
            },
        };
        self.page(list, tenants, after, limit).await
    }

    /// Up to `limit` claims that need reconciling, from the cursor `after` on.
    pub async fn unresolved_claim_page(
        &self,
        tenants: Tenants,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<ClaimEntry>, DatabaseError> {
        let now = now();
        let list = List {
            select: from_both(|tables| {
                format!(
                    "SELECT recorded_at, tenant, token, id, principal, task_type
                     FROM {} WHERE {UNRESOLVED}",
                    tables.claims
                )
            }),
            parameter: Some(&now),
            order: &["recorded_at", "tenant", "token"],
            read: |row| {
                Ok(ClaimEntry {
                    claimed_at: row.get(0)?,
                    tenant: row.get(1)?,
                    id: ClaimId(hash(row, 3)?),
                    principal: row.get(4)?,
                    task_type: row.get(5)?,
                })
            },
        };
        self.page(list, tenants, after, limit).await
    }

    /// Up to `limit` failed webhooks, from the cursor `after` on.
    pub async fn failed_webhook_page(
        &self,
        tenants: Tenants,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<FailedWebhook>, DatabaseError> {
        let list = List {
            select: format!("SELECT {} FROM {FAILED_WEBHOOKS}", FailedWebhook::COLUMNS),
            parameter: None,
            order: &["failed_at", "id"],
            read: FailedWebhook::from_row,
        };
        self.page(list, tenants, after, limit).await
    }

    /// One of the tenant's failed webhooks.
    pub async fn failed_webhook(&self, id: i64) -> Result<Option<FailedWebhook>, DatabaseError> {
        let columns = FailedWebhook::COLUMNS;
        let sql = format!("SELECT {columns} FROM {FAILED_WEBHOOKS} WHERE {BY_ID}");
        let row = self
            .database
            .query_optional(&sql, &[&id, &self.tenant()])
            .await?;
        row.as_ref().map(FailedWebhook::from_row).transpose()
    }

    async fn page<T>(
        &self,
        list: List<'_, T>,
        tenants: Tenants,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<T>, DatabaseError> {
        let (order, width) = (list.order.join(", "), list.order.len());
        let after = after.map(|cursor| read_cursor(cursor, width)).transpose()?;
        let (tenant, limit) = (self.tenant(), limit.clamp(1, u32::MAX as usize - 1));
        let mut filter = Filter::default();
        filter.parameters.extend(list.parameter);
        filter.require("TRUE".to_owned());
        filter.compare("tenant =", (tenants == Tenants::Own).then_some(&tenant));
        if let Some(after) = &after {
            let values: Vec<_> = after.iter().map(|value| filter.bind(value)).collect();
            filter.require(format!("({order}) > ({})", values.join(", ")));
        }
        let sql = format!(
            "SELECT * FROM ({}) AS list WHERE {} ORDER BY {order} LIMIT {}",
            list.select,
            filter.sql(),
            limit + 1
        );
        let mut rows = self.database.query(&sql, &filter.parameters).await?;
        let next = (rows.len() > limit).then(|| write_cursor(&rows[limit - 1].0[..width]));
        rows.truncate(limit);
        let items = rows.iter().map(list.read).collect::<Result<_, _>>()?;
        Ok(Page { items, next })
    }
}

/// A row's place in its list, as a JSON array.
fn write_cursor(values: &[SqlValue]) -> String {
    let values = values.iter().map(|value| match value {
        SqlValue::Integer(integer) => Value::from(*integer),
        SqlValue::Text(text) => Value::from(text.as_str()),
        _ => Value::Null,
    });
    Value::from_iter(values).to_string()
}

fn read_cursor(cursor: &str, width: usize) -> Result<Vec<SqlValue>, DatabaseError> {
    let values: Vec<Value> = serde_json::from_str(cursor).unwrap_or_default();
    let values = values.into_iter().map(|value| match value {
        Value::String(text) => Some(SqlValue::Text(text)),
        value => value.as_i64().map(SqlValue::Integer),
    });
    let values: Option<Vec<_>> = values.collect();
    let values = values.filter(|values| values.len() == width);
    values.ok_or_else(|| DatabaseError::other("the cursor is not one that this list gave"))
}
