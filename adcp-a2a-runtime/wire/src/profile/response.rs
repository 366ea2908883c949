//! How a response must be carried. Whether it fits its task's schema is the validator's question.

use serde_json::Value;

use super::Violation;
use crate::TaskState;
use crate::extract::{self, data_parts, items};

/// Checks the result of `SendMessage`.
pub fn check_response(result: &Value) -> Result<(), Violation> {
    response_task(result).and_then(check_task)
}

/// The Task that the result of `SendMessage` must hold.
pub fn response_task(result: &Value) -> Result<&Value, Violation> {
    let task = Some(&result["task"]).filter(|task| task.is_object() && result["message"].is_null());
    task.ok_or_else(|| {
        Violation::new(
            "invalid_send_message_response",
            "the result of SendMessage must be {\"task\": ...}",
        )
    })
}

/// Checks a bare Task, such as one that a stream's events were folded into.
pub fn check_task(task: &Value) -> Result<(), Violation> {
    let has_id = task["id"].as_str().is_some_and(|id| !id.is_empty());
    let Some(state) = extract::state(task).filter(|_| has_id) else {
        return Err(Violation::new(
            "invalid_task",
            "a Task needs an id and a known status.state",
        ));
    };
    let artifacts = || items(&task["artifacts"]);
    let handle = artifacts()
        .flat_map(data_parts)
        .find(|data| is_submitted(data))
        .map(|data| &data["task_id"]);
    if handle.is_some() && state != TaskState::Completed {
        return Err(Violation::new(
            "submitted_handler_return_not_a2a_completed",
            "a Submitted response must complete its A2A Task",
        ));
    }

    let message = &task["status"]["message"];
    let parts = artifacts()
        .chain([message])
        .flat_map(|holder| items(&holder["parts"]));
    let mut metadata = artifacts()
        .chain([task, message])
        .chain(parts)
        .filter_map(|holder| holder["metadata"].as_object())
        .flatten();
    if metadata.any(|(key, value)| key == "adcp_task_id" || Some(value) == handle) {
        return Err(Violation::new(
            "adcp_task_id_metadata_duplication",
            "the AdCP task_id belongs in the data part alone, not in A2A metadata",
        ));
    }

    extract::data(task)?;
    if state == TaskState::Completed && data_parts(&task["artifacts"][0]).next().is_none() {
        return Err(Violation::new(
            "missing_response_datapart",
            "a completed Task needs an artifact with the response in a data part",
        ));
    }
    Ok(())
}

/// A poll's `status` is that of the polled operation, and it has `task_type` beside it.
fn is_submitted(data: &Value) -> bool {
    data["status"] == "submitted" && data["task_id"].is_string() && data.get("task_type").is_none()
}
