//! A Task as a stream of events.
//!
//! A reader holds only its place in the Task's own bounded backlog, so a slow or vanished one
//! neither blocks the handler nor makes anything grow.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adcp_a2a_wire::StreamResponse;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use super::cell::{Cell, POLL_INTERVAL};
use super::record::Task;
use super::state::Tasks;
use crate::model::{ANSWER_COPIES, Held, Hold, Limits, Origin, Permit, Refusal, Share};

/// A caller may subscribe to a paused Task and then continue it. If it doesn't, the stream closes,
/// as every stream does on a Task that waits for input.
const CONTINUATION_WAIT: Duration = Duration::from_secs(3);

/// Each event comes with the Task as it then was.
pub(crate) type Events = BoxStream<'static, (StreamResponse, Arc<Task>)>;

struct Reader {
    tasks: Arc<Tasks>,
    cell: Arc<Cell>,
    /// The sequence number of the last status sent.
    seen: u64,
    has_sent_artifact: bool,
    is_done: bool,
    /// Set while the Task is still paused as it was when the stream opened.
    gives_up_at: Option<Instant>,
    seat: Seat,
}

/// What an open stream takes of its caller's shares.
pub(super) struct Seat {
    _permit: Option<Permit>,
    share: Option<Share>,
    /// For the reader's own copy of the Task.
    _memory: Hold,
}

impl Seat {
    pub(super) fn of(origin: &Origin, limits: &Limits, task_bytes: usize) -> Result<Self, Refusal> {
        let share = origin.room.as_ref().map(|room| room.share.clone());
        let memory = share
            .as_ref()
            .map(|share| share.take_for_answer(task_bytes))
            .transpose();
        Ok(Self {
            _permit: origin.hold(Held::Stream, limits)?,
            _memory: memory.map_err(Refusal::for_now)?.unwrap_or_default(),
            share,
        })
    }
}

/// Opens with `first`, and closes when the Task ends or asks for input.
pub(super) fn follow(tasks: Arc<Tasks>, cell: Arc<Cell>, first: Arc<Task>, seat: Seat) -> Events {
    let reader = Reader {
        tasks,
        cell,
        seen: first.status.sequence,
        has_sent_artifact: false,
        is_done: false,
        gives_up_at: (!first.is_running()).then(|| Instant::now() + CONTINUATION_WAIT),
        seat,
    };
    let updates = stream::unfold(reader, |mut reader| async {
        Some((reader.next().await?, reader))
    });
    stream::iter([(StreamResponse::Task(first.to_wire()), first)])
        .chain(updates)
        .boxed()
}

impl Reader {
    async fn next(&mut self) -> Option<(StreamResponse, Arc<Task>)> {
        let cell = Arc::clone(&self.cell);
        while !self.is_done {
            let changed = cell.changed.notified();
            let task = cell.current();
            if let Some(event) = self.take_event(&task) {
                // Many streams may follow one Task, and each writes a copy of its result.
                if let Some(share) = &self.seat.share {
                    drop(share.wait_for(task.size() * ANSWER_COPIES).await);
                }
                return Some((event, task));
            }
            if tokio::time::timeout(POLL_INTERVAL, changed).await.is_err() {
                let has_waited_enough = self.gives_up_at.is_some_and(|time| time <= Instant::now());
                self.is_done = has_waited_enough || !self.poll_other_replica(&task).await;
            }
        }
        None
    }

    fn take_event(&mut self, task: &Task) -> Option<StreamResponse> {
        let status = task.statuses_after(self.seen).next()?;
        if status.state.is_terminal()
            && !std::mem::replace(&mut self.has_sent_artifact, true)
            && let Some(artifact) = task.artifact_update()
        {
            return Some(artifact);
        }
        self.seen = status.sequence;
        self.gives_up_at = None;
        self.is_done = status.state.is_terminal() || status.state.is_interrupted();
        Some(task.status_update(status))
    }

    /// Learns what the replica that runs the Task has done, and returns whether the stream goes on.
    /// It ends when this replica stops, and the caller can subscribe at another.
    async fn poll_other_replica(&self, task: &Task) -> bool {
        let Self { tasks, cell, .. } = self;
        if !cell.is_stored()
            || tasks
                .memory
                .get(&cell.principal, &task.id, &tasks.limits)
                .is_some_and(|own| Arc::ptr_eq(&own, cell))
        {
            return true;
        }
        !tasks.calls.stop.is_cancelled()
            && cell.refresh(&tasks.shelf).await.is_ok()
            && cell.fail_if_abandoned(&tasks.shelf).await.is_ok()
    }
}
