//! One Task and the only way to change it.
//!
//! A Task that has reached the store is changed by compare-and-set there, so replicas agree on
//! every step. Readers in this process wait on the cell; others poll the store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use adcp_a2a_store::{Push, Store, now};
use adcp_a2a_wire::{ErrorKind, PushConfig, StreamResponse, TaskState, WriteJson};
use adcp_types::{AdcpError, ErrorCode, Release};
use tokio::sync::Notify;

use super::record::Task;
use crate::contract::failure_of;
use crate::model::{Refusal, lock};
use crate::outbox::push_event;

/// How soon a replica learns what another has done to a Task.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Where Tasks are stored, and for how long after their last change.
pub(super) struct Shelf {
    pub(super) store: Option<Store>,
    pub(super) kept: Duration,
}

pub(super) struct Cell {
    pub(super) principal: Arc<str>,
    task: Mutex<Arc<Task>>,
    /// Set when the Task has moved on here although the store refused the change.
    is_ahead: AtomicBool,
    writer: tokio::sync::Mutex<()>,
    pub(super) changed: Notify,
    /// What its pushes go on from: the trace of the first request here that could ask for them.
    pub(super) trace: OnceLock<Option<String>>,
}

/// Another caller's Task gets the same answer as an unknown id, so that ids can't be probed.
pub(super) fn not_found() -> Refusal {
    Refusal::new(ErrorKind::TaskNotFound, "there is no such Task")
}

impl Cell {
    pub(super) fn new(principal: Arc<str>, task: Task) -> Arc<Self> {
        Arc::new(Self {
            principal,
            task: Mutex::new(Arc::new(task)),
            is_ahead: AtomicBool::new(false),
            writer: tokio::sync::Mutex::new(()),
            changed: Notify::new(),
            trace: OnceLock::new(),
        })
    }

    pub(super) fn current(&self) -> Arc<Task> {
        Arc::clone(&lock(&self.task))
    }

    /// Anonymous callers can't be told apart, so their Tasks are not kept for later reading.
    pub(super) fn is_retrievable(&self) -> bool {
        !self.principal.is_empty()
    }

    pub(super) fn is_stored(&self) -> bool {
        self.current().version > 0 && !self.is_ahead.load(Ordering::Acquire)
    }

    fn set(&self, task: Task) -> Arc<Task> {
        let task = Arc::new(task);
        *lock(&self.task) = Arc::clone(&task);
        self.changed.notify_waiters();
        task
    }

    /// Applies `change` to the latest version of the Task, again if another replica was first.
    pub(super) async fn change(
        &self,
        shelf: &Shelf,
        change: &(dyn Fn(&mut Task) -> Result<(), Refusal> + Sync),
    ) -> Result<Arc<Task>, Refusal> {
        let _writer = self.writer.lock().await;
        loop {
            let before = self.current();
            let mut task = Task::clone(&before);
            change(&mut task)?;
            let pushes = pushes_after(&task, before.status.sequence);
            task.trim_backlog();
            task.needs_store |= !pushes.is_empty();
            let Some(store) = shelf
                .store
                .as_ref()
                .filter(|_| task.needs_store && self.is_retrievable())
            else {
                return Ok(self.set(task));
            };
            task.version += 1;
            let row = task.to_row(&self.principal, shelf.kept)?;
            let store = store.traced(self.trace.get().and_then(Option::as_deref));
            if store
                .save_a2a_change(row, &pushes, &deleted_configs(&before, &task))
                .await?
            {
                self.is_ahead.store(false, Ordering::Release);
                return Ok(self.set(task));
            }
            if !self.reload(shelf).await? {
                return Err(not_found());
            }
        }
    }

    /// Changes the Task on this replica alone, when the store has failed and the caller waits.
    pub(super) async fn change_here(&self, change: impl FnOnce(&mut Task)) {
        let _writer = self.writer.lock().await;
        let mut task = Task::clone(&self.current());
        change(&mut task);
        self.is_ahead.store(true, Ordering::Release);
        self.set(task);
    }

    /// Learns what other replicas have done to the Task.
    pub(super) async fn refresh(&self, shelf: &Shelf) -> Result<(), Refusal> {
        if self.is_stored() {
            let _writer = self.writer.lock().await;
            self.reload(shelf).await?;
        }
        Ok(())
    }

    /// Returns whether the store had a newer version.
    async fn reload(&self, shelf: &Shelf) -> Result<bool, Refusal> {
        let Some(store) = shelf.store.as_ref() else {
            return Ok(false);
        };
        let known = self.current();
        let row = store.a2a_task(&self.principal, &known.id).await?;
        let Some(row) = row.filter(|row| row.version > known.version) else {
            return Ok(false);
        };
        self.is_ahead.store(false, Ordering::Release);
        self.set(Task::from_row(&row)?);
        Ok(true)
    }

    /// Ends a stored Task whose replica has stopped renewing it.
    pub(super) async fn fail_if_abandoned(&self, shelf: &Shelf) -> Result<(), Refusal> {
        let is_abandoned =
            |task: &Task| task.version > 0 && task.is_running() && task.alive_until < now();
        if is_abandoned(&self.current()) {
            let message = "the agent stopped during this call; send it again, with the same idempotency key if it had one";
            let error = AdcpError::new(ErrorCode::ServiceUnavailable, message);
            let outcome = failure_of(Release::LATEST, None, Default::default(), error);
            let fail = |task: &mut Task| {
                if is_abandoned(task) {
                    task.finish(&outcome);
                }
                Ok(())
            };
            self.change(shelf, &fail).await?;
        }
        Ok(())
    }

    /// Waits until a Task that this replica runs has ended or paused.
    pub(super) async fn stopped(&self) -> Arc<Task> {
        loop {
            let changed = self.changed.notified();
            let task = self.current();
            if task.state() != TaskState::Working {
                return task;
            }
            changed.await;
        }
    }
}

/// The push for the Task's present status, if that is newer than `seen`. Reports that came in one
/// batch are pushed as their last. The final push is the whole Task, since no update has both its
/// state and its result.
fn pushes_after(task: &Task, seen: u64) -> Vec<Push> {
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
        Some(Push {
            config_id: config.id.clone().unwrap_or_default(),
            event: push_event(config, body.clone())?,
        })
    };
    task.pushes.iter().filter_map(push).collect()
}

fn deleted_configs(before: &Task, after: &Task) -> Vec<String> {
    let is_gone = |config: &&PushConfig| after.pushes.iter().all(|kept| kept.id != config.id);
    let gone = before.pushes.iter().filter(is_gone);
    gone.filter_map(|config| config.id.clone()).collect()
}
