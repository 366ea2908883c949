//! The JSON-RPC binding.

use std::sync::Arc;

use adcp_a2a_wire::{ErrorKind, Method};
use axum::extract::{Request, State};
use axum::http::header::ALLOW;
use axum::http::{self, HeaderValue, StatusCode};
use axum::response::Response;

use super::methods::{Reply, perform};
use super::operation::Operation;
use super::{check_service_parameters, confirm_activation, is_activated};
use crate::call::Transport;
use crate::error::{Refusal, quoted};
use crate::http::jsonrpc::{Frame, Id};
use crate::http::{JSON, RawRequest};
use crate::service::Core;

pub(super) async fn serve(State(core): State<Arc<Core>>, request: Request) -> Response {
    let is_activated = is_activated(request.headers());
    let mut id = Id::default();
    if request.method() != http::Method::POST {
        let refusal = Refusal::new(
            ErrorKind::InvalidRequest,
            "JSON-RPC requests are sent by POST",
        );
        let refusal = refusal.with_status(StatusCode::METHOD_NOT_ALLOWED);
        let mut response = id.refuse(&refusal, &refusal.native.to_jsonrpc());
        response
            .headers_mut()
            .insert(ALLOW, HeaderValue::from_static("POST"));
        return response;
    }
    let response = match answer(&core, request, &mut id).await {
        Ok(reply) => reply.respond(JSON, move |write| id.result(write)),
        Err(refusal) => id.refuse(&refusal, &refusal.native.to_jsonrpc()),
    };
    confirm_activation(response, is_activated)
}

async fn answer(core: &Arc<Core>, request: Request, id: &mut Id) -> Result<Reply, Refusal> {
    let request = RawRequest::read(core, request).await?;
    let frame = Frame::parse(request.json()?)?;
    *id = frame.id();
    let name = frame.method()?;
    if frame.is_notification() {
        // A buy whose answer nobody gets is worse than a refusal.
        return Err(Refusal::new(
            ErrorKind::InvalidRequest,
            "the request needs an id; A2A has no notifications",
        ));
    }
    check_service_parameters(&request.head)?;
    let unknown = || {
        Refusal::new(
            ErrorKind::MethodNotFound,
            format!("A2A 1.0 has no method {}", quoted(&name)),
        )
    };
    let method = Method::from_name(&name).ok_or_else(unknown)?;
    let operation = Operation::parse(core, method, frame.params())?;
    perform(core, request, Transport::JsonRpc, operation).await
}
