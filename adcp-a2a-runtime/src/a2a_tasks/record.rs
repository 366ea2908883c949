//! An A2A Task as the server keeps it, in memory and in the store.
//!
//! It has no history: a request may hold webhook credentials, and each continuation is whole.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use adcp_a2a_store::{A2aTask, now};
use adcp_a2a_wire::{self as wire, Data, ErrorKind, Part, PushConfig, StreamResponse, TaskState};
use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};

use crate::model::{Outcome, OutcomeKind, Refusal};

/// How far a reader may fall behind before it misses progress reports.
pub(super) const BACKLOG_BYTES: usize = 128 * 1024;
/// This many reports are kept whatever their size, so that a reader that keeps up misses none.
pub(super) const LEAST_BACKLOG: usize = 4;
/// What a status and a Task cost in memory beyond their text.
const STATUS_OVERHEAD: usize = 160;
const TASK_OVERHEAD: usize = 800;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) context_id: String,
    pub(crate) skill: String,
    pub(super) status: Status,
    /// The statuses before the present one, oldest first, for readers that lag.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    pub(super) earlier: VecDeque<Arc<Status>>,
    pub(super) result: Option<Data>,
    /// The handle of a Submitted answer, which only A2A 0.3 repeats outside the result.
    pub(crate) adcp_task_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) pushes: Vec<PushConfig>,
    /// Whether the running call has an idempotency key, and so goes on when cancelled.
    pub(super) is_keyed: bool,
    /// A running Task past this time has lost its replica.
    pub(super) alive_until: i64,
    /// The version in the store; 0 while the Task is only in memory.
    #[serde(skip)]
    pub(super) version: i64,
    /// Whether the next change goes to the store, if there is one.
    #[serde(skip)]
    pub(super) needs_store: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) sequence: u64,
    pub(super) state: TaskState,
    pub(super) at: i64,
    pub(super) note: Note,
}

/// The parts of a status message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) text: Option<String>,
    pub(super) data: Option<Data>,
}

impl Note {
    pub(super) fn size(&self) -> usize {
        let data = self.data.as_ref().map_or(0, |data| data.as_bytes().len());
        STATUS_OVERHEAD + self.text.as_ref().map_or(0, String::len) + data
    }
}

/// A version 7 UUID with the fraction of its millisecond, so that ids sort as they were made.
pub(super) fn new_id() -> String {
    let time = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let fraction = (time.subsec_micros() % 1000 * 4) as u16;
    let mut rest: [u8; 10] = rand::random();
    rest[..2].copy_from_slice(&fraction.to_be_bytes());
    let id = uuid::Builder::from_unix_timestamp_millis(time.as_millis() as u64, &rest).into_uuid();
    id.hyphenated()
        .encode_lower(&mut uuid::Uuid::encode_buffer())
        .to_owned()
}

impl Task {
    pub(super) fn working(skill: &str, context_id: Option<String>) -> Self {
        Self {
            id: new_id(),
            context_id: context_id.unwrap_or_else(new_id),
            skill: skill.to_owned(),
            status: Status {
                sequence: 0,
                state: TaskState::Working,
                at: now(),
                note: Note::default(),
            },
            earlier: VecDeque::new(),
            result: None,
            adcp_task_id: None,
            pushes: Vec::new(),
            is_keyed: false,
            alive_until: 0,
            version: 0,
            needs_store: false,
        }
    }

    pub(crate) fn state(&self) -> TaskState {
        self.status.state
    }

    pub(super) fn is_running(&self) -> bool {
        self.state() == TaskState::Working
    }

    pub(super) fn advance(&mut self, state: TaskState, note: Note) {
        let at = now().max(self.status.at);
        let next = Status {
            sequence: self.status.sequence + 1,
            state,
            at,
            note,
        };
        let previous = std::mem::replace(&mut self.status, next);
        // Every stream opens with a snapshot, so none ever needs the first status.
        if previous.sequence > 0 {
            self.earlier.push_back(Arc::new(previous));
        }
    }

    pub(super) fn trim_backlog(&mut self) {
        let mut size: usize = self.earlier.iter().map(|status| status.note.size()).sum();
        while size > BACKLOG_BYTES && self.earlier.len() > LEAST_BACKLOG {
            size -= self
                .earlier
                .pop_front()
                .map_or(0, |status| status.note.size());
        }
    }

