//! A2A Tasks, for every version and binding of A2A.
//!
//! A Task is one run of a handler. Submitted AdCP work is another matter, and lives in `durable`.

mod cell;
mod driver;
mod events;
mod list;
mod memory;
pub(crate) mod push;
mod record;
mod send;

use std::sync::Arc;

use adcp_a2a_wire::{ErrorKind, TaskState};

use cell::Cell;
pub(crate) use driver::Reports;
pub(crate) use events::Events;
pub(crate) use list::list;
pub(crate) use memory::Memory;
use record::Note;
pub(crate) use record::Task;
pub(crate) use send::{Message, send, stream};

use crate::auth::quota::Held;
use crate::call::Origin;
use crate::error::Refusal;
use crate::service::Core;

const LONGEST_CONTEXT_ID: usize = 1024;

pub(crate) async fn get(core: &Core, origin: &Origin, id: &str) -> Result<Arc<Task>, Refusal> {
    Ok(find(core, origin, id).await?.current())
}

pub(crate) async fn cancel(core: &Core, origin: &Origin, id: &str) -> Result<Arc<Task>, Refusal> {
    let cell = find(core, origin, id).await?;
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
    let task = cell.change(core, &cancel).await?;
    core.tasks.settle(&cell, &core.limits);
    Ok(task)
}

pub(crate) async fn subscribe(
    core: &Arc<Core>,
    origin: &Origin,
    id: &str,
) -> Result<Events, Refusal> {
    let cell = find(core, origin, id).await?;
    let first = cell.current();
    if first.state().is_terminal() {
        return Err(Refusal::new(
            ErrorKind::UnsupportedOperation,
            "the Task has ended; read it instead",
        ));
    }
    let permit = origin.hold(Held::Stream, &core.limits)?;
    Ok(events::follow(Arc::clone(core), cell, first, permit))
}

async fn find(core: &Core, origin: &Origin, id: &str) -> Result<Arc<Cell>, Refusal> {
    required("id", id)?;
    origin.count_request(&core.limits)?;
    Cell::find(core, origin.caller.shared_principal(), id).await
}

fn required(field: &str, value: &str) -> Result<(), Refusal> {
    if value.is_empty() {
        return Err(Refusal::invalid_params(
            field,
            format!("{field} is required"),
        ));
    }
    Ok(())
}

/// The id becomes an indexed column, where PostgreSQL takes neither long text nor a zero byte.
fn check_context_id(field: &str, id: Option<&str>) -> Result<(), Refusal> {
    if id.is_some_and(|id| id.len() > LONGEST_CONTEXT_ID || id.contains('\0')) {
        let message =
            format!("a contextId has at most {LONGEST_CONTEXT_ID} bytes, none of them zero");
        return Err(Refusal::invalid_params(field, message));
    }
    Ok(())
}
