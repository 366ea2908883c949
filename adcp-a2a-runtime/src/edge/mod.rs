//! HTTP, credentials, and the transports: A2A 1.0 on two bindings, A2A 0.3 and MCP.

pub(crate) mod a2a;
pub(crate) mod a2a_0_3;
pub(crate) mod auth;
mod card;
#[cfg(feature = "cors")]
pub(crate) mod cors;
pub(crate) mod http;
#[cfg(any(feature = "signing", feature = "webhooks"))]
pub(crate) mod identity;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
mod older;

pub(crate) use card::{Card, CardExtender};
