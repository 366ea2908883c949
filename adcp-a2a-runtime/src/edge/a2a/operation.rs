//! A method with its parameters, read and checked for shape. A2A 0.3 is read into the same type.

use adcp_a2a_wire::{
    ListPushConfigsRequest, ListTasksRequest, Method, PushConfig, PushConfigRequest,
    SendMessageRequest, TaskRequest, profile,
};

use super::interface::A2a;
use crate::a2a_tasks::Message;
use crate::edge::http::{check_parts, params};
use crate::model::{Invocation, Limits, Refusal};

pub(crate) enum Operation {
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
    /// `json` is well formed, and within the limits.
    pub(super) fn parse(a2a: &A2a, method: Method, json: &str) -> Result<Self, Refusal> {
        use Method as M;
        if matches!(
            method,
            M::CreatePushConfig | M::GetPushConfig | M::ListPushConfigs | M::DeletePushConfig
        ) {
            a2a.tasks.engine.ledger.outbox.check_pushes_are_sent()?;
        }
        Ok(match method {
            M::SendMessage => {
                let (message, return_immediately) = message(json, &a2a.gate.limits)?;
                Self::Send {
                    message,
                    return_immediately,
                }
            }
            M::SendStreamingMessage => Self::Stream(message(json, &a2a.gate.limits)?.0),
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
                a2a.card.extender()?;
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
    let rule = "historyLength must not be negative";
    Refusal::unless(!length.is_some_and(i32::is_negative), "historyLength", rule)
}
