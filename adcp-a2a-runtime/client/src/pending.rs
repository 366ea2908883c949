//! Submitted work, which is watched through `get_task_status`.

use std::marker::PhantomData;
use std::time::Duration;

use adcp_types::validation::Kind;
use adcp_types::{AccountReference, AdcpError, Payload};
use serde_json::{Value, json};

use crate::answer::{self, Answer};
use crate::exchange::Thread;
use crate::request::{self, Contract, POLL};
use crate::retry::{Transient, poll_pauses};
use crate::{Client, ClientError, Operation, ProgressReport};

/// Work that an agent has accepted and will finish later. Dropping the handle cancels nothing.
#[derive(Debug)]
#[must_use = "the result of submitted work is found only by its task_id"]
pub struct Pending<T> {
    client: Client,
    contract: Contract,
    task_id: String,
    account: Option<Value>,
    answer: Option<Value>,
    poll_interval: Option<Duration>,
    operation: PhantomData<fn() -> T>,
}

/// What one poll has found. Work that has failed is an error.
#[derive(Debug)]
#[non_exhaustive]
pub enum Status<T: Operation> {
    /// The work goes on.
    Open(ProgressReport<T>),
    /// The work has ended with this response.
    Completed(T::Response),
}

impl<T: Operation> Pending<T> {
    pub(crate) fn new(client: &Client, contract: Contract, task_id: String) -> Self {
        Self {
            client: client.clone(),
            contract,
            task_id,
            account: None,
            answer: None,
            poll_interval: None,
            operation: PhantomData,
        }
    }

    /// Keeps the Submitted answer, and the request's account if a poll can name it the same way.
    pub(crate) fn submitted(self, answer: Value, account: Option<&Value>) -> Self {
        let schema = self.client.contract(POLL).schema(Kind::Request);
        let account = account.filter(|account| {
            let poll = json!({"task_id": self.task_id, "account": account});
            schema.is_some_and(|schema| schema.validate(&poll).is_ok())
        });
        Self {
            account: account.cloned(),
            answer: Some(answer),
            ..self
        }
    }

    /// The AdCP `task_id`. Save it to [`resume`](Client::resume) in another process.
    pub fn task_id(&self) -> &str {
        &self.task_id
    }

    /// The agent's words on accepting the work, for display.
    pub fn message(&self) -> Option<&str> {
        self.data()?["message"].as_str()
    }

    /// The whole Submitted answer. A handle that was resumed has none.
    pub fn data(&self) -> Option<&Value> {
        self.answer.as_ref()
    }

    /// Names the account in each poll, as an agent may demand of a caller that has several.
    pub fn with_account(mut self, account: impl Into<AccountReference>) -> Self {
        self.account = Some(account.into().to_json());
        self
    }

    /// Polls at a fixed interval. By default the pause grows from 0.2 s to 10 s.
    pub fn with_poll_interval(mut self, interval: Duration) -> Self {
        self.poll_interval = Some(interval);
        self
    }

    /// Polls once.
    pub async fn status(&self) -> Result<Status<T>, ClientError> {
        self.read(self.poll().await?)
    }

    /// Polls until the work has ended, for at most `timeout`. An agent that is down for a while
    /// does not end the wait.
    pub async fn wait(&self, timeout: Duration) -> Result<T::Response, ClientError> {
        self.wait_with(timeout, |_| {}).await
    }

    /// Like [`wait`](Self::wait), and tells `on_progress` what each poll finds.
    pub async fn wait_with(
        &self,
        timeout: Duration,
        mut on_progress: impl FnMut(ProgressReport<T>),
    ) -> Result<T::Response, ClientError> {
        let mut last_error = None;
        let polls = async {
            let mut pauses = poll_pauses();
            loop {
                let mut pause = self.poll_interval.or(pauses.next()).unwrap_or_default();
                // A failure of the poll may pass. One of the work is final, whatever its class.
                match self.poll().await {
                    Ok(poll) => {
                        last_error = None;
                        match self.read(poll)? {
                            Status::Completed(response) => return Ok(response),
                            Status::Open(progress) => on_progress(progress),
                        }
                    }
                    Err(error) => {
                        let Some(transient) = Transient::of(&error) else {
                            return Err(error);
                        };
                        pause = pause.max(transient.retry_after.unwrap_or_default());
                        last_error = Some(Box::new(error));
                    }
                }
                tokio::time::sleep(pause).await;
            }
        };
        let outcome = tokio::time::timeout(timeout, polls).await;
        outcome.unwrap_or_else(|_| {
            Err(ClientError::Deadline {
                task_id: self.task_id.clone(),
                last_error,
            })
        })
    }

    async fn poll(&self) -> Result<Value, ClientError> {
        let connection = &self.client.0;
        let mut input = json!({"task_id": self.task_id, "include_result": true});
        if let Some(account) = &self.account {
            input["account"] = account.clone();
        }
        if self.contract.release != connection.terms.release {
            input["adcp_version"] = json!(self.contract.release.as_str());
        }
        let request = request::prepare(connection, POLL, input)?;
        match connection.invoke(&request, Thread::default(), None).await? {
            (_, Answer::Done(poll)) => Ok(poll.json),
            _ => Err(ClientError::Protocol(format!(
                "{POLL} did not answer with a status"
            ))),
        }
    }

    fn read(&self, mut poll: Value) -> Result<Status<T>, ClientError> {
        let Self {
            task_id, contract, ..
        } = self;
        let protocol = |what: String| {
            Err(ClientError::Protocol(format!(
                "a poll for {task_id} {what}"
            )))
        };
        if poll["task_id"] != **task_id {
            return protocol(format!("reported on {}", poll["task_id"]));
        }
        if poll["task_type"] != *contract.task {
            return protocol(format!(
                "found a {} task, not {}",
                poll["task_type"], contract.task
            ));
        }
        let result = poll["result"].take();
        let failure = || {
            let error = answer::adcp_error(&result)
                .or_else(|| answer::adcp_error(&poll))
                .or_else(|| AdcpError::from_json(&poll["error"]));
            let message = poll["message"]
                .as_str()
                .unwrap_or("the agent gave no reason");
            error.map_or_else(
                || ClientError::Failed(message.to_owned()),
                ClientError::Adcp,
            )
        };
        match poll["status"].as_str().unwrap_or_default() {
            "canceled" => Err(ClientError::Canceled),
            "failed" => Err(failure()),
            // Some tasks have a typed rejection, which is a response like any other.
            "rejected" if result["status"] != "rejected" => Err(failure()),
            "completed" if !result.is_object() => {
                protocol("is completed, but has no result".into())
            }
            status @ ("completed" | "rejected") => {
                match answer::of_payload(contract, result.clone()) {
                    Ok(Answer::Done(response)) => T::decode(response).map(Status::Completed),
                    Ok(_) => protocol(format!("is {status}, but its result is not")),
                    Err(_) if status == "rejected" => Err(failure()),
                    Err(error) => Err(error),
                }
            }
            _ => Ok(Status::Open(ProgressReport::of_poll(&poll))),
        }
    }
}
