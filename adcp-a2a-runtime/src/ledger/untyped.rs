//! Finishing any Submitted task with JSON, for a tool that doesn't know its type.

use std::fmt;

use adcp_a2a_store::{Database, Transaction};
use adcp_types::{AdcpError, TaskStatus};
use serde_json::Value;

use super::completion::Open;
use super::completion_error::CompletionError;
use crate::model::Body;

/// An unfinished AdCP task of any type. It is like an [`OpenTask`](crate::OpenTask), but its
/// request and response are JSON.
pub struct UntypedTask(Open);

impl UntypedTask {
    /// The unfinished task with this id, whoever its caller is.
    pub async fn find(database: &Database, task_id: &str) -> Result<Self, CompletionError> {
        Open::find(database, task_id, None).await.map(Self)
    }

    /// The skill that was called, such as `create_media_buy`.
    pub fn skill(&self) -> &str {
        self.0.task.call.skill.id
    }

    /// The principal of the caller who submitted it.
    pub fn principal(&self) -> &str {
        &self.0.task.key.principal
    }

    /// The request that was submitted.
    pub fn request(&self) -> &Value {
        self.0.task.call.whole_input()
    }

    /// For your own tables. It is committed with the task's end, or not at all.
    pub fn transaction(&self) -> &Transaction {
        &self.0.transaction
    }

    /// Finishes the task with its response, which is first checked against the task's schema.
    pub async fn complete(self, response: Value) -> Result<(), CompletionError> {
        let ending = self.0.task.answered(Body::Json(final_response(response)?));
        let ending = ending.map_err(|error| CompletionError::invalid(&error))?;
        self.0.finish(ending).await
    }

    /// Finishes the task as `failed`: the work was tried, and didn't succeed.
    pub async fn fail(self, error: AdcpError) -> Result<(), CompletionError> {
        self.0.refuse(TaskStatus::Failed, &error).await
    }

    /// Finishes the task as `rejected`: the seller declines it.
    pub async fn reject(self, error: AdcpError) -> Result<(), CompletionError> {
        self.0.refuse(TaskStatus::Rejected, &error).await
    }
}

impl fmt::Debug for UntypedTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UntypedTask")
            .field(&self.0.task.key)
            .finish()
    }
}

/// A task's schema also takes a Submitted answer or an error, which would be stored as a success.
pub(super) fn final_response(mut response: Value) -> Result<Value, CompletionError> {
    let Some(members) = response.as_object_mut() else {
        return Err(CompletionError::Invalid("a response is an object".into()));
    };
    let status = members.entry("status").or_insert("completed".into());
    if status != "completed" && status != "rejected" {
        return Err(CompletionError::Invalid(format!(
            "the response's status is {status}, and must be \"completed\" or \"rejected\""
        )));
    }
    let is_completed = status == "completed";
    let is_content =
        |name: &String| !["errors", "status", "message", "context", "ext"].contains(&name.as_str());
    let has_only_errors = members.contains_key("errors") && !members.keys().any(is_content);
    if is_completed && (has_only_errors || members.contains_key("adcp_error")) {
        return Err(CompletionError::Invalid(
            "the response is an error: fail the task, or release the claim".into(),
        ));
    }
    Ok(response)
}
