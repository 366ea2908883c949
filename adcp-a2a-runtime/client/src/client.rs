//! The connected client.

use std::sync::Arc;

use adcp_types::tasks::GetAdcpCapabilities;
use adcp_types::validation::Issue;
use adcp_types::{CanSubmit, GetAdcpCapabilitiesResponse, Release, Request, Task};
use serde_json::Value;

use crate::answer::Handle;
use crate::call::{Call, Start};
use crate::card::Card;
use crate::connection::Connection;
use crate::contract::Checked;
use crate::error::ClientError;
use crate::interface::{Binding, Protocol};
use crate::operation::{Operation, Untyped};
use crate::pending::Pending;
use crate::salvage::Salvaging;

/// A connection to one agent. Clones are cheap, and share it.
#[derive(Clone)]
pub struct Client {
    pub(crate) connection: Arc<Connection>,
    pub(crate) capabilities: Arc<Checked>,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.connection.fmt(f)
    }
}

impl Client {
    /// Sends a task's request, once the call is awaited.
    pub fn call<R: Request>(&self, request: R) -> Call<'_, R::Task> {
        let task = <R::Task as Task>::INFO.name;
        Call::new(&self.connection, task, Start::Send(request.to_json()))
    }

    /// Sends JSON to a skill. An AdCP task is treated as by [`call`](Self::call), and gets a fresh
    /// idempotency key if it needs one and has none. Any other skill's JSON goes unchecked.
    pub fn call_json(&self, skill: &str, input: Value) -> Call<'_, Untyped> {
        Call::new(&self.connection, skill, Start::Send(input))
    }

    /// The handle of submitted work, from a `task_id` that was saved, perhaps by another process.
    pub fn resume<T: CanSubmit>(&self, task_id: impl Into<String>) -> Pending<T> {
        self.pending(T::INFO.name, task_id.into())
    }

    /// Like [`resume`](Self::resume), for a task that is named at run time.
    pub fn resume_json(&self, task: &str, task_id: impl Into<String>) -> Pending<Untyped> {
        self.pending(task, task_id.into())
    }

    fn pending<T: Operation>(&self, task: &str, task_id: String) -> Pending<T> {
        let contract = self.connection.terms.contract(task, false);
        Pending::new(&self.connection, contract, Handle::Adcp(task_id))
    }

    /// Follows the A2A Task that [`Call::start`] began, once the call is awaited.
    pub fn follow<T: Task>(&self, a2a_task_id: impl Into<String>) -> Call<'_, T> {
        Call::new(
            &self.connection,
            T::INFO.name,
            Start::Follow(a2a_task_id.into()),
        )
    }

    /// The agent's card, as it was when the client connected.
    pub fn card(&self) -> &Card {
        &self.connection.card
    }

    /// What `get_adcp_capabilities` answered when the client connected. Of flawed capabilities it
    /// gives what is good.
    pub fn capabilities(&self) -> Result<GetAdcpCapabilitiesResponse, ClientError> {
        let kept = Checked::clone(&self.capabilities);
        if !kept.issues.is_empty()
            && let Some(good) = Salvaging::<GetAdcpCapabilities>::decode(kept.clone())?.response
        {
            return Ok(good);
        }
        GetAdcpCapabilities::decode(kept.flawless()?)
    }

    /// The ways in which the agent's capabilities break their schema. Only
    /// [`any_transport`](crate::ClientBuilder::any_transport) connects despite them.
    pub fn capability_issues(&self) -> &[Issue] {
        &self.capabilities.issues
    }

    /// The AdCP release that was negotiated.
    pub fn release(&self) -> Release {
        self.connection.terms.release
    }

    /// The protocol of the interface that was picked.
    pub fn protocol(&self) -> Protocol {
        self.connection.link.protocol()
    }

    /// The binding of the interface that was picked.
    pub fn binding(&self) -> Binding {
        self.connection.link.binding()
    }

    /// Ends the MCP session, if there is one, so that the agent need not wait for it to expire.
    pub async fn close(self) {
        self.connection.link.close().await;
    }

    /// The pointers of a request's members that an older agent would not be sent.
    #[doc(hidden)]
    pub fn left_out(&self, task: &str, input: Value) -> Vec<String> {
        let contract = self.connection.terms.contract(task, false);
        let request = self.connection.prepare(contract, input);
        request.map(|request| request.left_out).unwrap_or_default()
    }
}
