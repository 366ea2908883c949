//! The HTTP+JSON binding.

use std::sync::Arc;

use adcp_a2a_wire::{A2A_JSON, ErrorKind, Method};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::ACCEPT;
use axum::response::Response;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::methods::{Reply, perform};
use super::operation::{Operation, params};
use super::{check_service_parameters, confirm_activation, is_activated};
use crate::call::Transport;
use crate::error::Refusal;
use crate::http::jsonrpc::check_syntax;
use crate::http::{JSON, RawRequest, check_shape};
use crate::service::Core;

const PREFIX: &str = "/a2a/rest";

/// A method, and the parameters that its path holds.
type Route<'a> = (Method, Vec<(&'static str, &'a str)>);

pub(super) async fn serve(State(core): State<Arc<Core>>, request: Request) -> Response {
    let is_activated = is_activated(request.headers());
    let wants_plain_json = request
        .headers()
        .get(ACCEPT)
        .is_some_and(|accepted| accepted == JSON);
    let media_type = if wants_plain_json { JSON } else { A2A_JSON };
    let response = match answer(&core, request).await {
        Ok(reply) => reply.respond(media_type, |write| {
            let mut out = Vec::with_capacity(512);
            write(&mut out);
            out
        }),
        Err(refusal) => {
            let usual = StatusCode::from_u16(refusal.native.kind.http_status()).unwrap_or_default();
            let mut body = refusal.native.to_rest();
            body["error"]["code"] = refusal.status.unwrap_or(usual).as_u16().into();
            refusal.respond(usual, media_type, body.to_string().into())
        }
    };
    confirm_activation(response, is_activated)
}

async fn answer(core: &Arc<Core>, request: Request) -> Result<Reply, Refusal> {
    let request = RawRequest::read(core, request).await?;
    let body = Some(request.json()?).filter(|body| !body.trim().is_empty());
    body.map_or(Ok(()), check_syntax)?;
    check_service_parameters(&request.head)?;

    let path = request
        .head
        .uri
        .path()
        .strip_prefix(PREFIX)
        .unwrap_or_default();
    let segments: Vec<_> = path.trim_matches('/').split('/').collect();
    let verb = request.head.method.as_str();
    // The card names no tenant, so one in the path selects nothing.
    let found = route(verb, &segments).or_else(|| route(verb, &segments[1..]));
    let unknown = || {
        Refusal::new(
            ErrorKind::MethodNotFound,
            "A2A 1.0 has no such method and route",
        )
    };
    let (method, in_path) = found.ok_or_else(unknown)?;

    let operation = if matches!(method, Method::SendMessage | Method::SendStreamingMessage) {
        Operation::parse(core, method, body.unwrap_or("{}"))?
    } else {
        let json = gather(core, body, request.head.uri.query(), &in_path)?;
        Operation::parse(core, method, &json)?
    };
    perform(core, request, Transport::HttpJson, operation).await
}

fn route<'a>(verb: &str, segments: &[&'a str]) -> Option<Route<'a>> {
    const PUSH: &str = "pushNotificationConfigs";
    Some(match (verb, segments) {
        ("POST", [one]) if action(one) == ("message", "send") => (Method::SendMessage, vec![]),
        ("POST", [one]) if action(one) == ("message", "stream") => {
            (Method::SendStreamingMessage, vec![])
        }
        ("GET", ["extendedAgentCard"]) => (Method::GetExtendedAgentCard, vec![]),
        ("GET", ["tasks"]) => (Method::ListTasks, vec![]),
        (_, ["tasks", task]) => match (verb, action(task)) {
            ("POST", (id, "cancel")) => (Method::CancelTask, vec![("id", id)]),
            ("GET" | "POST", (id, "subscribe")) => (Method::SubscribeToTask, vec![("id", id)]),
            ("GET", _) => (Method::GetTask, vec![("id", task)]),
            _ => return None,
        },
        ("POST", ["tasks", task, PUSH]) => (Method::CreatePushConfig, vec![("taskId", task)]),
        ("GET", ["tasks", task, PUSH]) => (Method::ListPushConfigs, vec![("taskId", task)]),
        ("GET", ["tasks", task, PUSH, id]) => {
            (Method::GetPushConfig, vec![("taskId", task), ("id", id)])
        }
        ("DELETE", ["tasks", task, PUSH, id]) => {
            (Method::DeletePushConfig, vec![("taskId", task), ("id", id)])
        }
        _ => return None,
    })
}

/// Splits `id:cancel`. Some clients and proxies escape the colon.
fn action(segment: &str) -> (&str, &str) {
    [":", "%3A", "%3a"]
        .iter()
        .find_map(|colon| segment.rsplit_once(colon))
        .unwrap_or((segment, ""))
}

/// The parameters of body, query and path as one object. The path has the last word.
fn gather(
    core: &Core,
    body: Option<&str>,
    query: Option<&str>,
    in_path: &[(&str, &str)],
) -> Result<String, Refusal> {
    let body = body.unwrap_or("{}");
    check_shape(body, &core.limits)?;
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
