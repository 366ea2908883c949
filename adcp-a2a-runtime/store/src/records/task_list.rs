//! Listing a caller's AdCP tasks.

use super::filter::Filter;
use super::tasks::columns;
use super::{Store, Task};
use crate::{DatabaseError, SqlValue};

/// Which tasks to list. A list that is `None` allows any value; bounds on times are exclusive.
#[derive(Debug, Default)]
pub struct TaskFilter {
    /// Their owner.
    pub principal: String,
    /// Their account.
    pub account: Option<String>,
    /// Their ids.
    pub task_ids: Option<Vec<String>>,
    /// Their statuses.
    pub statuses: Option<Vec<String>>,
    /// Their types.
    pub task_types: Option<Vec<String>>,
    /// Their protocols.
    pub protocols: Option<Vec<String>>,
    /// The lower bound of `created_at`.
    pub created_after: Option<i64>,
    /// The upper bound of `created_at`.
    pub created_before: Option<i64>,
    /// The lower bound of `updated_at`.
    pub updated_after: Option<i64>,
    /// The upper bound of `updated_at`.
    pub updated_before: Option<i64>,
    /// Part of their searchable text.
    pub text: Option<String>,
    /// Whether they have a webhook.
    pub has_webhook: Option<bool>,
}

/// What tasks are sorted by, before their id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskOrder {
    /// `created_at`
    CreatedAt,
    /// `updated_at`
    UpdatedAt,
    /// `status`
    Status,
    /// `task_type`
    TaskType,
    /// `protocol`
    Protocol,
}

/// A task's place in a [`TaskOrder`].
#[derive(Clone, Debug)]
pub struct TaskPosition {
    /// Its value in the sorted column.
    pub value: SqlValue,
    /// Its id.
    pub task_id: String,
}

/// How many tasks have one protocol and one status.
#[derive(Debug)]
pub struct TaskTally {
    /// The protocol.
    pub protocol: String,
    /// The status.
    pub status: String,
    /// The number of tasks.
    pub count: u64,
}

impl TaskOrder {
    /// Every order.
    pub const ALL: [Self; 5] = [
        Self::CreatedAt,
        Self::UpdatedAt,
        Self::Status,
        Self::TaskType,
        Self::Protocol,
    ];

    /// The column, which AdCP's `sort.field` calls by the same name.
    pub fn name(self) -> &'static str {
        match self {
            Self::CreatedAt => "created_at",
            Self::UpdatedAt => "updated_at",
            Self::Status => "status",
            Self::TaskType => "task_type",
            Self::Protocol => "protocol",
        }
    }

    /// Where `task` stands in this order.
    pub fn position(self, task: &Task) -> TaskPosition {
        let value = match self {
            Self::CreatedAt => SqlValue::Integer(task.created_at),
            Self::UpdatedAt => SqlValue::Integer(task.updated_at),
            Self::Status => SqlValue::Text(task.status.clone()),
            Self::TaskType => SqlValue::Text(task.task_type.clone()),
            Self::Protocol => SqlValue::Text(task.protocol.clone()),
        };
        let task_id = task.key.task_id.clone();
        TaskPosition { value, task_id }
    }
}

impl TaskFilter {
    fn to_filter<'a>(&'a self, tenant: &'a &str) -> Filter<'a> {
        let mut filter = Filter::default();
        filter.compare("tenant =", Some(tenant));
        filter.compare("principal =", Some(&self.principal));
        filter.compare("account =", self.account.as_ref());
        filter.among("task_id", self.task_ids.as_deref());
        filter.among("status", self.statuses.as_deref());
        filter.among("task_type", self.task_types.as_deref());
        filter.among("protocol", self.protocols.as_deref());
        filter.compare("created_at >", self.created_after.as_ref());
        filter.compare("created_at <", self.created_before.as_ref());
        filter.compare("updated_at >", self.updated_after.as_ref());
        filter.compare("updated_at <", self.updated_before.as_ref());
        filter.compare("(webhook IS NOT NULL) =", self.has_webhook.as_ref());
        if let Some(text) = self.text.as_ref().filter(|text| !text.is_empty()) {
            // Unlike `LIKE`, this means the same on both databases and has no wildcards.
            let text = filter.bind(text);
            filter.require(format!("replace(search, {text}, '') <> search"));
        }
        filter
    }
}

impl Store {
    /// Counts the tasks that match.
    pub async fn tally_tasks(&self, wanted: &TaskFilter) -> Result<Vec<TaskTally>, DatabaseError> {
        let tenant = self.tenant();
        let filter = wanted.to_filter(&tenant);
        let sql = format!(
            "SELECT protocol, status, COUNT(*) FROM {} WHERE {} GROUP BY protocol, status",
            self.tables().tasks,
            filter.sql()
        );
        let rows = self.database.query(&sql, &filter.parameters).await?;
        let tallies = rows.iter().map(|row| {
            Ok(TaskTally {
                protocol: row.get(0)?,
                status: row.get(1)?,
                count: row.get(2)?,
            })
        });
        tallies.collect()
    }

    /// Up to `limit` of the tasks that match, from behind `after`, without result or detail.
    pub async fn list_tasks(
        &self,
        wanted: &TaskFilter,
        (order, descending): (TaskOrder, bool),
        after: Option<&TaskPosition>,
        limit: usize,
    ) -> Result<Vec<Task>, DatabaseError> {
        let column = order.name();
        let (direction, beyond) = if descending {
            ("DESC", '<')
        } else {
            ("ASC", '>')
        };
        let tenant = self.tenant();
        let mut filter = wanted.to_filter(&tenant);
        if let Some(after) = after {
            let (value, id) = (filter.bind(&after.value), filter.bind(&after.task_id));
            filter.require(format!("({column}, task_id) {beyond} ({value}, {id})"));
        }
        let limit = filter.bind(&limit);
        let sql = format!(
            "SELECT {} FROM {} WHERE {}
             ORDER BY {column} {direction}, task_id {direction} LIMIT {limit}",
            columns(false, false),
            self.tables().tasks,
            filter.sql()
        );
        let rows = self.database.query(&sql, &filter.parameters).await?;
        rows.iter().map(Task::from_row).collect()
    }
}
