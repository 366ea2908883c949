//! Starting a Task, and continuing one that waits for input.

use std::sync::Arc;

use adcp_a2a_store::after;
use adcp_a2a_wire::{ErrorKind, PushConfig, TaskState};
use futures_util::FutureExt;

use super::cell::Cell;
use super::driver::{Driver, LEASE};
use super::events::{Events, Seat, follow};
use super::methods::check_context_id;
use super::push;
use super::record::{Note, Task};
use super::state::Tasks;
use crate::contract::{Skills, failure};
use crate::engine::Routed;
use crate::model::{Invocation, Origin, Refusal, trace};

/// An invocation, and what its message says about the Task.
pub(crate) struct Message {
    pub(crate) invocation: Invocation,
    pub(crate) task_id: Option<String>,
    pub(crate) context_id: Option<String>,
    pub(crate) push: Option<PushConfig>,
}

impl Message {
    /// Whether it may be sent without credentials. Nobody anonymous owns a Task or a push config.
    pub(crate) fn is_public(&self, skills: &Skills) -> bool {
        self.task_id.is_none() && self.push.is_none() && skills.is_public(&self.invocation)
    }
}

/// Sends a message, and unless `return_immediately` waits for the Task to end or pause.
pub(crate) async fn send(
    tasks: &Arc<Tasks>,
    origin: Origin,
    message: Message,
    return_immediately: bool,
) -> Result<Arc<Task>, Refusal> {
    // An anonymous caller could never come back for the result.
    let blocks = !return_immediately || origin.caller.is_anonymous();
    let (cell, first) = start(tasks, origin, message, blocks).await?;
    Ok(if blocks { cell.stopped().await } else { first })
}

/// Sends a message and follows its Task.
pub(crate) async fn stream(
    tasks: &Arc<Tasks>,
    origin: Origin,
    message: Message,
) -> Result<Events, Refusal> {
    let seat = Seat::of(&origin, &tasks.limits, 0)?;
    let (cell, first) = start(tasks, origin, message, false).await?;
    Ok(follow(Arc::clone(tasks), cell, first, seat))
}

/// Returns the Task's cell, and the Task as it was before its handler ran.
async fn start(
    tasks: &Arc<Tasks>,
    origin: Origin,
    message: Message,
    blocks: bool,
) -> Result<(Arc<Cell>, Arc<Task>), Refusal> {
    let (task_id, context_id, push) = (message.task_id, message.context_id, message.push);
    check_context_id("message.contextId", context_id.as_deref())?;
    let mut routed = tasks.engine.route(origin, message.invocation)?;
    if let Err(refusal) = tasks.engine.admit(&mut routed) {
        return match &refusal.adcp {
            Some(error) if task_id.is_none() => Ok(turned_away(tasks, &routed, context_id, error)),
            _ => Err(refusal),
        };
    }
    if blocks && task_id.is_none() && push.is_none() {
        return Ok(start_unseen(tasks, routed, context_id));
    }
    // Once the store says that the Task runs, a caller that hangs up must not stop it from running.
    let opening = open(Arc::clone(tasks), routed, task_id, context_id, push);
    let opened = tasks.calls.work.spawn(opening).await;
    opened.map_err(|_| Refusal::unavailable("the agent is stopping"))?
}

/// A failed Task carries `retry_after` and the `context` to the caller, as a native error can't.
fn turned_away(
    tasks: &Tasks,
    routed: &Routed,
    context_id: Option<String>,
    error: &adcp_types::AdcpError,
) -> (Arc<Cell>, Arc<Task>) {
    let tenant = &tasks.engine.ledger.tenant;
    let labels = tenant.labels(&[("reason", "RATE_LIMITED")]);
    metrics::counter!("adcp_refusals_total", labels).increment(1);
    let first = Task::working(routed.call.skill.id, context_id);
    let mut task = first.clone();
    task.finish(&failure(&routed.call, error.clone()));
    // This Task is not cached, or a flood of refused calls would push other callers' Tasks out.
    let principal = routed.call.origin.caller.shared_principal();
    (Cell::new(principal, task), Arc::new(first))
}

/// Starts a Task whose id the caller learns only with its result. Most reads end at their first
/// poll, and then cost neither a spawn nor a write.
fn start_unseen(
    tasks: &Arc<Tasks>,
    routed: Routed,
    context_id: Option<String>,
) -> (Arc<Cell>, Arc<Task>) {
    let principal = routed.call.origin.caller.shared_principal();
    let mut task = Task::working(routed.call.skill.id, context_id);
    task.is_keyed = routed.call.idempotency_key().is_some();
    task.needs_store = !routed.call.is_read();
    let (driver, mut work) = Driver::start(tasks, routed);
    if let Some(outcome) = (&mut work).now_or_never() {
        if !task.needs_store && outcome.is_final() {
            task.finish(&outcome);
            let cell = Cell::new(principal, task);
            tasks.memory.settle(&cell, &tasks.limits);
            return (Arc::clone(&cell), cell.current());
        }
        work = std::future::ready(outcome).boxed();
    }
    task.alive_until = after(LEASE);
    let cell = Cell::new(principal, task);
    let first = cell.current();
    driver.spawn(&cell, work);
    (cell, first)
}

/// Makes or resumes the Task where every replica can see it, and then starts its handler.
async fn open(
    tasks: Arc<Tasks>,
    routed: Routed,
    task_id: Option<String>,
    context_id: Option<String>,
    push: Option<PushConfig>,
) -> Result<(Arc<Cell>, Arc<Task>), Refusal> {
    let principal = routed.call.origin.caller.shared_principal();
    let skill = routed.call.skill.id;
    let cell = match &task_id {
        Some(id) => tasks.find(principal, id).await?,
        None => Cell::new(principal, Task::working(skill, context_id.clone())),
    };
    let push = match push {
        Some(config) => Some(push::checked(&tasks, config, &cell.current().id).await?),
        None => None,
    };
    cell.trace
        .get_or_init(|| trace::sent_by(&routed.call.origin));
    let needs_store = !routed.call.is_read() || tasks.are_shared();
    let begin = |task: &mut Task| {
        if task_id.is_some() {
            check_continuation(task, skill, context_id.as_deref())?;
            task.advance(TaskState::Working, Note::default());
        }
        task.is_keyed = routed.call.idempotency_key().is_some();
        task.needs_store |= needs_store;
        task.alive_until = after(LEASE);
        push.clone()
            .map_or(Ok(()), |config| push::add(task, config, &tasks.limits))
    };
    let first = cell.change(&tasks.shelf, &begin).await?;
    let (driver, work) = Driver::start(&tasks, routed);
    driver.spawn(&cell, work);
    Ok((cell, first))
}

fn check_continuation(task: &Task, skill: &str, context_id: Option<&str>) -> Result<(), Refusal> {
    let is_its_own = context_id.is_none_or(|id| id == task.context_id);
    let rule = "the Task belongs to another context";
    Refusal::unless(is_its_own, "message.contextId", rule)?;
    if task.state() != TaskState::InputRequired {
        let message = if task.is_running() {
            "the Task is running, and takes a message only when it asks for input"
        } else {
            "the Task has ended; leave out taskId to start another"
        };
        return Err(Refusal::new(ErrorKind::UnsupportedOperation, message));
    }
    let rule = format!("the Task waits for a {} request", task.skill);
    Refusal::unless(skill == task.skill, "skill", &rule)
}
