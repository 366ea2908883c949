//! Where a call came from.

use axum::http::request::Parts;

use super::caller::Caller;
use super::limits::Limits;
use super::memory::Room;
use super::quota::{Held, Permit, Quota};
use super::refusal::Refusal;

/// The way by which a call arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// A2A 1.0 over JSON-RPC.
    JsonRpc,
    /// A2A 1.0 over HTTP+JSON.
    HttpJson,
    /// A2A 0.3.
    A2a03,
    /// The Model Context Protocol.
    Mcp,
    /// No request: a background job or a unit test.
    Internal,
}

impl Transport {
    /// The label in logs and metrics.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::JsonRpc => "jsonrpc",
            Self::HttpJson => "http+json",
            Self::A2a03 => "a2a-0.3",
            Self::Mcp => "mcp",
            Self::Internal => "internal",
        }
    }

    /// Where it is served, beneath the agent's base URL.
    pub(crate) const fn path(self) -> &'static str {
        match self {
            Self::JsonRpc => "/a2a/jsonrpc",
            Self::HttpJson => "/a2a/rest",
            Self::A2a03 => "/compat",
            Self::Mcp => "/mcp",
            Self::Internal => "",
        }
    }

    /// Whether the habits of clients from before the profile are tolerated.
    pub(crate) fn is_lenient(self) -> bool {
        matches!(self, Self::A2a03 | Self::Mcp)
    }
}

/// Where a call came from.
pub(crate) struct Origin {
    pub(crate) caller: Caller,
    pub(crate) transport: Transport,
    /// Carried for handlers and the edge to read. A job has none.
    pub(crate) head: Option<Parts>,
    /// Whether the caller is a test in this process, which may be shown the agent's own mistakes.
    pub(crate) is_in_process: bool,
    pub(crate) quota: Option<Quota>,
    /// A job has its memory counted by its worker.
    pub(crate) room: Option<Room>,
}

impl Origin {
    pub(crate) fn internal(caller: Caller) -> Self {
        Self {
            caller,
            transport: Transport::Internal,
            head: None,
            is_in_process: false,
            quota: None,
            room: None,
        }
    }

    /// Counts a request against the caller's rate.
    pub(crate) fn count_request(&self, limits: &Limits) -> Result<(), Refusal> {
        self.quota
            .as_ref()
            .map_or(Ok(()), |quota| quota.count_request(limits))
    }

    pub(crate) fn hold(&self, held: Held, limits: &Limits) -> Result<Option<Permit>, Refusal> {
        self.quota
            .as_ref()
            .map(|quota| quota.hold(held, limits))
            .transpose()
    }
}
