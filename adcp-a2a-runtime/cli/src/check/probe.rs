//! Sends the requests of the check. Each names a read, so even an agent that runs what it should
//! have refused changes nothing.

use std::time::Duration;

use adcp_a2a_client::__private::Channel;
use adcp_a2a_client::ClientError;
use adcp_a2a_wire::{AgentCard, Method, TaskState, extract, profile};
use http::HeaderMap;
use serde_json::{Value, json};

use super::rule::{Miss, broken, skipped};
use crate::failure::explain;

pub(super) const CAPABILITIES: &str = "get_adcp_capabilities";
/// How often a request is sent to an agent that says to slow down.
const TRIES: usize = 5;

/// One interface under test.
pub(super) struct Probe<'a> {
    pub(super) channel: Channel,
    pub(super) card: &'a AgentCard,
    /// The answer to a correct invocation of `get_adcp_capabilities`.
    pub(super) first: Seen,
}

pub(super) struct Seen {
    pub(super) headers: HeaderMap,
    pub(super) result: Result<Value, ClientError>,
}

pub(super) fn data_part(skill: &str, input: Value) -> Value {
    json!({"data": {"skill": skill, "input": input}})
}

pub(super) fn capabilities_part() -> Value {
    data_part(CAPABILITIES, json!({}))
}

/// The params of `SendMessage`.
pub(super) fn message(parts: impl Into<Value>) -> Value {
    json!({"message": {"messageId": unused_id(), "role": "ROLE_USER", "parts": parts.into()}})
}

pub(super) fn unused_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub(super) async fn send(
    channel: &Channel,
    method: Method,
    params: Value,
    headers: HeaderMap,
) -> Seen {
    let mut tries = 1;
    loop {
        let mut seen_headers = HeaderMap::new();
        let exchange = async {
            let reply = channel
                .send(method, params.clone(), headers.clone())
                .await?;
            seen_headers = reply.headers.clone();
            channel.result(reply).await
        };
        let result = channel.transport.timed(exchange).await;
        if tries == TRIES || !result.as_ref().is_err_and(is_rate_limit) {
            return Seen {
                headers: seen_headers,
                result,
            };
        }
        tokio::time::sleep(Duration::from_secs(tries as u64)).await;
        tries += 1;
    }
}

fn is_rate_limit(error: &ClientError) -> bool {
    matches!(error, ClientError::Http { status: 429, .. })
        || error
            .as_adcp()
            .is_some_and(|error| error.code().as_str() == "RATE_LIMITED")
}

impl<'a> Probe<'a> {
    pub(super) async fn new(channel: Channel, card: &'a AgentCard) -> Self {
        let first = send(
            &channel,
            Method::SendMessage,
            message([capabilities_part()]),
            channel.headers(),
        )
        .await;
        Self {
            channel,
            card,
            first,
        }
    }

    /// The Task of the first answer, wherever in the result the agent has put it.
    pub(super) fn first_task(&self) -> Result<&Value, Miss> {
        match &self.first.result {
            Ok(result) => Ok(task_of(result)),
            Err(_) => skipped("a correct invocation is not answered"),
        }
    }

    /// Sends a request with the given headers. An agent that refuses everything proves nothing by
    /// refusing this, so the first invocation must have been answered.
    pub(super) async fn send_with(
        &self,
        method: Method,
        params: Value,
        headers: HeaderMap,
    ) -> Result<Result<Value, ClientError>, Miss> {
        self.first_task()?;
        match send(&self.channel, method, params, headers).await.result {
            Err(error) if error.lacks_credentials() => {
                skipped("it needs credentials: give --token")
            }
            Err(error) if is_rate_limit(&error) => skipped("the agent's rate limit was reached"),
            result => Ok(result),
        }
    }

    pub(super) async fn call(
        &self,
        method: Method,
        params: Value,
    ) -> Result<Result<Value, ClientError>, Miss> {
        self.send_with(method, params, self.channel.headers()).await
    }

    pub(super) async fn invoke(
        &self,
        skill: &str,
        input: Value,
    ) -> Result<Result<Value, ClientError>, Miss> {
        self.call(Method::SendMessage, message([data_part(skill, input)]))
            .await
    }

    pub(super) fn has_skill(&self, id: &str) -> bool {
        self.card.skills.iter().any(|skill| skill.id == id)
    }
}

pub(super) fn task_of(result: &Value) -> &Value {
    profile::response_task(result).unwrap_or(result)
}

/// The payload of an answer that should be a completed Task.
pub(super) fn payload(answer: &Result<Value, ClientError>) -> Result<&Value, Miss> {
    let task = task_of(answer.as_ref().or_else(|error| broken(explain(error)))?);
    match (extract::state(task), extract::data(task)) {
        (Some(TaskState::Completed), Ok(Some(data))) => Ok(data),
        (Some(TaskState::Completed), _) => skipped("the response is not where the profile puts it"),
        _ => broken(describe(task)),
    }
}

/// What an agent did with a request, in a few words.
pub(super) fn describe(result: &Value) -> String {
    let task = task_of(result);
    let error = extract::error(task).map(|error| format!(" with the error {}", error["code"]));
    match extract::state(task) {
        Some(state) => format!(
            "the answer is a Task in {}{}",
            state.as_str(),
            error.unwrap_or_default()
        ),
        None => "the answer is a result, not an error or a Task".to_owned(),
    }
}
