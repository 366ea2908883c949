//! `ListTasks`: one order over the Tasks in memory and those in the store.

use std::cmp::Reverse;
use std::sync::Arc;

use adcp_a2a_store::A2aFilter;
use adcp_a2a_wire::{ListTasksRequest, ListTasksResponse, TaskState};
use chrono::DateTime;

use super::methods::check_context_id;
use super::page_token::{from_token, to_token};
use super::record::Task;
use super::state::Tasks;
use crate::model::{Origin, Refusal};

const DEFAULT_PAGE: i32 = 50;
const LARGEST_PAGE: i32 = 100;

pub(crate) async fn list(
    tasks: &Tasks,
    origin: &Origin,
    request: ListTasksRequest,
) -> Result<ListTasksResponse, Refusal> {
    origin.count_request(&tasks.limits)?;
    let page_size = request.page_size.unwrap_or(DEFAULT_PAGE);
    let rule = format!("pageSize must be from 1 to {LARGEST_PAGE}");
    Refusal::unless((1..=LARGEST_PAGE).contains(&page_size), "pageSize", &rule)?;
    let size = page_size as usize;
    let filter = filter_of(&request, size + 1)?;
    let principal = origin.caller.shared_principal();

    let cells = tasks.memory.all_of(&principal, &tasks.limits);
    let unstored = cells
        .iter()
        .map(|cell| cell.current())
        .filter(|task| task.version == 0);
    let mut found: Vec<_> = unstored.filter(|task| matches(task, &filter)).collect();
    let mut total = found.len() as u64;
    if let Some((at, id)) = &filter.before {
        found.retain(|task| position(task) < (*at, id));
    }
    let mut was_cut = false;
    if let Some(store) = &tasks.shelf.store {
        let (rows, stored, is_short) = store.a2a_tasks(&principal, filter).await?;
        total += stored;
        if let Some(last) = rows.last().filter(|_| is_short) {
            // The store's page ended early. Tasks in memory that are older than its last row wait
            // for the next page, to keep the order.
            found.retain(|task| position(task) >= (last.updated_at, &last.id));
            was_cut = true;
        }
        for row in rows {
            // It may have reached the store since memory was read.
            found.retain(|task| task.id != row.id);
            found.push(Arc::new(Task::from_row(&row)?));
        }
    }
    found.sort_unstable_by(|a, b| Reverse(position(a)).cmp(&Reverse(position(b))));
    let has_more = was_cut || found.len() > size;
    found.truncate(size);
    let next_page_token = found
        .last()
        .filter(|_| has_more)
        .map(|last| to_token(last.status.at, &last.id))
        .unwrap_or_default();

    let mut page = Vec::with_capacity(found.len());
    for mut task in found {
        if task.version > 0 && task.is_running() {
            // The row may be stale: the replica that ran the Task may have died, or have finished
            // it while the database was down.
            task = tasks
                .find(Arc::clone(&principal), &task.id)
                .await?
                .current();
        }
        let mut task = task.to_wire();
        task.artifacts.retain(|_| request.include_artifacts);
        page.push(task);
    }
    Ok(ListTasksResponse {
        tasks: page,
        next_page_token,
        page_size,
        total_size: total.try_into().unwrap_or(i32::MAX),
    })
}

fn filter_of(request: &ListTasksRequest, limit: usize) -> Result<A2aFilter, Refusal> {
    check_context_id("contextId", request.context_id.as_deref())?;
    let since = |text: &str| {
        let rule = "statusTimestampAfter must look like 2031-06-30T18:00:00Z";
        let refuse = |_| Refusal::invalid_params("statusTimestampAfter", rule);
        // Rounded up, as statuses are timed in whole milliseconds.
        let time = DateTime::parse_from_rfc3339(text).map_err(refuse)?;
        Ok::<_, Refusal>(
            time.timestamp_millis()
                + i64::from(!time.timestamp_subsec_nanos().is_multiple_of(1_000_000)),
        )
    };
    let before = |token: &str| {
        from_token(token).ok_or_else(|| {
            Refusal::invalid_params("pageToken", "pageToken is not one that ListTasks gave")
        })
    };
    Ok(A2aFilter {
        context_id: request.context_id.clone(),
        state: (request.status != TaskState::Unspecified).then_some(request.status as i32),
        updated_since: request
            .status_timestamp_after
            .as_deref()
            .map(since)
            .transpose()?,
        before: request.page_token.as_deref().map(before).transpose()?,
        limit,
    })
}

fn matches(task: &Task, filter: &A2aFilter) -> bool {
    filter
        .context_id
        .as_ref()
        .is_none_or(|id| *id == task.context_id)
        && filter
            .state
            .is_none_or(|state| state == task.state() as i32)
        && filter
            .updated_since
            .is_none_or(|since| task.status.at >= since)
}

fn position(task: &Task) -> (i64, &String) {
    (task.status.at, &task.id)
}
