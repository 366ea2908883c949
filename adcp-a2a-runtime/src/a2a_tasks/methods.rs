//! Reading, cancelling and following a Task, and the checks that other methods share.

use std::sync::Arc;

use adcp_a2a_wire::{ErrorKind, TaskState};

use super::cell::Cell;
use super::events;
use super::events::{Events, Seat};
use super::record::{Note, Task};
use super::state::Tasks;
use crate::model::{Origin, Refusal};

const LONGEST_CONTEXT_ID: usize = 1024;

pub(crate) async fn get(tasks: &Tasks, origin: &Origin, id: &str) -> Result<Arc<Task>, Refusal> {
    Ok(find_for(tasks, origin, id).await?.current())
}

pub(crate) async fn cancel(tasks: &Tasks, origin: &Origin, id: &str) -> Result<Arc<Task>, Refusal> {
    let cell = find_for(tasks, origin, id).await?;
    let cancel = |task: &mut Task| {
        if task.state().is_terminal() {
            return Err(Refusal::new(
                ErrorKind::TaskNotCancelable,
                "the Task has already ended",
            ));
        }
        let warning = "The operation itself goes on. Send the request again, with the same idempotency key, to learn its outcome.";
        let text = (task.is_running() && task.is_keyed).then(|| warning.to_owned());
        task.advance(TaskState::Canceled, Note { text, data: None });
        Ok(())
    };
    let task = cell.change(&tasks.shelf, &cancel).await?;
    tasks.memory.settle(&cell, &tasks.limits);
    Ok(task)
}

pub(crate) async fn subscribe(
    tasks: &Arc<Tasks>,
    origin: &Origin,
    id: &str,
) -> Result<Events, Refusal> {
    let cell = find_for(tasks, origin, id).await?;
    let first = cell.current();
    if first.state().is_terminal() {
        return Err(Refusal::new(
            ErrorKind::UnsupportedOperation,
            "the Task has ended; read it instead",
        ));
    }
    let seat = Seat::of(origin, &tasks.limits, first.size())?;
    Ok(events::follow(Arc::clone(tasks), cell, first, seat))
}

pub(super) async fn find_for(
    tasks: &Tasks,
    origin: &Origin,
    id: &str,
) -> Result<Arc<Cell>, Refusal> {
    required("id", id)?;
    origin.count_request(&tasks.limits)?;
    tasks.find(origin.caller.shared_principal(), id).await
}

pub(super) fn required(field: &str, value: &str) -> Result<(), Refusal> {
    Refusal::unless(!value.is_empty(), field, &format!("{field} is required"))
}

/// The id becomes an indexed column, where PostgreSQL takes neither long text nor a zero byte.
pub(super) fn check_context_id(field: &str, id: Option<&str>) -> Result<(), Refusal> {
    if id.is_some_and(|id| id.len() > LONGEST_CONTEXT_ID || id.contains('\0')) {
        let message =
            format!("a contextId has at most {LONGEST_CONTEXT_ID} bytes, none of them zero");
        return Err(Refusal::invalid_params(field, message));
    }
    Ok(())
}