    pub(super) fn finish(&mut self, outcome: &Outcome) {
        let data = Some(Data::from_json(outcome.json.clone()));
        let state = match &outcome.kind {
            OutcomeKind::InputRequired => {
                self.needs_store = true;
                return self.advance(TaskState::InputRequired, Note { text: None, data });
            }
            OutcomeKind::Submitted { task_id } => {
                self.needs_store = true;
                self.adcp_task_id = Some(task_id.clone());
                TaskState::Completed
            }
            OutcomeKind::Completed => TaskState::Completed,
            OutcomeKind::Failed(_) => TaskState::Failed,
        };
        self.result = data;
        self.advance(state, Note::default());
    }

    /// The statuses that came after the one numbered `seen`.
    pub(super) fn statuses_after(&self, seen: u64) -> impl Iterator<Item = &Status> {
        let all = self.earlier.iter().map(Arc::as_ref).chain([&self.status]);
        all.filter(move |status| status.sequence > seen)
    }

    pub(super) fn expires_at(&self, kept: Duration) -> i64 {
        self.status
            .at
            .max(self.alive_until)
            .saturating_add(kept.as_millis() as i64)
    }

    /// Roughly the memory that the Task holds.
    pub(crate) fn size(&self) -> usize {
        let push_size = |push: &PushConfig| {
            STATUS_OVERHEAD + serde_json::to_vec(push).map_or(0, |json| json.len())
        };
        TASK_OVERHEAD
            + self.context_id.len()
            + self
                .result
                .as_ref()
                .map_or(0, |result| result.as_bytes().len())
            + self
                .statuses_after(0)
                .map(|status| status.note.size())
                .sum::<usize>()
            + self.pushes.iter().map(push_size).sum::<usize>()
    }

    pub(crate) fn to_wire(&self) -> wire::Task {
        wire::Task {
            id: self.id.clone(),
            context_id: self.context_id.clone(),
            status: self.wire_status(&self.status),
            artifacts: self.artifact().into_iter().collect(),
            ..Default::default()
        }
    }

    fn artifact(&self) -> Option<wire::Artifact> {
        Some(wire::Artifact::new(
            "adcp-result",
            vec![Part::data(self.result.clone()?)],
        ))
    }

    pub(super) fn artifact_update(&self) -> Option<StreamResponse> {
        Some(StreamResponse::ArtifactUpdate(wire::ArtifactUpdate {
            task_id: self.id.clone(),
            context_id: self.context_id.clone(),
            artifact: self.artifact()?,
            append: false,
            last_chunk: true,
        }))
    }

    pub(super) fn status_update(&self, status: &Status) -> StreamResponse {
        StreamResponse::StatusUpdate(wire::StatusUpdate {
            task_id: self.id.clone(),
            context_id: self.context_id.clone(),
            status: self.wire_status(status),
        })
    }

    fn wire_status(&self, status: &Status) -> wire::TaskStatus {
        let Note { text, data } = status.note.clone();
        let parts: Vec<_> = text
            .map(Part::text)
            .into_iter()
            .chain(data.map(Part::data))
            .collect();
        let message = (!parts.is_empty()).then(|| wire::Message {
            task_id: Some(self.id.clone()),
            context_id: Some(self.context_id.clone()),
            ..wire::Message::new(
                format!("{}-{}", self.id, status.sequence),
                wire::Role::Agent,
                parts,
            )
        });
        let time = DateTime::from_timestamp_millis(status.at);
        let timestamp = time.map(|time| time.to_rfc3339_opts(SecondsFormat::Millis, true));
        wire::TaskStatus {
            state: status.state,
            message,
            timestamp,
        }
    }

    pub(super) fn to_row(&self, principal: &str, kept: Duration) -> Result<A2aTask, Refusal> {
        let mut body = Vec::with_capacity(self.size());
        serde_json::to_writer(&mut body, self).map_err(unreadable)?;
        Ok(A2aTask {
            id: self.id.clone(),
            principal: principal.to_owned(),
            context_id: self.context_id.clone(),
            state: self.state() as i32,
            updated_at: self.status.at,
            expires_at: self.expires_at(kept),
            version: self.version,
            body,
        })
    }

    pub(super) fn from_row(row: &A2aTask) -> Result<Self, Refusal> {
        let task: Self = serde_json::from_slice(&row.body).map_err(unreadable)?;
        Ok(Self {
            version: row.version,
            needs_store: true,
            ..task
        })
    }
}

fn unreadable(cause: serde_json::Error) -> Refusal {
    tracing::error!(%cause, "a stored A2A Task is malformed");
    Refusal::new(ErrorKind::Internal, "the Task can't be read")
}
