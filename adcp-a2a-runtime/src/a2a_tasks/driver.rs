//! Sees a call to its end apart from any connection, and keeps its Task in step.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adcp_a2a_store::after;
use adcp_a2a_wire::{Data, TaskState};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::cell::{Cell, POLL_INTERVAL};
use super::record::{BACKLOG_BYTES, LEAST_BACKLOG, Note, Task};
use super::state::Tasks;
use crate::engine::{ProgressSink, Routed};
use crate::model::{Outcome, Refusal, lock};

/// How long a stored Task counts as running without word from its replica.
pub(super) const LEASE: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(5);
/// A blocking caller learns its Task's id only at the end, so the Task is stored for other replicas
/// only once it has run this long.
const FIRST_RENEWAL: Duration = Duration::from_secs(1);

/// The progress that a handler has reported and the Task doesn't show yet.
#[derive(Default)]
struct Reports {
    /// The notes and their size.
    waiting: Mutex<(VecDeque<Note>, usize)>,
    added: Notify,
}

impl ProgressSink for Reports {
    fn add(&self, text: Option<String>, json: Option<Bytes>) {
        let note = Note {
            text,
            data: json.map(Data::from_json),
        };
        let (notes, size) = &mut *lock(&self.waiting);
        *size += note.size();
        notes.push_back(note);
        while *size > BACKLOG_BYTES && notes.len() > LEAST_BACKLOG {
            *size -= notes.pop_front().map_or(0, |note| note.size());
        }
        self.added.notify_one();
    }
}

impl Reports {
    fn take(&self) -> VecDeque<Note> {
        std::mem::take(&mut *lock(&self.waiting)).0
    }
}

pub(super) struct Driver {
    tasks: Arc<Tasks>,
    reports: Arc<Reports>,
    /// The handler's own signal, which a keyed call is never given.
    cancellation: CancellationToken,
}

impl Driver {
    pub(super) fn start(
        tasks: &Arc<Tasks>,
        mut routed: Routed,
    ) -> (Self, BoxFuture<'static, Outcome>) {
        let driver = Self {
            tasks: Arc::clone(tasks),
            reports: Arc::default(),
            cancellation: routed.cancellation.clone(),
        };
        routed.progress = Some(driver.reports.clone());
        (driver, tasks.engine.run(routed))
    }

    pub(super) fn spawn(self, cell: &Arc<Cell>, work: BoxFuture<'static, Outcome>) {
        self.tasks.memory.add_running(cell);
        let (calls, cell) = (self.tasks.calls.work.clone(), Arc::clone(cell));
        calls.spawn(async move {
            let (sender, receiver) = oneshot::channel();
            // The two run concurrently, because saving progress may wait for a database lock that
            // the handler holds.
            let handle = async { drop(sender.send(work.await)) };
            let follow = async {
                self.follow(&cell, receiver).await;
                self.tasks.memory.settle(&cell, &self.tasks.limits);
            };
            tokio::join!(handle, follow);
        });
    }

    async fn follow(&self, cell: &Cell, mut ending: oneshot::Receiver<Outcome>) {
        let tasks = &self.tasks;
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
                        self.finish(cell, &outcome).await;
                    }
                    return;
                }
                () = changed => {}
                () = sleep_until(poll_at) => {
                    if Instant::now() >= renew_at {
                        renew_at = Instant::now() + RENEWAL;
                        let is_shared = tasks.are_shared();
                        drop(self.update(cell, &|task| task.needs_store |= is_shared).await);
                    } else if tasks.are_shared() {
                        drop(cell.refresh(&tasks.shelf).await);
                    }
                    poll_at = Instant::now() + POLL_INTERVAL;
                }
                () = self.reports.added.notified() => {
                    let notes = self.reports.take();
                    drop(self.update(cell, &|task| report(task, &notes)).await);
                }
            }
        }
    }

    async fn finish(&self, cell: &Cell, outcome: &Outcome) {
        let notes = self.reports.take();
        let finish = |task: &mut Task| {
            report(task, &notes);
            task.finish(outcome);
        };
        // Whatever the call did is done, so the caller must hear of it even without the store.
        if self.update(cell, &finish).await.is_err() {
            cell.change_here(|task| {
                if task.is_running() {
                    finish(task)
                }
            })
            .await;
        }
    }

    /// Changes the Task unless it has been cancelled, and renews its lease.
    async fn update(
        &self,
        cell: &Cell,
        change: &(dyn Fn(&mut Task) + Sync),
    ) -> Result<Arc<Task>, Refusal> {
        let while_running = |task: &mut Task| {
            if task.is_running() {
                change(task);
                task.alive_until = if task.is_running() { after(LEASE) } else { 0 };
            }
            Ok(())
        };
        cell.change(&self.tasks.shelf, &while_running).await
    }
}

fn report(task: &mut Task, notes: &VecDeque<Note>) {
    for note in notes {
        task.advance(TaskState::Working, note.clone());
    }
}
