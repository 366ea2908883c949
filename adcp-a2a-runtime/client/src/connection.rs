//! Calls an agent over whichever protocol it speaks, and retries what may be retried.

use adcp_a2a_wire::{ErrorKind, Task};
use serde_json::Value;
use url::Url;

use crate::a2a::exchange::{Exchange, Thread};
use crate::answer::Answer;
use crate::card::Card;
use crate::contract::{Contract, POLL};
use crate::error::ClientError;
use crate::interface::{Binding, Protocol};
use crate::mcp::agent::McpAgent;
use crate::progress::Watcher;
use crate::request::{self, Prepared};
use crate::retry::{RetryPolicy, Tries};
use crate::terms::Terms;

#[derive(Debug)]
pub(crate) enum Link {
    A2a(Exchange),
    Mcp(McpAgent),
}

impl Link {
    pub(crate) fn protocol(&self) -> Protocol {
        match self {
            Self::A2a(exchange) => exchange.channel.interface.protocol,
            Self::Mcp(_) => Protocol::Mcp,
        }
    }

    pub(crate) fn binding(&self) -> Binding {
        match self {
            Self::A2a(exchange) => exchange.channel.interface.binding,
            Self::Mcp(_) => Binding::Mcp,
        }
    }

    pub(crate) fn url(&self) -> &Url {
        match self {
            Self::A2a(exchange) => &exchange.channel.interface.url,
            Self::Mcp(agent) => agent.url(),
        }
    }

    pub(crate) async fn close(&self) {
        if let Self::Mcp(agent) = self {
            agent.close().await;
        }
    }
}

pub(crate) struct Connection {
    pub(crate) link: Link,
    pub(crate) card: Card,
    pub(crate) terms: Terms,
    pub(crate) retry: RetryPolicy,
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("url", &self.link.url().as_str())
            .field("release", &self.terms.release)
            .finish_non_exhaustive()
    }
}

impl Connection {
    /// A2A's own methods.
    pub(crate) fn a2a(&self) -> Result<&Exchange, ClientError> {
        match &self.link {
            Link::A2a(exchange) => Ok(exchange),
            Link::Mcp(_) => Err(ClientError::Usage(
                "the agent is called over MCP, which has no A2A Tasks".into(),
            )),
        }
    }

    pub(crate) fn is_profile(&self) -> bool {
        self.link.protocol() == Protocol::Profile
    }

    pub(crate) fn prepare(
        &self,
        contract: Contract,
        input: Value,
    ) -> Result<Prepared, ClientError> {
        let newest = self.terms.newest;
        let is_later = contract.info().is_some() && newest.task(&contract.task).is_none();
        // Sellers of 3.0 have these two under other names.
        let is_renamed = matches!(contract.task.as_str(), POLL | "list_tasks");
        if is_later && !is_renamed && !self.card.has_skill(&contract.task) {
            return Err(ClientError::Version(format!(
                "the agent serves nothing later than {newest}, which has no {}",
                contract.task
            )));
        }
        let mut request = request::prepare(&self.terms, contract, input)?;
        if let Some(name) = self.older_name(&request.skill) {
            request.skill = name.to_owned();
        }
        Ok(request)
    }

    fn older_name(&self, task: &str) -> Option<&'static str> {
        let [on_a2a, on_mcp] = match task {
            _ if self.is_profile() || self.card.has_skill(task) => return None,
            POLL => ["tasks/get", "tasks_get"],
            "list_tasks" => ["tasks/list", "tasks_list"],
            _ => return None,
        };
        let listed = [on_mcp, on_a2a]
            .into_iter()
            .find(|name| self.card.has_skill(name));
        let usual = if matches!(self.link, Link::Mcp(_)) {
            on_mcp
        } else {
            on_a2a
        };
        listed.or((task == POLL).then_some(usual))
    }

    fn tries(&self, request: &Prepared) -> Tries {
        let policy = self.retry.within(self.terms.replay_ttl);
        policy.begin(request.repeatable)
    }

    pub(crate) async fn invoke(
        &self,
        request: &Prepared,
        mut thread: Thread,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Answer, ClientError> {
        if !request.left_out.is_empty() {
            tracing::warn!(
                task = request.contract.task,
                members = ?request.left_out,
                "left out the members that AdCP {} does not know",
                self.terms.newest
            );
        }
        let mut tries = self.tries(request);
        let mut is_retry = false;
        loop {
            let watcher = watcher.as_deref_mut();
            let attempt = match &self.link {
                Link::A2a(exchange) => exchange.attempt(request, &mut thread, watcher).await,
                Link::Mcp(agent) => agent.attempt(request, watcher).await,
            };
            let error = match attempt {
                Ok(answer) => return Ok(answer),
                // An earlier try has used up the pause. Its answer is found under the same key.
                Err(error)
                    if is_retry
                        && request.repeatable
                        && error.is_a2a(ErrorKind::UnsupportedOperation)
                        && thread.task_id.take().is_some() =>
                {
                    continue;
                }
                Err(error) => error,
            };
            tries.pause_after(error).await?;
            is_retry = true;
        }
    }

    /// Starts an invocation, and returns as soon as its A2A Task exists.
    pub(crate) async fn start(
        &self,
        request: &Prepared,
        thread: &Thread,
    ) -> Result<Task, ClientError> {
        let exchange = self.a2a()?;
        let mut tries = self.tries(request);
        loop {
            match exchange.start(request, thread).await {
                Ok(task) => return Ok(task),
                Err(error) => tries.pause_after(error).await?,
            }
        }
    }
}
