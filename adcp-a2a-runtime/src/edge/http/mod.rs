//! What all transports share at the level of HTTP.

mod address;
mod jsonrpc;
mod params;
mod request;
mod response;
mod shape;
mod sse;

pub(crate) use address::{Address, check_public_url};
pub(crate) use jsonrpc::{Frame, Id, check_post, check_syntax};
pub(crate) use params::{check_parts, params};
pub(crate) use request::RawRequest;
pub(crate) use response::{JSON, json_response, refusal_response, status_of};
pub(crate) use shape::check_shape;
pub(crate) use sse::event_stream;
