//! The ways in which a call can come back.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use adcp_types::{CanAskForInput, Payload};
use serde_json::Value;

use crate::answer::{Answer, Pause};
use crate::aside;
use crate::connection::Connection;
use crate::contract::Contract;
use crate::error::ClientError;
use crate::operation::Operation;
use crate::pending::Pending;

/// How an agent has answered a call.
#[derive(Debug)]
#[non_exhaustive]
#[must_use = "submitted work and questions are lost with their outcome"]
pub enum Outcome<T: Operation> {
    /// With the task's response.
    Completed(T::Response),
    /// With a promise: the work goes on, perhaps for days.
    Submitted(Pending<T>),
    /// With a question.
    InputRequired(InputRequest<T>),
    /// With a demand for further credentials.
    AuthRequired(AuthChallenge),
}

impl<T: Operation> Outcome<T> {
    pub(crate) fn new(
        connection: &Arc<Connection>,
        contract: Contract,
        account: Option<&Value>,
        mut answer: Answer,
    ) -> Result<Self, ClientError> {
        match &mut answer {
            Answer::Done(_) => {}
            Answer::Submitted(_, answer) => aside::trim(&mut answer.json),
            Answer::InputRequired(pause) | Answer::AuthRequired(pause) => {
                pause.data.iter_mut().for_each(aside::trim);
            }
        }
        Ok(match answer {
            Answer::Done(response) => Self::Completed(T::decode(response)?),
            Answer::Submitted(handle, answer) => Self::Submitted(
                Pending::new(connection, contract, handle).submitted(answer, account),
            ),
            Answer::InputRequired(pause) => Self::InputRequired(InputRequest {
                connection: connection.clone(),
                task: contract.task,
                pause,
                operation: PhantomData,
            }),
            Answer::AuthRequired(pause) => Self::AuthRequired(AuthChallenge {
                a2a_task_id: pause.a2a_task_id,
                message: pause.message,
                data: pause.data,
            }),
        })
    }

    /// The response. Any other outcome is [`ClientError::Unfinished`].
    pub fn completed(self) -> Result<T::Response, ClientError> {
        let (status, id) = match self {
            Self::Completed(response) => return Ok(response),
            Self::Submitted(pending) => ("submitted", pending.task_id().to_owned()),
            Self::InputRequired(request) => ("input-required", request.pause.a2a_task_id),
            Self::AuthRequired(challenge) => ("auth-required", challenge.a2a_task_id),
        };
        Err(ClientError::Unfinished { status, id })
    }

    /// The response, after waiting up to `timeout` if the work was submitted.
    pub async fn wait(self, timeout: Duration) -> Result<T::Response, ClientError> {
        match self {
            Self::Submitted(pending) => pending.wait(timeout).await,
            other => other.completed(),
        }
    }
}

/// A call that is paused until the caller sends a request that the agent can accept.
#[derive(Debug)]
pub struct InputRequest<T> {
    pub(crate) connection: Arc<Connection>,
    pub(crate) task: String,
    pub(crate) pause: Pause,
    operation: PhantomData<fn() -> T>,
}

impl<T: Operation> InputRequest<T> {
    /// The id of the paused A2A Task, for [`follow`](crate::Client::follow) or
    /// [`cancel_a2a_task`](crate::Client::cancel_a2a_task). Over MCP it is empty.
    pub fn a2a_task_id(&self) -> &str {
        &self.pause.a2a_task_id
    }

    /// The agent's words, for display.
    pub fn message(&self) -> Option<&str> {
        self.pause.message.as_deref()
    }

    /// What the agent asks for, as JSON.
    pub fn data(&self) -> Option<&Value> {
        self.pause.data.as_ref()
    }
}

impl<T: CanAskForInput> InputRequest<T> {
    /// What the agent asks for.
    pub fn details(&self) -> Option<T::InputRequired> {
        Payload::from_json(self.pause.data.as_ref()?).ok()
    }
}

/// A call that is paused until the caller has authorised it by other means.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuthChallenge {
    /// The id of the paused A2A Task, for [`follow`](crate::Client::follow). Over MCP it is empty.
    pub a2a_task_id: String,
    /// The agent's words, for display.
    pub message: Option<String>,
    /// The challenge, in the agent's own shape.
    pub data: Option<Value>,
}
