//! Tasks, their states, and the events that change them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::lenient::{boolean, enum_number, is_false, non_empty, or_default};
use crate::{Message, Object, Part};

/// The state of an A2A Task. That of a submitted AdCP operation is a separate matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskState {
    /// Not set.
    #[default]
    Unspecified,
    /// The handler has not started.
    Submitted,
    /// The handler is running.
    Working,
    /// The handler has returned a response.
    Completed,
    /// The handler has returned an error.
    Failed,
    /// The caller has cancelled the Task.
    Canceled,
    /// The Task waits for a continuation.
    InputRequired,
    /// The agent has refused the Task.
    Rejected,
    /// The Task waits for further credentials.
    AuthRequired,
}

impl TaskState {
    // All three lists are in the order of the protobuf numbers.
    const ALL: [Self; 9] = [
        Self::Unspecified,
        Self::Submitted,
        Self::Working,
        Self::Completed,
        Self::Failed,
        Self::Canceled,
        Self::InputRequired,
        Self::Rejected,
        Self::AuthRequired,
    ];
    const NAMES: [&str; 9] = [
        "TASK_STATE_UNSPECIFIED",
        "TASK_STATE_SUBMITTED",
        "TASK_STATE_WORKING",
        "TASK_STATE_COMPLETED",
        "TASK_STATE_FAILED",
        "TASK_STATE_CANCELED",
        "TASK_STATE_INPUT_REQUIRED",
        "TASK_STATE_REJECTED",
        "TASK_STATE_AUTH_REQUIRED",
    ];
    const SHORT_NAMES: [&str; 9] = [
        "unknown",
        "submitted",
        "working",
        "completed",
        "failed",
        "canceled",
        "input-required",
        "rejected",
        "auth-required",
    ];

    /// The name in A2A 1.0, such as `TASK_STATE_INPUT_REQUIRED`.
    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The name in A2A 0.3 and in AdCP, such as `input-required`.
    pub fn short_name(self) -> &'static str {
        Self::SHORT_NAMES[self as usize]
    }

    /// Reads either name. Gives nothing for an unspecified or unknown state.
    #[doc(hidden)]
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_prefix("TASK_STATE_").unwrap_or(name);
        let name = name.to_ascii_lowercase().replace('_', "-");
        Self::ALL[1..]
            .iter()
            .copied()
            .find(|state| state.short_name() == name)
    }

    /// Whether the Task has ended for good.
    pub fn is_terminal(self) -> bool {
        matches!(
            self,
            Self::Completed | Self::Failed | Self::Canceled | Self::Rejected
        )
    }

    /// Whether the Task waits for its caller.
    pub fn is_interrupted(self) -> bool {
        matches!(self, Self::InputRequired | Self::AuthRequired)
    }
}

impl Serialize for TaskState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for TaskState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        enum_number(deserializer, &Self::NAMES).map(|number| Self::ALL[number])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskStatus {
    pub state: TaskState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
    /// RFC 3339 in UTC, ending in `Z`.
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub timestamp: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Artifact {
    #[serde(alias = "artifact_id", deserialize_with = "or_default")]
    pub artifact_id: String,
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
}

impl Artifact {
    pub fn new(artifact_id: impl Into<String>, parts: Vec<Part>) -> Self {
        Self {
            artifact_id: artifact_id.into(),
            parts,
            ..Self::default()
        }
    }
}

/// Empty `artifacts` and `history` are left out when written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(alias = "context_id", deserialize_with = "or_default")]
    pub context_id: String,
    #[serde(deserialize_with = "or_default")]
    pub status: TaskStatus,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
}

impl Task {
    /// Folds one event of a stream into the Task, since no single update has both state and result.
    pub fn apply(&mut self, event: StreamResponse) {
        match event {
            StreamResponse::Task(task) => *self = task,
            StreamResponse::Message(message) => self.history.push(message),
            StreamResponse::StatusUpdate(update) => {
                self.adopt_ids(update.task_id, update.context_id);
                self.status = update.status;
            }
            StreamResponse::ArtifactUpdate(update) => {
                self.adopt_ids(update.task_id, update.context_id);
                let id = &update.artifact.artifact_id;
                match self
                    .artifacts
                    .iter_mut()
                    .find(|known| known.artifact_id == *id)
                {
                    Some(known) if update.append => known.parts.extend(update.artifact.parts),
                    Some(known) => *known = update.artifact,
                    None => self.artifacts.push(update.artifact),
                }
            }
        }
    }

    fn adopt_ids(&mut self, id: String, context_id: String) {
        if self.id.is_empty() {
            self.id = id;
            self.context_id = context_id;
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StatusUpdate {
    #[serde(alias = "task_id", deserialize_with = "or_default")]
    pub task_id: String,
    #[serde(alias = "context_id", deserialize_with = "or_default")]
    pub context_id: String,
    #[serde(deserialize_with = "or_default")]
    pub status: TaskStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ArtifactUpdate {
    #[serde(alias = "task_id", deserialize_with = "or_default")]
    pub task_id: String,
    #[serde(alias = "context_id", deserialize_with = "or_default")]
    pub context_id: String,
    #[serde(deserialize_with = "or_default")]
    pub artifact: Artifact,
    #[serde(deserialize_with = "boolean", skip_serializing_if = "is_false")]
    pub append: bool,
    #[serde(alias = "last_chunk", deserialize_with = "boolean")]
    #[serde(skip_serializing_if = "is_false")]
    pub last_chunk: bool,
}

/// An event of a stream or a push. The first two arms are also the results of `SendMessage`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", try_from = "StreamMembers")]
pub enum StreamResponse {
    Task(Task),
    Message(Message),
    StatusUpdate(StatusUpdate),
    ArtifactUpdate(ArtifactUpdate),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a stream event")]
struct StreamMembers {
    task: Option<Task>,
    message: Option<Message>,
    #[serde(alias = "status_update")]
    status_update: Option<StatusUpdate>,
    #[serde(alias = "artifact_update")]
    artifact_update: Option<ArtifactUpdate>,
}

impl TryFrom<StreamMembers> for StreamResponse {
    type Error = &'static str;

    fn try_from(event: StreamMembers) -> Result<Self, Self::Error> {
        match (
            event.task,
            event.message,
            event.status_update,
            event.artifact_update,
        ) {
            (Some(task), None, None, None) => Ok(Self::Task(task)),
            (None, Some(message), None, None) => Ok(Self::Message(message)),
            (None, None, Some(update), None) => Ok(Self::StatusUpdate(update)),
            (None, None, None, Some(update)) => Ok(Self::ArtifactUpdate(update)),
            _ => Err("expected exactly one of task, message, statusUpdate and artifactUpdate"),
        }
    }
}
