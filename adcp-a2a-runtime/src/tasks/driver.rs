//! Sees a call to its end apart from any connection, and keeps its Task in step.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adcp_a2a_store::after;
use adcp_a2a_wire::{Data, TaskState};
use futures_util::future::BoxFuture;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::cell::{Cell, POLL_INTERVAL};
use super::record::{BACKLOG_BYTES, LEAST_BACKLOG, Note, Task};
use crate::error::Refusal;
use crate::pipeline::Outcome;
use crate::service::Core;
use crate::sync::lock;

/// How long a stored Task counts as running without word from its replica.
pub(super) const LEASE: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(5);
/// A blocking call hides its Task's id until it ends, so other replicas hear only of slow ones.
const FIRST_RENEWAL: Duration = Duration::from_secs(1);

/// The progress that a handler has reported and the Task doesn't show yet.
#[derive(Default)]
pub(crate) struct Reports {
    /// The notes and their size.
    waiting: Mutex<(VecDeque<Note>, usize)>,
    added: Notify,
}

impl Reports {
    pub(crate) fn add(&self, text: Option<String>, data: Option<Data>) {
        let note = Note { text, data };
        let (notes, size) = &mut *lock(&self.waiting);
        *size += note.size();
        notes.push_back(note);
        while *size > BACKLOG_BYTES && notes.len() > LEAST_BACKLOG {
            *size -= notes.pop_front().map_or(0, |note| note.size());
        }
        self.added.notify_one();
    }

    fn take(&self) -> VecDeque<Note> {
        std::mem::take(&mut *lock(&self.waiting)).0
    }
}

pub(super) struct Driver {
    pub(super) core: Arc<Core>,
    pub(super) cell: Arc<Cell>,
    pub(super) reports: Arc<Reports>,
    /// The handler's own signal, which a keyed call is never given.
    pub(super) cancellation: CancellationToken,
}

impl Driver {
    pub(super) fn spawn(self, work: BoxFuture<'static, Outcome>) {
        self.core.tasks.add_running(&self.cell);
        let calls = self.core.calls.clone();
        calls.spawn(async move {
            let (sender, receiver) = oneshot::channel();
            // Side by side: the handler may hold the very lock that saving its progress waits for.
            let handle = async { drop(sender.send(work.await)) };
            let follow = async {
                self.follow(receiver).await;
                self.core.tasks.settle(&self.cell, &self.core.limits);
            };
            tokio::join!(handle, follow);
        });
    }

    async fn follow(&self, mut ending: oneshot::Receiver<Outcome>) {
        let Self { core, cell, .. } = self;
        let mut renew_at = Instant::now() + FIRST_RENEWAL;
        let mut poll_at = Instant::now() + POLL_INTERVAL;
        loop {
            let changed = cell.changed.notified();
            let task = cell.current();
            if !task.is_running() {
                if !task.is_keyed {
                    self.cancellation.cancel();
                }
                return;
            }
            // A failure of the store is logged where it arises, and must not end the call.
            tokio::select! {
                biased;
                outcome = &mut ending => {
                    if let Ok(outcome) = outcome {
                        self.finish(&outcome).await;
                    }
                    return;
                }
                () = changed => {}
                () = sleep_until(poll_at) => {
                    if Instant::now() >= renew_at {
                        renew_at = Instant::now() + RENEWAL;
                        let is_shared = core.shares_tasks();
                        drop(self.update(&|task| task.needs_store |= is_shared).await);
                    } else if core.shares_tasks() {
                        drop(cell.refresh(core).await);
                    }
                    poll_at = Instant::now() + POLL_INTERVAL;
                }
                () = self.reports.added.notified() => {
                    let notes = self.reports.take();
                    drop(self.update(&|task| report(task, &notes)).await);
                }
            }
        }
    }

    async fn finish(&self, outcome: &Outcome) {
        let notes = self.reports.take();
        let finish = |task: &mut Task| {
            report(task, &notes);
            task.finish(outcome);
        };
        // Whatever the call did is done, so the caller must hear of it even without the store.
        if self.update(&finish).await.is_err() {
            self.cell
                .change_here(|task| {
                    if task.is_running() {
                        finish(task)
                    }
                })
                .await;
        }
    }

    /// Changes the Task unless it has been cancelled, and renews its lease.
    async fn update(&self, change: &(dyn Fn(&mut Task) + Sync)) -> Result<Arc<Task>, Refusal> {
        let while_running = |task: &mut Task| {
            if task.is_running() {
                change(task);
                task.alive_until = if task.is_running() { after(LEASE) } else { 0 };
            }
            Ok(())
        };
        self.cell.change(&self.core, &while_running).await
    }
}

fn report(task: &mut Task, notes: &VecDeque<Note>) {
    for note in notes {
        task.advance(TaskState::Working, note.clone());
    }
}
