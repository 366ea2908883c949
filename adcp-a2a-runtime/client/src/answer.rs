//! What an AdCP payload means, whichever protocol has carried it.

use adcp_a2a_wire::{envelope, extract};
use adcp_types::AdcpError;
use adcp_types::validation::Kind;
use serde_json::Value;

use crate::contract::{Checked, Contract, POLL};
use crate::error::ClientError;

pub(crate) const NO_REASON: &str = "the agent gave no reason";

#[derive(Debug)]
pub(crate) enum Answer {
    Done(Checked),
    Submitted(Handle, Checked),
    InputRequired(Pause),
    AuthRequired(Pause),
}

/// How work that goes on is found again.
#[derive(Clone, Debug)]
pub(crate) enum Handle {
    /// By its AdCP `task_id`.
    Adcp(String),
    /// By the id of an A2A Task that stays open, as it may without the profile.
    A2a(String),
    /// By either.
    Both {
        task_id: String,
        a2a_task_id: String,
    },
}

impl Handle {
    pub(crate) fn id(&self) -> &str {
        match self {
            Self::Adcp(id) | Self::A2a(id) | Self::Both { task_id: id, .. } => id,
        }
    }
}

/// A call that waits for its caller. Over MCP it has no ids.
#[derive(Debug, Default)]
pub(crate) struct Pause {
    pub(crate) a2a_task_id: String,
    pub(crate) context_id: String,
    pub(crate) message: Option<String>,
    pub(crate) data: Option<Value>,
}

/// Reads a payload of an agent without the profile, where its `status` alone may say that the
/// call has not ended.
pub(crate) fn of_loose_payload(contract: &Contract, data: Value) -> Result<Answer, ClientError> {
    if contract.info().is_none() || is_poll(contract, &data) {
        return of_payload(contract, data);
    }
    let pause = |data: Value| Pause {
        message: data["message"].as_str().map(str::to_owned),
        data: Some(data),
        ..Pause::default()
    };
    match (data["status"].as_str(), data["task_id"].as_str()) {
        (Some("input-required"), _) => {
            let question = contract.check(Kind::InputRequired, data)?;
            Ok(Answer::InputRequired(pause(question.json)))
        }
        (Some("auth-required"), _) => Ok(Answer::AuthRequired(pause(data))),
        (Some("working"), Some(task_id)) => {
            let handle = Handle::Adcp(task_id.to_owned());
            Ok(Answer::Submitted(
                handle,
                Checked::new(contract.clone(), data),
            ))
        }
        (Some("working"), None) => Err(ClientError::Protocol(format!(
            "it is still working on {}, and gave no task_id to poll",
            contract.task
        ))),
        _ => of_payload(contract, data),
    }
}

/// Reads the payload of a call that has ended, or the `result` of a poll.
pub(crate) fn of_payload(contract: &Contract, data: Value) -> Result<Answer, ClientError> {
    if is_poll(contract, &data) {
        return contract.check(Kind::Response, data).map(Answer::Done);
    }
    if is_failure(contract, &data)
        && let Some(error) = adcp_error(&data)
    {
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
            let answer = contract.check(Kind::Submitted, data)?;
            Ok(Answer::Submitted(Handle::Adcp(task_id), answer))
        }
        _ => contract.check(Kind::Response, data).map(Answer::Done),
    }
}

/// The `status` and the error in a poll are those of the polled work.
fn is_poll(contract: &Contract, data: &Value) -> bool {
    let reports_on_work = data["task_id"].is_string() && data["adcp_error"].is_null();
    contract.task == POLL && (data.get("task_type").is_some() || reports_on_work)
}

/// `errors` beside a result are warnings. Alone, they are the response's error arm.
fn is_failure(contract: &Contract, data: &Value) -> bool {
    let mut members = data.as_object().into_iter().flatten();
    let has_only_errors = members
        .all(|(name, member)| member.is_null() || envelope::RESPONSE.contains(&name.as_str()));
    let is_outcome = data["status"] == "submitted" || data["status"] == "rejected";
    data["adcp_error"].is_object()
        || (contract.info().is_some()
            && (data["status"] == "failed" || has_only_errors && !is_outcome))
}

pub(crate) fn adcp_error(holder: &Value) -> Option<AdcpError> {
    AdcpError::from_json(&extract::error(holder)?)
}
