//! A Task's push configs.

use std::sync::Arc;

use adcp_a2a_wire::{
    ErrorKind, ListPushConfigsRequest, ListPushConfigsResponse, PushConfig, PushConfigRequest,
};

use super::cell::Cell;
use super::methods::{find_for, required};
use super::record::{Task, new_id};
use super::state::Tasks;
use crate::model::{Limits, Origin, Refusal, trace};

const LONGEST_ID: usize = 256;

/// Checks a config, and gives it its ids.
pub(super) async fn checked(
    tasks: &Tasks,
    mut config: PushConfig,
    task_id: &str,
) -> Result<PushConfig, Refusal> {
    tasks.engine.ledger.outbox.check_pushes_are_sent()?;
    let fits = config.id.get_or_insert_with(new_id).len() <= LONGEST_ID;
    Refusal::unless(fits, "id", &format!("id is longer than {LONGEST_ID} bytes"))?;
    tasks.engine.ledger.outbox.check_push(&config).await?;
    config.task_id = Some(task_id.to_owned());
    Ok(config)
}

/// A config takes the place of one with the same id.
pub(super) fn add(task: &mut Task, config: PushConfig, limits: &Limits) -> Result<(), Refusal> {
    task.pushes.retain(|other| other.id != config.id);
    if task.pushes.len() >= limits.push_configs {
        let message = format!(
            "a Task has at most {} push configs (limit push_configs)",
            limits.push_configs
        );
        return Err(Refusal::invalid_params("taskId", message));
    }
    task.pushes.push(config);
    Ok(())
}

pub(crate) async fn create(
    tasks: &Tasks,
    origin: &Origin,
    config: PushConfig,
) -> Result<PushConfig, Refusal> {
    let cell = task_of(tasks, origin, config.task_id.as_deref().unwrap_or_default()).await?;
    let config = checked(tasks, config, &cell.current().id).await?;
    cell.trace.get_or_init(|| trace::sent_by(origin));
    cell.change(&tasks.shelf, &|task| {
        add(task, config.clone(), &tasks.limits)
    })
    .await?;
    tasks.memory.settle(&cell, &tasks.limits);
    Ok(config)
}

pub(crate) async fn get(
    tasks: &Tasks,
    origin: &Origin,
    request: PushConfigRequest,
) -> Result<PushConfig, Refusal> {
    required("id", &request.id)?;
    let task = task_of(tasks, origin, &request.task_id).await?.current();
    let config = task
        .pushes
        .iter()
        .find(|config| config.id.as_ref() == Some(&request.id));
    config
        .cloned()
        .ok_or_else(|| Refusal::new(ErrorKind::TaskNotFound, "the Task has no such push config"))
}

/// Pages in the order of the ids, the last of which is the token.
pub(crate) async fn list(
    tasks: &Tasks,
    origin: &Origin,
    request: ListPushConfigsRequest,
) -> Result<ListPushConfigsResponse, Refusal> {
    let size = request.page_size.unwrap_or(0);
    Refusal::unless(size >= 0, "pageSize", "pageSize must not be negative")?;
    let size = if size == 0 { usize::MAX } else { size as usize };
    let task = task_of(tasks, origin, &request.task_id).await?.current();
    let mut configs = task.pushes.clone();
    configs.retain(|config| config.id > request.page_token);
    configs.sort_by(|a, b| a.id.cmp(&b.id));
    let has_more = configs.len() > size;
    configs.truncate(size);
    let last = configs
        .last()
        .filter(|_| has_more)
        .and_then(|config| config.id.clone());
    Ok(ListPushConfigsResponse {
        configs,
        next_page_token: last.unwrap_or_default(),
    })
}

pub(crate) async fn delete(
    tasks: &Tasks,
    origin: &Origin,
    request: PushConfigRequest,
) -> Result<(), Refusal> {
    required("id", &request.id)?;
    let cell = task_of(tasks, origin, &request.task_id).await?;
    let remove = |task: &mut Task| {
        task.pushes
            .retain(|config| config.id.as_ref() != Some(&request.id));
        Ok(())
    };
    cell.change(&tasks.shelf, &remove).await.map(drop)
}

async fn task_of(tasks: &Tasks, origin: &Origin, task_id: &str) -> Result<Arc<Cell>, Refusal> {
    required("taskId", task_id)?;
    find_for(tasks, origin, task_id).await
}
