//! A Task's push configs, and the pushes that its changes cause.

use std::sync::Arc;

use adcp_a2a_store::OutboxEvent;
use adcp_a2a_wire::{
    ErrorKind, ListPushConfigsRequest, ListPushConfigsResponse, PushConfig, PushConfigRequest,
    StreamResponse, WriteJson,
};

use super::cell::Cell;
use super::record::{Task, new_id};
use super::{find, required};
use crate::call::Origin;
use crate::error::Refusal;
use crate::service::Core;
use crate::{Limits, security};

const LONGEST_ID: usize = 256;

pub(crate) fn check_supported(core: &Core) -> Result<(), Refusal> {
    if core.security.delivers() {
        return Ok(());
    }
    Err(Refusal::new(
        ErrorKind::PushNotificationNotSupported,
        "this agent sends no push notifications",
    ))
}

fn authentication(config: &PushConfig) -> Option<(&str, &str)> {
    let authentication = config.authentication.as_ref()?;
    Some((
        &authentication.scheme,
        authentication.credentials.as_deref().unwrap_or_default(),
    ))
}

/// Checks a config, and gives it its ids.
pub(super) async fn checked(
    core: &Core,
    mut config: PushConfig,
    task_id: &str,
) -> Result<PushConfig, Refusal> {
    check_supported(core)?;
    if config.id.get_or_insert_with(new_id).len() > LONGEST_ID {
        return Err(Refusal::invalid_params(
            "id",
            format!("id is longer than {LONGEST_ID} bytes"),
        ));
    }
    let verdict = core
        .security
        .check_push(
            &config.url,
            config.token.as_deref(),
            authentication(&config),
        )
        .await;
    verdict.map_err(|refusal| Refusal::invalid_params(refusal.field, refusal.message))?;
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

/// The push for the Task's present status, if that is newer than `seen`. Reports that came in one
/// batch are pushed as their last. The final push is the whole Task, since no update has both its
/// state and its result.
pub(super) fn events(task: &Task, seen: u64) -> Vec<OutboxEvent> {
    if task.pushes.is_empty() || task.status.sequence <= seen {
        return Vec::new();
    }
    let event = if task.state().is_terminal() {
        StreamResponse::Task(task.to_wire())
    } else {
        task.status_update(&task.status)
    };
    let mut body = Vec::new();
    event.write_json(&mut body);
    let push = |config: &PushConfig| {
        security::push_event(
            &config.url,
            config.token.as_deref(),
            authentication(config),
            body.clone(),
        )
    };
    task.pushes.iter().filter_map(push).collect()
}

pub(crate) async fn create(
    core: &Core,
    origin: &Origin,
    config: PushConfig,
) -> Result<PushConfig, Refusal> {
    let cell = task_of(core, origin, config.task_id.as_deref().unwrap_or_default()).await?;
    let config = checked(core, config, &cell.current().id).await?;
    cell.change(core, &|task| add(task, config.clone(), &core.limits))
        .await?;
    core.tasks.settle(&cell, &core.limits);
    Ok(config)
}

pub(crate) async fn get(
    core: &Core,
    origin: &Origin,
    request: PushConfigRequest,
) -> Result<PushConfig, Refusal> {
    required("id", &request.id)?;
    let task = task_of(core, origin, &request.task_id).await?.current();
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
    core: &Core,
    origin: &Origin,
    request: ListPushConfigsRequest,
) -> Result<ListPushConfigsResponse, Refusal> {
    let size = match usize::try_from(request.page_size.unwrap_or(0)) {
        Ok(0) => usize::MAX,
        Ok(size) => size,
        Err(_) => {
            return Err(Refusal::invalid_params(
                "pageSize",
                "pageSize must not be negative",
            ));
        }
    };
    let mut configs = task_of(core, origin, &request.task_id)
        .await?
        .current()
        .pushes
        .clone();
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
    core: &Core,
    origin: &Origin,
    request: PushConfigRequest,
) -> Result<(), Refusal> {
    required("id", &request.id)?;
    let cell = task_of(core, origin, &request.task_id).await?;
    let remove = |task: &mut Task| {
        task.pushes
            .retain(|config| config.id.as_ref() != Some(&request.id));
        Ok(())
    };
    cell.change(core, &remove).await.map(drop)
}

async fn task_of(core: &Core, origin: &Origin, task_id: &str) -> Result<Arc<Cell>, Refusal> {
    required("taskId", task_id)?;
    find(core, origin, task_id).await
}
