//! Submitted work, which is polled until it ends.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use adcp_types::validation::{Issue, Kind};
use adcp_types::{AccountReference, Payload};
use serde_json::{Value, json};

use crate::answer::Handle;
use crate::connection::Connection;
use crate::contract::{Checked, Contract, POLL};
use crate::error::ClientError;
use crate::operation::Operation;
use crate::poll::{Finding, Poll};
use crate::progress::ProgressReport;
use crate::retry::{Transient, poll_pauses};
use crate::salvage::Salvaging;

/// Work that an agent has accepted and will finish later. Dropping the handle cancels nothing.
#[derive(Debug)]
#[must_use = "the result of submitted work is found only by its task_id"]
pub struct Pending<T> {
    connection: Arc<Connection>,
    contract: Contract,
    handle: Handle,
    account: Option<Value>,
    answer: Option<Box<Checked>>,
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
    pub(crate) fn new(connection: &Arc<Connection>, contract: Contract, handle: Handle) -> Self {
        Self {
            connection: connection.clone(),
            contract,
            handle,
            account: None,
            answer: None,
            poll_interval: None,
            operation: PhantomData,
        }
    }

    /// Keeps the Submitted answer, and the request's account if a poll can name it the same way.
    pub(crate) fn submitted(self, answer: Checked, account: Option<&Value>) -> Self {
        let schema = self
            .connection
            .terms
            .contract(POLL, false)
            .schema(Kind::Request);
        let account = account.filter(|account| {
            let poll = json!({"task_id": self.task_id(), "account": account});
            schema.is_some_and(|schema| schema.validate(&poll).is_ok())
        });
        Self {
            account: account.cloned(),
            answer: Some(Box::new(answer)),
            ..self
        }
    }

    /// The AdCP `task_id`, or the id of the open A2A Task of an agent that gave none. Save it to
    /// [`resume`](crate::Client::resume) in another process.
    pub fn task_id(&self) -> &str {
        self.handle.id()
    }

    /// Whether the agent has left its A2A Task open in place of a Submitted answer.
    #[doc(hidden)]
    pub fn is_a2a_task(&self) -> bool {
        matches!(self.handle, Handle::A2a(_))
    }

    /// The agent's words on accepting the work, for display.
    pub fn message(&self) -> Option<&str> {
        self.data()?["message"].as_str()
    }

    /// The whole Submitted answer. A handle that was resumed has none.
    pub fn data(&self) -> Option<&Value> {
        self.answer.as_ref().map(|answer| &answer.json)
    }

    /// The ways in which the Submitted answer breaks its schema. There are none unless the call was
    /// [`salvaging`](crate::Call::salvaging).
    pub fn issues(&self) -> &[Issue] {
        self.answer.as_ref().map_or(&[], |answer| &answer.issues)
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

    /// Takes flawed polls and a flawed result as [`Call::salvaging`](crate::Call::salvaging) does.
    pub fn salvaging(mut self) -> Pending<Salvaging<T>> {
        self.contract.keeps_flaws = !self.connection.is_profile();
        Pending {
            connection: self.connection,
            contract: self.contract,
            handle: self.handle,
            account: self.account,
            answer: self.answer,
            poll_interval: self.poll_interval,
            operation: PhantomData,
        }
    }

    /// Polls once.
    pub async fn status(&self) -> Result<Status<T>, ClientError> {
        match self.poll().await? {
            Finding::Open(news) => Ok(Status::Open(ProgressReport::new(news))),
            Finding::Ended(response) => T::decode(response?).map(Status::Completed),
        }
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
                match self.poll().await {
                    Ok(Finding::Ended(response)) => return response,
                    Ok(Finding::Open(news)) => {
                        last_error = None;
                        on_progress(ProgressReport::new(news));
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
        match tokio::time::timeout(timeout, polls).await {
            Ok(response) => T::decode(response?),
            Err(_) => Err(ClientError::Deadline {
                task_id: self.task_id().to_owned(),
                last_error,
            }),
        }
    }

    async fn poll(&self) -> Result<Finding, ClientError> {
        let poll = Poll {
            connection: &self.connection,
            contract: &self.contract,
            account: self.account.as_ref(),
        };
        poll.look(&self.handle).await
    }
}
