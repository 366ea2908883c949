//! HTTP, and the JSON-RPC frames that A2A and MCP share.

pub(crate) mod carrier;
pub(crate) mod frame;
#[cfg(feature = "oauth")]
pub(crate) mod oauth;
pub(crate) mod reply;
pub(crate) mod token;
#[cfg(feature = "opentelemetry-0-33")]
mod trace;
pub(crate) mod transport;
pub(crate) mod wiretap;
