//! Reads the AdCP answer, or the progress, out of an A2A Task.

use adcp_a2a_wire::{Content, Task, TaskState, extract, profile};
use adcp_types::validation::Kind;
use serde_json::{Value, json};

use crate::answer::{self, Answer, Handle, NO_REASON, Pause};
use crate::contract::{Checked, Contract};
use crate::error::ClientError;
use crate::progress::News;

pub(crate) fn answer(
    contract: &Contract,
    task: Task,
    is_profile: bool,
) -> Result<Answer, ClientError> {
    let (state, message) = (task.status.state, text(&task));
    let mut json = serde_json::to_value(&task)
        .map_err(|error| ClientError::Protocol(format!("its Task is malformed: {error}")))?;
    let Task { id, context_id, .. } = { task };
    extract::data(&json).map_err(ClientError::violation)?;
    match profile::check_task(&json) {
        // AdCP's extraction also finds a result in the status message.
        Err(violation) if is_profile && violation.label != "missing_response_datapart" => {
            return Err(ClientError::violation(violation));
        }
        _ => {}
    }
    if matches!(state, TaskState::Failed | TaskState::Rejected) {
        return Err(match answer::adcp_error(&json) {
            Some(error) => ClientError::Adcp(error),
            None => ClientError::Failed(message.unwrap_or_else(|| NO_REASON.into())),
        });
    }
    let mut data = take_data(&mut json, is_profile);
    // Before the profile, the handle could be in the metadata alone.
    let handle = &json["artifacts"][0]["metadata"]["adcp_task_id"];
    if let Some(data) = data
        .as_mut()
        .filter(|_| handle.is_string() && !state.is_interrupted())
        && data.get("task_id").is_none()
    {
        data["task_id"] = handle.clone();
        data["status"] = json!("submitted");
    }
    let pause = |data| Pause {
        a2a_task_id: id.clone(),
        context_id,
        message: message.clone(),
        data,
    };
    match (state, data) {
        (TaskState::Canceled, _) => Err(ClientError::Canceled),
        (TaskState::AuthRequired, data) => Ok(Answer::AuthRequired(pause(data))),
        (TaskState::InputRequired, data) => {
            let question = data.map(|data| contract.check(Kind::InputRequired, data));
            let question = question.transpose()?.map(|checked| checked.json);
            Ok(Answer::InputRequired(pause(question)))
        }
        (TaskState::Completed, Some(data)) if is_profile => answer::of_payload(contract, data),
        (TaskState::Completed, Some(data)) => answer::of_loose_payload(contract, data),
        (TaskState::Submitted | TaskState::Working, data) if !is_profile && !id.is_empty() => {
            Ok(open_work(contract, id, state, data, message))
        }
        (state, _) => Err(ClientError::Protocol(format!(
            "its Task is in {} without an AdCP response in a data part",
            state.as_str()
        ))),
    }
}

/// Without the profile, work that awaits a person may keep its A2A Task open.
fn open_work(
    contract: &Contract,
    a2a_task_id: String,
    state: TaskState,
    data: Option<Value>,
    message: Option<String>,
) -> Answer {
    let mut data = data.unwrap_or_else(|| json!({}));
    if let Some(members) = data.as_object_mut() {
        members.entry("status").or_insert(json!(state.short_name()));
        if let Some(message) = message {
            members.entry("message").or_insert(json!(message));
        }
    }
    let handle = match data["task_id"].as_str() {
        Some(task_id) => Handle::Both {
            task_id: task_id.to_owned(),
            a2a_task_id,
        },
        None => Handle::A2a(a2a_task_id),
    };
    Answer::Submitted(handle, Checked::new(contract.clone(), data))
}

/// Moves the payload out of a Task, since a copy would double the memory that an answer takes.
/// Without the profile it may be in any artifact.
fn take_data(task: &mut Value, is_profile: bool) -> Option<Value> {
    let extracted = extract::data(task).ok().flatten().map(std::ptr::from_ref);
    let mut parts = Vec::new();
    for (name, member) in task.as_object_mut()? {
        let holders = match (name.as_str(), member) {
            ("artifacts", Value::Array(artifacts)) => artifacts.iter_mut().collect(),
            ("status", status) => Vec::from_iter(status.get_mut("message")),
            _ => continue,
        };
        let lists = holders
            .into_iter()
            .filter_map(|it| it.get_mut("parts")?.as_array_mut());
        parts.extend(lists.flatten().filter_map(|part| part.get_mut("data")));
    }
    let data = match extracted {
        Some(extracted) => parts
            .into_iter()
            .find(|data| std::ptr::eq(&**data, extracted)),
        None => parts
            .into_iter()
            .rfind(|data| !is_profile && data.is_object()),
    };
    data.map(Value::take)
}

pub(crate) fn news(contract: &Contract, task: &Task) -> News {
    let parts = task
        .status
        .message
        .iter()
        .flat_map(|message| &message.parts);
    let data = parts.filter_map(|part| part.as_data()?.parse().ok()).next();
    // Progress is advice. Failing on an invalid one would lose the result.
    let data = data.and_then(|data| contract.check(Kind::Working, data).ok()?.flawless().ok());
    News {
        status: task.status.state.short_name().to_owned(),
        a2a_task_id: Some(task.id.clone()),
        message: text(task),
        data: data.map(|checked| checked.json).unwrap_or_default(),
    }
}

/// The agent's words about a Task, which are for display alone.
fn text(task: &Task) -> Option<String> {
    let in_status = task
        .status
        .message
        .iter()
        .flat_map(|message| &message.parts);
    let in_artifacts = task.artifacts.iter().flat_map(|artifact| &artifact.parts);
    in_status
        .chain(in_artifacts)
        .find_map(|part| match &part.content {
            Content::Text(text) => Some(text.clone()),
            _ => None,
        })
}
