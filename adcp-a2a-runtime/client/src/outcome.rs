//! The ways in which a call can come back, and what is heard on the way.

use std::marker::PhantomData;
use std::time::Duration;

use adcp_a2a_wire::Task;
use adcp_types::validation::Kind;
use adcp_types::{CanAskForInput, Payload, ReportsProgress};
use serde_json::Value;

use crate::answer::{self, Answer};
use crate::call::Start;
use crate::request::Contract;
use crate::{Call, Client, ClientError, Operation, Pending};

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
        client: &Client,
        contract: Contract,
        account: Option<&Value>,
        task: Task,
        answer: Answer,
    ) -> Result<Self, ClientError> {
        Ok(match answer {
            Answer::Done(response) => Self::Completed(T::decode(response)?),
            Answer::Submitted { task_id, json } => {
                Self::Submitted(Pending::new(client, contract, task_id).submitted(json, account))
            }
            Answer::InputRequired(data) => Self::InputRequired(InputRequest {
                client: client.clone(),
                task: contract.task,
                message: answer::text(&task),
                a2a_task_id: task.id,
                context_id: task.context_id,
                data,
                operation: PhantomData,
            }),
            Answer::AuthRequired(data) => Self::AuthRequired(AuthChallenge {
                message: answer::text(&task),
                a2a_task_id: task.id,
                data,
            }),
        })
    }

    /// The response. Any other outcome is [`ClientError::Unfinished`].
    pub fn completed(self) -> Result<T::Response, ClientError> {
        let (status, id) = match self {
            Self::Completed(response) => return Ok(response),
            Self::Submitted(pending) => ("submitted", pending.task_id().to_owned()),
            Self::InputRequired(request) => ("input-required", request.a2a_task_id),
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
    client: Client,
    task: String,
    a2a_task_id: String,
    context_id: String,
    message: Option<String>,
    data: Option<Value>,
    operation: PhantomData<fn() -> T>,
}

impl<T: Operation> InputRequest<T> {
    /// Continues the paused Task with a whole request, not only what has changed.
    pub fn answer(&self, request: T::Request) -> Call<'_, T> {
        Call::new(&self.client, &self.task, Start::Send(T::encode(request)))
            .in_task(&self.a2a_task_id, &self.context_id)
    }

    /// The id of the paused A2A Task, for [`Client::follow`] or [`Client::cancel_a2a_task`].
    pub fn a2a_task_id(&self) -> &str {
        &self.a2a_task_id
    }

    /// The agent's words, for display.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// What the agent asks for, as JSON.
    pub fn data(&self) -> Option<&Value> {
        self.data.as_ref()
    }
}

impl<T: CanAskForInput> InputRequest<T> {
    /// What the agent asks for.
    pub fn details(&self) -> Option<T::InputRequired> {
        Payload::from_json(self.data.as_ref()?).ok()
    }
}

/// A call that is paused until the caller has authorised it by other means.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuthChallenge {
    /// The id of the paused A2A Task, for [`Client::follow`].
    pub a2a_task_id: String,
    /// The agent's words, for display.
    pub message: Option<String>,
    /// The challenge, in the agent's own shape.
    pub data: Option<Value>,
}

/// News of work that has not finished.
#[derive(Debug)]
pub struct ProgressReport<T> {
    status: String,
    a2a_task_id: Option<String>,
    message: Option<String>,
    data: Value,
    operation: PhantomData<fn() -> T>,
}

impl<T> ProgressReport<T> {
    pub(crate) fn of_task(contract: &Contract, task: &Task) -> Self {
        let parts = task
            .status
            .message
            .iter()
            .flat_map(|message| &message.parts);
        let data = parts.filter_map(|part| part.as_data()?.parse().ok()).next();
        // Progress is advice. Failing on an invalid one would lose the result.
        let data = data.and_then(|data| answer::check(contract, Kind::Working, data).ok());
        Self {
            status: task.status.state.short_name().to_owned(),
            a2a_task_id: Some(task.id.clone()),
            message: answer::text(task),
            data: data.map(|checked| checked.json).unwrap_or_default(),
            operation: PhantomData,
        }
    }

    pub(crate) fn of_poll(poll: &Value) -> Self {
        Self {
            status: poll["status"].as_str().unwrap_or_default().to_owned(),
            a2a_task_id: None,
            message: poll["message"].as_str().map(str::to_owned),
            data: poll["progress"].clone(),
            operation: PhantomData,
        }
    }

    /// The status in AdCP's words: `submitted`, `working`, `input-required` and so on.
    pub fn status(&self) -> &str {
        &self.status
    }

    /// The id of the running A2A Task. Submitted work has none.
    pub fn a2a_task_id(&self) -> Option<&str> {
        self.a2a_task_id.as_deref()
    }

    /// How much is done, from 0 to 100.
    pub fn percentage(&self) -> Option<f64> {
        self.data["percentage"].as_f64()
    }

    /// What the agent is doing.
    pub fn current_step(&self) -> Option<&str> {
        self.data["current_step"].as_str()
    }

    /// The agent's words, for display.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The whole report, as JSON.
    pub fn data(&self) -> Option<&Value> {
        Some(&self.data).filter(|data| data.is_object())
    }
}

impl<T: ReportsProgress> ProgressReport<T> {
    /// The whole report.
    pub fn details(&self) -> Option<T::Progress> {
        Payload::from_json(self.data()?).ok()
    }
}
