//! What all transports share at the level of HTTP.

mod address;
mod jsonrpc;
mod method;
#[cfg(any(feature = "cors", feature = "mcp"))]
mod origin;
mod params;
mod request;
mod response;
mod shape;
mod sse;

pub(crate) use adcp_a2a_wire::jsonrpc::{Frame, Id, check_syntax};
pub(crate) use address::{Address, check_public_url};
pub(crate) use jsonrpc::{check_post, error_response};
#[cfg(feature = "mcp")]
pub(crate) use origin::origin_of;
#[cfg(any(feature = "cors", feature = "mcp"))]
pub(crate) use origin::parse_origin;
pub(crate) use params::{check_parts, params};
pub(crate) use request::{RawRequest, read_body};
pub(crate) use response::{JSON, counted, json_response, refusal_response, status_of};
pub(crate) use shape::check_shape;
pub(crate) use sse::event_stream;
