//! The connected client.

use std::sync::Arc;

use adcp_types::{
    CanSubmit, GetAdcpCapabilitiesResponse, Release, Request, Task, tasks::GetAdcpCapabilities,
};
use serde_json::Value;

use crate::answer::Checked;
use crate::call::Start;
use crate::channel::Channel;
use crate::negotiate::Terms;
use crate::request::Contract;
use crate::{Binding, Call, Card, ClientError, Operation, Pending, RetryPolicy, Untyped};

/// A connection to one agent. Clones are cheap, and share it.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Connection>);

pub(crate) struct Connection {
    pub(crate) channel: Channel,
    pub(crate) card: Card,
    pub(crate) terms: Terms,
    pub(crate) retry: RetryPolicy,
    pub(crate) allow_unprotected_writes: bool,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("url", &self.0.channel.interface.url.as_str())
            .field("release", &self.release())
            .finish_non_exhaustive()
    }
}

impl Client {
    /// Sends a task's request, once the call is awaited.
    pub fn call<R: Request>(&self, request: R) -> Call<'_, R::Task> {
        Call::new(
            self,
            <R::Task as Task>::INFO.name,
            Start::Send(request.to_json()),
        )
    }

    /// Sends JSON to a skill. An AdCP task is treated as by [`call`](Self::call), and gets a fresh
    /// idempotency key if it needs one and has none. Any other skill's JSON goes unchecked.
    pub fn call_json(&self, skill: &str, input: Value) -> Call<'_, Untyped> {
        Call::new(self, skill, Start::Send(input))
    }

    /// The handle of submitted work, from a `task_id` that was saved, perhaps by another process.
    pub fn resume<T: CanSubmit>(&self, task_id: impl Into<String>) -> Pending<T> {
        Pending::new(self, self.contract(T::INFO.name), task_id.into())
    }

    /// Like [`resume`](Self::resume), for a task that is named at run time.
    pub fn resume_json(&self, task: &str, task_id: impl Into<String>) -> Pending<Untyped> {
        Pending::new(self, self.contract(task), task_id.into())
    }

    /// Follows the A2A Task that [`Call::start`] began, once the call is awaited.
    pub fn follow<T: Task>(&self, a2a_task_id: impl Into<String>) -> Call<'_, T> {
        Call::new(self, T::INFO.name, Start::Follow(a2a_task_id.into()))
    }

    /// The agent's card, as it was when the client connected.
    pub fn card(&self) -> &Card {
        &self.0.card
    }

    /// What `get_adcp_capabilities` answered when the client connected.
    pub fn capabilities(&self) -> Result<GetAdcpCapabilitiesResponse, ClientError> {
        GetAdcpCapabilities::decode(Checked {
            contract: self.contract(GetAdcpCapabilities::INFO.name),
            json: self.0.terms.capabilities.clone(),
        })
    }

    /// The AdCP release that was negotiated.
    pub fn release(&self) -> Release {
        self.0.terms.release
    }

    /// The binding of the interface that was picked.
    pub fn binding(&self) -> Binding {
        self.0.channel.interface.binding
    }

    pub(crate) fn contract(&self, task: &str) -> Contract {
        Contract {
            task: task.to_owned(),
            release: self.release(),
        }
    }
}
