//! The JSON-RPC binding.

use std::sync::Arc;

use adcp_a2a_wire::{ErrorKind, Method};
use axum::extract::{Request, State};

use axum::response::Response;

use super::headers::{check_service_parameters, confirm_activation, is_activated};
use super::interface::A2a;
use super::methods::{Reply, perform};
use super::operation::Operation;
use crate::edge::http::{Frame, Id, JSON, RawRequest, check_post, error_response};
use crate::model::{Refusal, Share, Transport, quoted};

pub(super) async fn serve(State(a2a): State<Arc<A2a>>, request: Request) -> Response {
    let is_activated = is_activated(request.headers());
    let mut id = Id::default();

    let response = match answer(&a2a, request, &mut id)
        .await
        .inspect_err(|refusal| a2a.gate.note(refusal))
    {
        Ok((reply, share)) => reply.respond(share, JSON, move |write| id.result(write)),
        Err(refusal) => error_response(&id, &refusal, &refusal.native.to_jsonrpc()),
    };
    confirm_activation(response, is_activated)
}

async fn answer(a2a: &Arc<A2a>, request: Request, id: &mut Id) -> Result<(Reply, Share), Refusal> {
    check_post(request.method())?;
    let request = a2a.gate.read(request, Transport::JsonRpc).await?;
    let operation = read(a2a, &request, id).await;
    let operation =
        operation.map_err(|why| a2a.gate.turn_away(&request, Transport::JsonRpc, why))?;
    perform(a2a, request, Transport::JsonRpc, operation).await
}

async fn read(a2a: &A2a, request: &RawRequest, id: &mut Id) -> Result<Operation, Refusal> {
    let frame = Frame::parse(request.json()?)?;
    *id = frame.id();
    let name = frame.answerable_method()?;
    check_service_parameters(&request.head)?;
    let unknown = || {
        Refusal::new(
            ErrorKind::MethodNotFound,
            format!("A2A 1.0 has no method {}", quoted(&name)),
        )
    };
    let method = Method::from_name(&name).ok_or_else(unknown)?;
    a2a.gate.make_room(request, frame.params()).await?;
    Operation::parse(a2a, method, frame.params())
}
