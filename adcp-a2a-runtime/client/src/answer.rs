//! Reads the AdCP answer out of a Task, and checks it against its schema.

use adcp_a2a_wire::{Content, Task, TaskState, extract, profile};
use adcp_types::AdcpError;
use adcp_types::validation::Kind;
use serde_json::{Value, json};

use crate::ClientError;
use crate::negotiate::release_named;
use crate::request::{Contract, POLL};

/// The members that any response may have, whatever its task.
const ENVELOPE: [&str; 12] = [
    "adcp_major_version",
    "adcp_version",
    "context",
    "context_id",
    "errors",
    "ext",
    "governance_context",
    "message",
    "replayed",
    "status",
    "task_id",
    "timestamp",
];

/// A response that has passed its schema.
#[derive(Debug)]
pub struct Checked {
    pub(crate) contract: Contract,
    pub(crate) json: Value,
}

#[derive(Debug)]
pub(crate) enum Answer {
    Done(Checked),
    Submitted { task_id: String, json: Value },
    InputRequired(Option<Value>),
    AuthRequired(Option<Value>),
}

pub(crate) fn of_task(
    contract: &Contract,
    task: &Task,
    is_profile: bool,
) -> Result<Answer, ClientError> {
    let json = serde_json::to_value(task)
        .map_err(|error| ClientError::Protocol(format!("its Task is malformed: {error}")))?;
    let data = extract::data(&json).map_err(ClientError::violation)?;
    match profile::check_task(&json) {
        // AdCP's extraction also finds a result in the status message.
        Err(violation) if is_profile && violation.label != "missing_response_datapart" => {
            return Err(ClientError::violation(violation));
        }
        _ => {}
    }
    let failure = || match adcp_error(&json) {
        Some(error) => ClientError::Adcp(error),
        None => {
            ClientError::Failed(text(task).unwrap_or_else(|| "the agent gave no reason".into()))
        }
    };
    match (task.status.state, data) {
        (TaskState::Failed | TaskState::Rejected, _) => Err(failure()),
        (TaskState::Canceled, _) => Err(ClientError::Canceled),
        (TaskState::AuthRequired, _) => Ok(Answer::AuthRequired(data.cloned())),
        (TaskState::InputRequired, _) => {
            let question = data.map(|data| check(contract, Kind::InputRequired, data.clone()));
            Ok(Answer::InputRequired(
                question.transpose()?.map(|checked| checked.json),
            ))
        }
        (TaskState::Completed, Some(data)) => {
            let mut data = data.clone();
            // Before the profile, the handle could be in the metadata alone.
            let handle = &json["artifacts"][0]["metadata"]["adcp_task_id"];
            if handle.is_string() && data.get("task_id").is_none() {
                data["task_id"] = handle.clone();
                data["status"] = json!("submitted");
            }
            of_payload(contract, data)
        }
        (state, _) => Err(ClientError::Protocol(format!(
            "its Task is in {} without an AdCP response in a data part",
            state.as_str()
        ))),
    }
}

/// Reads the payload of a completed Task, or the `result` of a poll.
pub(crate) fn of_payload(contract: &Contract, data: Value) -> Result<Answer, ClientError> {
    // The `status` and the error in a poll are those of the polled work.
    if contract.task == POLL && data.get("task_type").is_some() {
        return check(contract, Kind::Response, data).map(Answer::Done);
    }
    if let Some(error) = adcp_error(&data).filter(|_| is_failure(contract, &data)) {
        return Err(ClientError::Adcp(error));
    }
    match contract.info() {
        Some(info) if data["status"] == "submitted" => {
            let task_id = data["task_id"]
                .as_str()
                .filter(|_| info.can_submit)
                .map(str::to_owned);
            let task_id = task_id.ok_or_else(|| {
                let why = if info.can_submit {
                    "without a task_id"
                } else {
                    "which that task can't"
                };
                ClientError::Protocol(format!("it answered {} with Submitted, {why}", info.name))
            })?;
            let json = check(contract, Kind::Submitted, data)?.json;
            Ok(Answer::Submitted { task_id, json })
        }
        _ => check(contract, Kind::Response, data).map(Answer::Done),
    }
}

/// `errors` beside a result are warnings. Alone, they are the response's error arm.
fn is_failure(contract: &Contract, data: &Value) -> bool {
    let mut members = data
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    let has_only_errors = members.all(|member| ENVELOPE.contains(&member.as_str()));
    let is_outcome = data["status"] == "submitted" || data["status"] == "rejected";
    data["adcp_error"].is_object()
        || (contract.info().is_some()
            && (data["status"] == "failed" || has_only_errors && !is_outcome))
}

pub(crate) fn adcp_error(holder: &Value) -> Option<AdcpError> {
    AdcpError::from_json(&extract::error(holder)?)
}

/// Validates a payload against the release that it says it is in.
pub(crate) fn check(
    contract: &Contract,
    kind: Kind,
    mut json: Value,
) -> Result<Checked, ClientError> {
    let served = json["adcp_version"].as_str().and_then(release_named);
    let contract = Contract {
        task: contract.task.clone(),
        release: served.unwrap_or(contract.release),
    };
    if let Some(schema) = contract.schema(kind) {
        let mut verdict = schema.validate(&json);
        // A missing `status` means completed. Some schemas demand the member, and some refuse it.
        if verdict.is_err() && kind == Kind::Response && json.get("status").is_none() {
            json["status"] = json!("completed");
            verdict = verdict.or_else(|_| schema.validate(&json));
        }
        if let Err(issues) = verdict {
            return Err(ClientError::InvalidResponse {
                task: contract.task,
                issues,
                response: Box::new(json),
            });
        }
    }
    Ok(Checked { contract, json })
}

/// The agent's words about a Task, which are for display alone.
pub(crate) fn text(task: &Task) -> Option<String> {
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
