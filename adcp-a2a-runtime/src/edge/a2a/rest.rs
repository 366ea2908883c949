//! The HTTP+JSON binding.

use std::sync::Arc;

use adcp_a2a_wire::{A2A_JSON, ErrorKind, Method};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::ACCEPT;
use axum::response::Response;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::headers::{check_service_parameters, confirm_activation, is_activated};
use super::interface::A2a;
use super::methods::{Reply, perform};
use super::operation::Operation;
use crate::edge::http::{JSON, RawRequest, check_syntax, params, refusal_response, status_of};
use crate::model::{Refusal, Share, Transport};

pub(super) async fn serve(State(a2a): State<Arc<A2a>>, request: Request) -> Response {
    let is_activated = is_activated(request.headers());
    let wants_plain_json = request
        .headers()
        .get(ACCEPT)
        .is_some_and(|accepted| accepted == JSON);
    let media_type = if wants_plain_json { JSON } else { A2A_JSON };
    let response = match answer(&a2a, request).await {
        Ok((reply, share)) => reply.respond(share, media_type, |write| {
            let mut out = Vec::with_capacity(512);
            write(&mut out);
            out
        }),
        Err(refusal) => {
            a2a.gate.note(&refusal);
            let usual = StatusCode::from_u16(refusal.native.kind.http_status()).unwrap_or_default();
            let status = status_of(&refusal).unwrap_or(usual);
            let mut body = refusal.native.to_rest();
            body["error"]["code"] = status.as_u16().into();
            refusal_response(&refusal, status, media_type, body.to_string().into())
        }
    };
    confirm_activation(response, is_activated)
}

async fn answer(a2a: &Arc<A2a>, request: Request) -> Result<(Reply, Share), Refusal> {
    let request = a2a.gate.read(request, Transport::HttpJson).await?;
    let operation = read(a2a, &request).await;
    let operation =
        operation.map_err(|why| a2a.gate.turn_away(&request, Transport::HttpJson, why))?;
    perform(a2a, request, Transport::HttpJson, operation).await
}

async fn read(a2a: &A2a, request: &RawRequest) -> Result<Operation, Refusal> {
    let body = Some(request.json()?).filter(|body| !body.trim().is_empty());
    body.map_or(Ok(()), check_syntax)?;
    check_service_parameters(&request.head)?;

    let unknown = || {
        Refusal::new(
            ErrorKind::MethodNotFound,
            "A2A 1.0 has no such method and route",
        )
    };
    let (method, in_path) = request.rest_route().ok_or_else(unknown)?;

    let body = body.unwrap_or("{}");
    a2a.gate.make_room(request, body).await?;
    if matches!(method, Method::SendMessage | Method::SendStreamingMessage) {
        Operation::parse(a2a, method, body)
    } else {
        let json = gather(body, request.head.uri.query(), &in_path)?;
        Operation::parse(a2a, method, &json)
    }
}

/// The parameters of body, query and path as one object. The path has the last word.
fn gather(body: &str, query: Option<&str>, in_path: &[(&str, &str)]) -> Result<String, Refusal> {
    let mut members: Map<String, Value> = params(body)?;
    let in_query: Vec<(String, String)> = serde_urlencoded::from_str(query.unwrap_or_default())
        .map_err(|_| Refusal::invalid_params("query", "the query string is malformed"))?;
    let in_query = in_query.into_iter().filter(|(_, value)| !value.is_empty());
    members.extend(in_query.map(|(name, value)| (name, value.into())));
    members.remove("task_id");
    for (name, value) in in_path {
        members.insert(
            (*name).to_owned(),
            percent_decode_str(value).decode_utf8_lossy().into(),
        );
    }
    Ok(Value::Object(members).to_string())
}
