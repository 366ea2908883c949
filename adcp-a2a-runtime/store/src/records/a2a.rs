//! A2A Tasks, as every replica sees them.

use super::filter::Filter;
use super::outbox::Origin;
use super::{OutboxEvent, PAGE_BYTES, Push, Store};
use crate::{DatabaseError, Row, ToSql, now};

/// One version of an A2A Task.
#[derive(Clone, Debug, PartialEq)]
pub struct A2aTask {
    /// The Task's id.
    pub id: String,
    /// The caller, who alone may see it.
    pub principal: String,
    /// Its `contextId`.
    pub context_id: String,
    /// Its state, by A2A's numbers.
    pub state: i32,
    /// The time of its status.
    pub updated_at: i64,
    /// When it ceases to exist.
    pub expires_at: i64,
    /// Counts from 1, with each save.
    pub version: i64,
    /// All else, in the runtime's encoding.
    pub body: Vec<u8>,
}

/// Which of a caller's A2A Tasks to list.
#[derive(Clone, Debug, Default)]
pub struct A2aFilter {
    /// Only those of this context.
    pub context_id: Option<String>,
    /// Only those in this state.
    pub state: Option<i32>,
    /// Only those updated at this time or later.
    pub updated_since: Option<i64>,
    /// The time and id of the last Task on the previous page.
    pub before: Option<(i64, String)>,
    /// The size of the page.
    pub limit: usize,
}

const COLUMNS: &str = "id, principal, context_id, state, updated_at, expires_at, version, body";

impl A2aTask {
    fn from_row(row: &Row) -> Result<Self, DatabaseError> {
        Ok(Self {
            id: row.get(0)?,
            principal: row.get(1)?,
            context_id: row.get(2)?,
            state: row.get(3)?,
            updated_at: row.get(4)?,
            expires_at: row.get(5)?,
            version: row.get(6)?,
            body: row.get(7)?,
        })
    }
}

impl Store {
    /// Saves the next version of a Task, and its push notifications in the same commit.
    ///
    /// Returns `false`, with nothing saved, if somebody else has saved that version.
    pub async fn save_a2a_task(
        &self,
        task: A2aTask,
        pushes: Vec<OutboxEvent>,
    ) -> Result<bool, DatabaseError> {
        let pushes = pushes.into_iter().map(|event| Push {
            config_id: String::new(),
            event,
        });
        self.save_a2a_change(task, &pushes.collect::<Vec<_>>(), &[])
            .await
    }

    /// Like [`Self::save_a2a_task`], and drops the unsent pushes of `deleted_configs` too.
    pub async fn save_a2a_change(
        &self,
        task: A2aTask,
        pushes: &[Push],
        deleted_configs: &[String],
    ) -> Result<bool, DatabaseError> {
        let (table, database) = (
            self.tables().a2a_tasks,
            self.database.for_caller(&task.principal),
        );
        let sql = if task.version == 1 {
            format!(
                "INSERT INTO {table} ({COLUMNS}, tenant)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING"
            )
        } else {
            format!(
                "UPDATE {table} SET context_id = $3, state = $4, updated_at = $5,
                     expires_at = $6, version = $7, body = $8
                 WHERE id = $1 AND principal = $2 AND tenant = $9 AND version + 1 = $7"
            )
        };
        let parameters: [&dyn ToSql; _] = [
            &task.id,
            &task.principal,
            &task.context_id,
            &task.state,
            &task.updated_at,
            &task.expires_at,
            &task.version,
            &task.body,
            &self.tenant(),
        ];
        if pushes.is_empty() && deleted_configs.is_empty() {
            return Ok(database.change(&sql, &parameters).await?.changed == 1);
        }
        let transaction = database.transaction();
        let saved = transaction.change(&sql, &parameters).await? == 1;
        if saved {
            for config_id in deleted_configs {
                self.cancel_pushes(&transaction, &task.id, config_id)
                    .await?;
            }
            for Push { config_id, event } in pushes {
                let origin = Origin {
                    principal: &task.principal,
                    task_id: Some(&task.id),
                    push_config: Some(config_id),
                };
                self.insert_event(&transaction, event, origin).await?;
            }
        }
        transaction.commit().await?;
        Ok(saved)
    }

    /// One of a caller's Tasks.
    pub async fn a2a_task(
        &self,
        principal: &str,
        id: &str,
    ) -> Result<Option<A2aTask>, DatabaseError> {
        let sql = format!(
            "SELECT {COLUMNS} FROM {}
             WHERE id = $1 AND principal = $2 AND tenant = $3 AND expires_at > $4",
            self.tables().a2a_tasks
        );
        let parameters: [&dyn ToSql; _] = [&id, &principal, &self.tenant(), &now()];
        let database = self.database.for_caller(principal);
        let row = database.query_optional(&sql, &parameters).await?;
        row.as_ref().map(A2aTask::from_row).transpose()
    }

    /// A page of a caller's Tasks, newest first; how many there are on all pages; and whether the
    /// page ended early, at [`PAGE_BYTES`].
    pub async fn a2a_tasks(
        &self,
        principal: &str,
        wanted: A2aFilter,
    ) -> Result<(Vec<A2aTask>, u64, bool), DatabaseError> {
        let (now, tenant, table) = (now(), self.tenant(), self.tables().a2a_tasks);
        let mut filter = Filter::default();
        filter.compare("tenant =", Some(&tenant));
        filter.compare("principal =", Some(&principal));
        filter.compare("expires_at >", Some(&now));
        filter.compare("context_id =", wanted.context_id.as_ref());
        filter.compare("state =", wanted.state.as_ref());
        filter.compare("updated_at >=", wanted.updated_since.as_ref());
        let database = self.database.for_caller(principal);
        let count = format!("SELECT COUNT(*) FROM {table} WHERE {}", filter.sql());
        let total = database.query_one(&count, &filter.parameters).await?;

        if let Some((updated_at, id)) = &wanted.before {
            let (updated_at, id) = (filter.bind(updated_at), filter.bind(id));
            filter.require(format!("(updated_at, id) < ({updated_at}, {id})"));
        }
        let limit = filter.parameters.len() + 1;
        let page = async |columns: &str, count: usize| {
            let sql = format!(
                "SELECT {columns} FROM {table} WHERE {}
                 ORDER BY updated_at DESC, id DESC LIMIT ${limit}",
                filter.sql()
            );
            let parameters = [&filter.parameters[..], &[&count]].concat();
            database.query(&sql, &parameters).await
        };
        let sizes = page("length(body)", wanted.limit).await?;
        let (mut count, mut bytes) = (0, 0);
        while count < sizes.len() && bytes < PAGE_BYTES {
            bytes += sizes[count].get::<usize>(0)?;
            count += 1;
        }
        let was_cut = count < sizes.len();
        let count = if was_cut { count } else { wanted.limit };
        let rows = page(COLUMNS, count).await?;
        let tasks = rows.iter().map(A2aTask::from_row);
        Ok((tasks.collect::<Result<_, _>>()?, total.get(0)?, was_cut))
    }
}
