//! The parameters and results of the methods. Those of a GET also read from a query string.

use serde::{Deserialize, Serialize};

use crate::lenient::{boolean, count, integer, is_false, non_empty, or_default};
use crate::{Message, Task, TaskState};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SendMessageRequest {
    #[serde(deserialize_with = "or_default")]
    pub message: Message,
    #[serde(deserialize_with = "or_default")]
    pub configuration: SendConfiguration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SendConfiguration {
    #[serde(alias = "accepted_output_modes", deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted_output_modes: Vec<String>,
    #[serde(
        alias = "task_push_notification_config",
        skip_serializing_if = "Option::is_none"
    )]
    pub task_push_notification_config: Option<PushConfig>,
    #[serde(alias = "history_length", deserialize_with = "integer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_length: Option<i32>,
    #[serde(alias = "return_immediately", deserialize_with = "boolean")]
    #[serde(skip_serializing_if = "is_false")]
    pub return_immediately: bool,
}

/// The parameters of `GetTask`, `CancelTask` and `SubscribeToTask`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskRequest {
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(alias = "history_length", deserialize_with = "integer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_length: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListTasksRequest {
    #[serde(alias = "context_id", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_id: Option<String>,
    /// `Unspecified` matches every state.
    #[serde(skip_serializing_if = "is_unspecified")]
    pub status: TaskState,
    #[serde(alias = "status_timestamp_after", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_timestamp_after: Option<String>,
    #[serde(alias = "page_size", deserialize_with = "integer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_size: Option<i32>,
    #[serde(alias = "page_token", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_token: Option<String>,
    #[serde(alias = "history_length", deserialize_with = "integer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_length: Option<i32>,
    #[serde(alias = "include_artifacts", deserialize_with = "boolean")]
    #[serde(skip_serializing_if = "is_false")]
    pub include_artifacts: bool,
}

fn is_unspecified(state: &TaskState) -> bool {
    *state == TaskState::Unspecified
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListTasksResponse {
    #[serde(deserialize_with = "or_default")]
    pub tasks: Vec<Task>,
    /// Empty on the last page.
    #[serde(alias = "next_page_token", deserialize_with = "or_default")]
    pub next_page_token: String,
    #[serde(alias = "page_size", deserialize_with = "count")]
    pub page_size: i32,
    #[serde(alias = "total_size", deserialize_with = "count")]
    pub total_size: i32,
}

/// A2A's `TaskPushNotificationConfig`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PushConfig {
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub id: Option<String>,
    #[serde(alias = "task_id", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub url: String,
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authentication: Option<AuthenticationInfo>,
}

impl std::fmt::Debug for PushConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PushConfig")
            .field("id", &self.id)
            .field("task_id", &self.task_id)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AuthenticationInfo {
    #[serde(deserialize_with = "or_default")]
    pub scheme: String,
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub credentials: Option<String>,
}

impl std::fmt::Debug for AuthenticationInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AuthenticationInfo")
            .field("scheme", &self.scheme)
            .finish_non_exhaustive()
    }
}

/// The parameters that get or delete one push config.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PushConfigRequest {
    #[serde(alias = "task_id", deserialize_with = "or_default")]
    pub task_id: String,
    #[serde(deserialize_with = "or_default")]
    pub id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListPushConfigsRequest {
    #[serde(alias = "task_id", deserialize_with = "or_default")]
    pub task_id: String,
    #[serde(alias = "page_size", deserialize_with = "integer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_size: Option<i32>,
    #[serde(alias = "page_token", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_token: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListPushConfigsResponse {
    #[serde(deserialize_with = "or_default")]
    pub configs: Vec<PushConfig>,
    #[serde(alias = "next_page_token", deserialize_with = "or_default")]
    pub next_page_token: String,
}
