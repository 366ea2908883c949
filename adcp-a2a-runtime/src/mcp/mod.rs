//! The Model Context Protocol: tools alone, over stateless HTTP.
//!
//! rmcp is not used. It hands over a call's arguments and takes its result as `serde_json` values,
//! which sort the members of `context` and round its long integers, unless serde_json is given
//! features that would change every user's build.

mod input_schema;
mod origin;
mod rpc;
mod tools;

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::routing::any;
use bytes::Bytes;

use crate::service::Core;
use crate::{Agent, Server};

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) is_on: bool,
    origins: Vec<String>,
    /// The result of `tools/list`, made when it is first asked for.
    tools: OnceLock<Bytes>,
}

impl<A: Agent> Server<A> {
    /// Also serves MCP at `/mcp`, with a tool for each skill. Callers, idempotency keys and tasks
    /// are those of every other transport.
    pub fn mcp(mut self) -> Self {
        self.settings.mcp.is_on = true;
        self
    }

    /// Lets pages of an origin such as `https://console.example` call `/mcp`. Without it, a
    /// request whose `Origin` is not the agent's own is refused. CORS is left to a tower layer.
    pub fn mcp_origin(mut self, origin: impl AsRef<str>) -> Self {
        let origin = self.settings.accept(origin::parse_setting(origin.as_ref()));
        self.settings.mcp.origins.extend(origin);
        self
    }
}

pub(crate) fn routes(core: &Arc<Core>) -> Router<Arc<Core>> {
    if !core.mcp.is_on {
        return Router::new();
    }
    Router::new()
        .route("/mcp", any(rpc::serve))
        .route("/mcp/", any(rpc::serve))
}
