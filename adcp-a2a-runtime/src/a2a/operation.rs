//! A method with its parameters, read and checked for shape.

use adcp_a2a_wire::{
    A2aError, ListPushConfigsRequest, ListTasksRequest, Method, PushConfig, PushConfigRequest,
    SendMessageRequest, TaskRequest, profile,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Limits;
use crate::error::Refusal;
use crate::http::check_shape;
use crate::pipeline::Invocation;
use crate::service::Core;
use crate::tasks::{self, Message};

pub(super) enum Operation {
    Send {
        message: Message,
        return_immediately: bool,
    },
    Stream(Message),
    GetTask(String),
    ListTasks(ListTasksRequest),
    CancelTask(String),
    Subscribe(String),
    CreatePushConfig(PushConfig),
    GetPushConfig(PushConfigRequest),
    ListPushConfigs(ListPushConfigsRequest),
    DeletePushConfig(PushConfigRequest),
    GetExtendedCard,
}

impl Operation {
    /// `json` is well formed.
    pub(super) fn parse(core: &Core, method: Method, json: &str) -> Result<Self, Refusal> {
        use Method as M;
        if matches!(
            method,
            M::CreatePushConfig | M::GetPushConfig | M::ListPushConfigs | M::DeletePushConfig
        ) {
            tasks::push::check_supported(core)?;
        }
        check_shape(json, &core.limits)?;
        Ok(match method {
            M::SendMessage => {
                let (message, return_immediately) = message(json, &core.limits)?;
                Self::Send {
                    message,
                    return_immediately,
                }
            }
            M::SendStreamingMessage => Self::Stream(message(json, &core.limits)?.0),
            M::GetTask => Self::GetTask(task_id(json)?),
            M::ListTasks => {
                let request: ListTasksRequest = params(json)?;
                check_history_length(request.history_length)?;
                Self::ListTasks(request)
            }
            M::CancelTask => Self::CancelTask(task_id(json)?),
            M::SubscribeToTask => Self::Subscribe(task_id(json)?),
            M::CreatePushConfig => Self::CreatePushConfig(params(json)?),
            M::GetPushConfig => Self::GetPushConfig(params(json)?),
            M::ListPushConfigs => Self::ListPushConfigs(params(json)?),
            M::DeletePushConfig => Self::DeletePushConfig(params(json)?),
            M::GetExtendedAgentCard => {
                super::card::check_extended(core)?;
                Self::GetExtendedCard
            }
        })
    }

    pub(super) fn message(&self) -> Option<&Message> {
        match self {
            Self::Send { message, .. } | Self::Stream(message) => Some(message),
            _ => None,
        }
    }
}

/// Reads a method's parameters. A refusal names the one at fault.
pub(crate) fn params<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, A2aError> {
    // serde would also read a struct from an array.
    if !json.trim_start().starts_with('{') {
        return Err(A2aError::invalid_params(
            "params",
            "the parameters must be an object",
        ));
    }
    // Tracking the path costs time, so it is left to a second reading of what has failed.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
            |error| {
                let field = if error.path().iter().len() == 0 {
                    "params".to_owned()
                } else {
                    error.path().to_string()
                };
                // serde quotes a string of the wrong type, which may be long or secret.
                let cause = error.inner().to_string();
                let cause = cause
                    .rsplit_once(" at line ")
                    .map_or(&*cause, |(cause, _)| cause);
                let cause = cause
                    .rfind("expected ")
                    .map_or(cause, |start| &cause[start..]);
                let field = &field[..field.floor_char_boundary(200)];
                A2aError::invalid_params(field, format!("{field}: {cause}"))
            },
        )
    })
}

/// Counts the parts of `message` without building them.
pub(crate) fn check_parts(json: &str, limits: &Limits) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Params {
        message: Parts,
    }
    #[derive(Deserialize)]
    struct Parts {
        parts: Vec<IgnoredAny>,
    }
    // Parts are separated by commas, so a short request needs no reading.
    let commas = json.bytes().filter(|byte| *byte == b',').count();
    if commas >= limits.parts
        && serde_json::from_str(json)
            .is_ok_and(|params: Params| params.message.parts.len() > limits.parts)
    {
        let message = format!("a message has at most {} parts (limit parts)", limits.parts);
        return Err(Refusal::invalid_params("message.parts", message));
    }
    Ok(())
}

fn message(json: &str, limits: &Limits) -> Result<(Message, bool), Refusal> {
    check_parts(json, limits)?;
    let SendMessageRequest {
        message,
        configuration,
    } = params(json).map_err(|error| error.with_metadata("profileError", "invalid_a2a_message"))?;
    let found = profile::invocation(&message)?;
    check_history_length(configuration.history_length)?;
    let message = Message {
        invocation: Invocation::parse(found.skill, found.input)?,
        task_id: message.task_id,
        context_id: message.context_id,
        push: configuration.task_push_notification_config,
    };
    Ok((message, configuration.return_immediately))
}

fn task_id(json: &str) -> Result<String, Refusal> {
    let request: TaskRequest = params(json)?;
    check_history_length(request.history_length)?;
    Ok(request.id)
}

fn check_history_length(length: Option<i32>) -> Result<(), Refusal> {
    if length.is_some_and(i32::is_negative) {
        return Err(Refusal::invalid_params(
            "historyLength",
            "historyLength must not be negative",
        ));
    }
    Ok(())
}
