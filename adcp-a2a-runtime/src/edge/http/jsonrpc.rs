//! JSON-RPC over HTTP, shared by A2A 1.0, A2A 0.3 and MCP.

use adcp_a2a_wire::jsonrpc::Id;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use serde_json::Value;

use super::response::{JSON, refusal_response, status_of};
use crate::model::{Ground, Refusal};

pub(crate) fn check_post(verb: &Method) -> Result<(), Refusal> {
    let refusal = || Refusal::on_ground(Ground::NotPost, "JSON-RPC requests are sent by POST");
    (verb == Method::POST).then_some(()).ok_or_else(refusal)
}

/// A response with this `error` member, and the refusal's status and headers.
pub(crate) fn error_response(id: &Id, refusal: &Refusal, error: &Value) -> Response {
    let status = status_of(refusal).unwrap_or(StatusCode::OK);
    refusal_response(refusal, status, JSON, id.error(error))
}
