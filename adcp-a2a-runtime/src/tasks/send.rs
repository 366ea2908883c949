//! Starting a Task, and continuing one that waits for input.

use std::sync::Arc;

use adcp_a2a_store::after;
use adcp_a2a_wire::{ErrorKind, PushConfig, TaskState};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::cell::Cell;
use super::driver::{Driver, LEASE, Reports};
use super::events::{Events, follow};
use super::record::{Note, Task};
use super::{check_context_id, push};
use crate::auth::quota::Held;
use crate::call::Origin;
use crate::error::Refusal;
use crate::pipeline::{self, Invocation, Routed};
use crate::service::Core;

/// An invocation, and what its message says about the Task.
pub(crate) struct Message {
    pub(crate) invocation: Invocation,
    pub(crate) task_id: Option<String>,
    pub(crate) context_id: Option<String>,
    pub(crate) push: Option<PushConfig>,
}

impl Message {
    /// Whether it may be sent without credentials. Nobody anonymous owns a Task or a push config.
    pub(crate) fn is_public(&self, core: &Core) -> bool {
        self.task_id.is_none() && self.push.is_none() && self.invocation.is_public(core)
    }
}

/// Sends a message, and unless `return_immediately` waits for the Task to end or pause.
pub(crate) async fn send(
    core: &Arc<Core>,
    origin: Origin,
    message: Message,
    return_immediately: bool,
) -> Result<Arc<Task>, Refusal> {
    // An anonymous caller could never come back for the result.
    let blocks = !return_immediately || origin.caller.is_anonymous();
    let (cell, first) = start(core, origin, message, blocks).await?;
    Ok(if blocks { cell.stopped().await } else { first })
}

/// Sends a message and follows its Task.
pub(crate) async fn stream(
    core: &Arc<Core>,
    origin: Origin,
    message: Message,
) -> Result<Events, Refusal> {
    let permit = origin.hold(Held::Stream, &core.limits)?;
    let (cell, first) = start(core, origin, message, false).await?;
    Ok(follow(Arc::clone(core), cell, first, permit))
}

/// Returns the Task's cell, and the Task as it was before its handler ran.
async fn start(
    core: &Arc<Core>,
    origin: Origin,
    message: Message,
    blocks: bool,
) -> Result<(Arc<Cell>, Arc<Task>), Refusal> {
    let Message {
        invocation,
        task_id,
        context_id,
        push,
    } = message;
    check_context_id("message.contextId", context_id.as_deref())?;
    let mut routed = pipeline::route(core, origin, invocation)?;
    if let Err(refusal) = routed.admit(core) {
        return match &refusal.adcp {
            Some(error) if task_id.is_none() => Ok(turned_away(core, &routed, context_id, error)),
            _ => Err(refusal),
        };
    }
    if blocks && task_id.is_none() && push.is_none() {
        return Ok(start_unseen(core, routed, context_id));
    }
    // Once the store says that the Task runs, a caller that hangs up must not stop it from running.
    let opening = open(Arc::clone(core), routed, task_id, context_id, push);
    core.calls
        .spawn(opening)
        .await
        .map_err(|_| Refusal::unavailable("the agent is stopping"))?
}

/// A failed Task carries `retry_after` and the `context` to the caller, as a native error can't.
fn turned_away(
    core: &Core,
    routed: &Routed,
    context_id: Option<String>,
    error: &adcp_types::AdcpError,
) -> (Arc<Cell>, Arc<Task>) {
    metrics::counter!("adcp_refusals_total", "reason" => "RATE_LIMITED").increment(1);
    let first = Task::working(routed.skill.id, context_id);
    let mut task = first.clone();
    task.finish(&routed.fail(core, error.clone()));
    // It is kept nowhere: a flood must not push out the Tasks of others.
    (
        Cell::new(routed.origin.caller.shared_principal(), task),
        Arc::new(first),
    )
}

/// Starts a Task whose id the caller learns only with its result. Most reads end at their first
/// poll, and then cost neither a spawn nor a write.
fn start_unseen(
    core: &Arc<Core>,
    routed: Routed,
    context_id: Option<String>,
) -> (Arc<Cell>, Arc<Task>) {
    let principal = routed.origin.caller.shared_principal();
    let mut task = Task::working(routed.skill.id, context_id);
    task.is_keyed = routed.is_keyed();
    task.needs_store = !routed.is_read();
    let (reports, cancellation) = (Arc::new(Reports::default()), CancellationToken::new());
    let mut work = routed.run(core, Some(Arc::clone(&reports)), cancellation.clone());
    if let Some(outcome) = (&mut work).now_or_never() {
        if !task.needs_store && outcome.is_final() {
            task.finish(&outcome);
            let cell = Cell::new(principal, task);
            core.tasks.settle(&cell, &core.limits);
            return (Arc::clone(&cell), cell.current());
        }
        work = std::future::ready(outcome).boxed();
    }
    task.alive_until = after(LEASE);
    let cell = Cell::new(principal, task);
    let first = cell.current();
    Driver {
        core: Arc::clone(core),
        cell: Arc::clone(&cell),
        reports,
        cancellation,
    }
    .spawn(work);
    (cell, first)
}

/// Makes or resumes the Task where every replica can see it, and then starts its handler.
async fn open(
    core: Arc<Core>,
    routed: Routed,
    task_id: Option<String>,
    context_id: Option<String>,
    push: Option<PushConfig>,
) -> Result<(Arc<Cell>, Arc<Task>), Refusal> {
    let principal = routed.origin.caller.shared_principal();
    let cell = match &task_id {
        Some(id) => Cell::find(&core, principal, id).await?,
        None => Cell::new(
            principal,
            Task::working(routed.skill.id, context_id.clone()),
        ),
    };
    let push = match push {
        Some(config) => Some(push::checked(&core, config, &cell.current().id).await?),
        None => None,
    };
    let needs_store = !routed.is_read() || core.shares_tasks();
    let begin = |task: &mut Task| {
        if task_id.is_some() {
            check_continuation(task, routed.skill.id, context_id.as_deref())?;
            task.advance(TaskState::Working, Note::default());
        }
        task.is_keyed = routed.is_keyed();
        task.needs_store |= needs_store;
        task.alive_until = after(LEASE);
        push.clone()
            .map_or(Ok(()), |config| push::add(task, config, &core.limits))
    };
    let first = cell.change(&core, &begin).await?;
    let (reports, cancellation) = (Arc::new(Reports::default()), CancellationToken::new());
    let work = routed.run(&core, Some(Arc::clone(&reports)), cancellation.clone());
    Driver {
        core,
        cell: Arc::clone(&cell),
        reports,
        cancellation,
    }
    .spawn(work);
    Ok((cell, first))
}

fn check_continuation(task: &Task, skill: &str, context_id: Option<&str>) -> Result<(), Refusal> {
    if context_id.is_some_and(|id| id != task.context_id) {
        return Err(Refusal::invalid_params(
            "message.contextId",
            "the Task belongs to another context",
        ));
    }
    if task.state() != TaskState::InputRequired {
        let message = if task.is_running() {
            "the Task is running, and takes a message only when it asks for input"
        } else {
            "the Task has ended; leave out taskId to start another"
        };
        return Err(Refusal::new(ErrorKind::UnsupportedOperation, message));
    }
    if skill != task.skill {
        return Err(Refusal::invalid_params(
            "skill",
            format!("the Task waits for a {} request", task.skill),
        ));
    }
    Ok(())
}
