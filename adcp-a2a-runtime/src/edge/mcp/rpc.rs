//! MCP's methods: one JSON-RPC message in each POST, and plain JSON in answer.

use std::convert::Infallible;
use std::sync::Arc;

use adcp_a2a_wire::ErrorKind;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_LENGTH;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};

use super::interface::Mcp;
use super::{origin, tools};
use crate::edge::auth::Purpose;
use crate::edge::http::{Frame, Id, JSON, check_post, counted, json_response, params};
use crate::edge::older::refuse_plainly;
use crate::model::{Ground, Refusal, Transport, quoted};

/// Newest first.
const VERSIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const VERSION_HEADER: &str = "mcp-protocol-version";

/// The methods that, like a card, tell nothing of any caller.
enum Handshake {
    Initialize { version: &'static str },
    Ping,
    ListTools,
    Notification,
}

pub(super) async fn serve(State(mcp): State<Arc<Mcp>>, request: Request) -> Response {
    let mut id = Id::default();
    answer(&mcp, request, &mut id)
        .await
        .inspect_err(|refusal| mcp.gate.note(refusal))
        .unwrap_or_else(|refusal| refuse_plainly(&id, &refusal))
}

async fn answer(mcp: &Arc<Mcp>, request: Request, id: &mut Id) -> Result<Response, Refusal> {
    let request = mcp.gate.read(request, Transport::Mcp).await?;
    origin::check(mcp, &request.head)?;
    check_post(&request.head.method)?;
    let frame = Frame::parse(request.json().map_err(without_a2a_code)?)?;
    *id = frame.id();
    let method = frame.method()?;
    check_version(&request.head.headers)?;
    mcp.gate.make_room(&request, frame.params()).await?;
    let handshake = match (method.as_str(), frame.is_notification()) {
        // A buy whose answer nobody gets is worse than a refusal.
        ("tools/call", true) => return Err(bad_request("tools/call needs an id".into())),
        ("tools/call", false) => {
            let invocation = tools::invocation(mcp, frame.params())?;
            let share = request.share.clone();
            let outcome = tools::call(mcp, request, invocation).await?;
            return Ok(json_response(
                JSON,
                counted(id.result(|out| tools::write_result(out, &outcome)), &share),
            ));
        }
        (_, true) => Handshake::Notification,
        ("initialize", _) => Handshake::Initialize {
            version: negotiate(frame.params())?,
        },
        ("ping", _) => Handshake::Ping,
        ("tools/list", _) => Handshake::ListTools,
        _ => {
            let message = format!(
                "this agent serves MCP's tools, and has no method {}",
                quoted(&method)
            );
            return Err(Refusal::new(ErrorKind::MethodNotFound, message));
        }
    };
    let purpose = Purpose {
        invocation: None,
        is_public: true,
    };
    mcp.gate
        .identify(request, Transport::Mcp, purpose)
        .await?
        .count_request(&mcp.gate.limits)?;
    Ok(match handshake {
        Handshake::Initialize { version } => result(id, &introduction(mcp, version)),
        Handshake::Ping => result(id, &json!({})),
        Handshake::ListTools => shared_result(id, tools::list(mcp)),
        Handshake::Notification => StatusCode::ACCEPTED.into_response(),
    })
}

fn without_a2a_code(refusal: Refusal) -> Refusal {
    if refusal.native.kind != ErrorKind::ContentTypeNotSupported {
        return refusal;
    }
    let message = format!("the Content-Type must be {JSON}");
    Refusal::on_ground(Ground::WrongMediaType, message)
}

fn bad_request(message: String) -> Refusal {
    Refusal::on_ground(Ground::Malformed, message)
}

/// A client of a later revision falls back to `initialize` only if this refusal has none of that
/// revision's own error codes.
fn check_version(headers: &HeaderMap) -> Result<(), Refusal> {
    match headers.get(VERSION_HEADER) {
        Some(asked) if !VERSIONS.iter().any(|served| asked == served) => Err(bad_request(format!(
            "MCP-Protocol-Version must be one of {}",
            VERSIONS.join(", ")
        ))),
        _ => Ok(()),
    }
}

fn negotiate(json: &str) -> Result<&'static str, Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Initialize {
        protocol_version: String,
    }
    let asked = params::<Initialize>(json)?.protocol_version;
    Ok(VERSIONS
        .into_iter()
        .find(|served| *served == asked)
        .unwrap_or(VERSIONS[0]))
}

fn introduction(mcp: &Mcp, version: &str) -> Value {
    let card = &mcp.card;
    json!({
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": card.name(), "version": card.agent.version, "description": card.description()},
    })
}

fn result(id: &Id, value: &Value) -> Response {
    json_response(
        JSON,
        id.result(|out| out.extend_from_slice(value.to_string().as_bytes())),
    )
}

/// The tools may fill a megabyte and need no credentials, so slow readers must not each hold a copy.
fn shared_result(id: &Id, result: Bytes) -> Response {
    let mut start = 0;
    let mut before = Bytes::from(id.result(|out| start = out.len()));
    let after = before.split_off(start);
    let length = before.len() + result.len() + after.len();
    let pieces = stream::iter([before, result, after].map(Ok::<_, Infallible>));
    let mut response = json_response(JSON, Body::from_stream(pieces));
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response
}
