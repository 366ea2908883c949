//! MCP's methods: one JSON-RPC message in each POST, and plain JSON in answer.

use std::convert::Infallible;
use std::sync::Arc;

use adcp_a2a_wire::ErrorKind;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};

use super::interface::Mcp;
use super::revision::{self, Revision, WITH_HANDSHAKE};
use super::{origin, tools};
use crate::edge::auth::Purpose;
use crate::edge::http::{
    Frame, Id, JSON, RawRequest, check_post, counted, error_response, json_response, params,
};
use crate::edge::older::refuse_plainly;
use crate::model::{Ground, Invocation, Refusal, Transport, quoted};

/// How long a client may keep the tools and the introduction, which change only with a restart.
const KEEP_MILLISECONDS: u64 = 300_000;

enum Asked {
    Call(Invocation),
    Handshake(Handshake),
    /// Something that the revision refuses with a status and a code of its own.
    Refused(Response),
}

/// The methods that, like a card, tell nothing of any caller.
enum Handshake {
    Initialize { version: &'static str },
    Discover,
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
    let asked = read(mcp, &request, id).await;
    let (revision, asked) =
        asked.map_err(|why| mcp.gate.turn_away(&request, Transport::Mcp, why))?;
    let handshake = match asked {
        Asked::Refused(response) => return Ok(response),
        Asked::Handshake(handshake) => handshake,
        Asked::Call(invocation) => {
            let share = request.share.clone();
            let outcome = tools::call(mcp, request, invocation).await?;
            let members = common_members(mcp, revision, json!({}));
            let write = |out: &mut Vec<u8>| tools::write_members(out, &outcome);
            let body = id.result(|out| write_object(out, &members, write));
            return Ok(json_response(JSON, counted(body, &share)));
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
    let capabilities = json!({"tools": {}});
    let mut result = match handshake {
        Handshake::Notification => return Ok(StatusCode::ACCEPTED.into_response()),
        Handshake::Initialize { version } => {
            json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": server_info(mcp)})
        }
        Handshake::Discover => json!({
            "supportedVersions": revision::served(),
            "capabilities": capabilities,
            "instructions": mcp.card.description(),
        }),
        Handshake::Ping | Handshake::ListTools => json!({}),
    };
    if revision == Revision::Stateless {
        result["ttlMs"] = json!(KEEP_MILLISECONDS);
        result["cacheScope"] = json!("public");
    }
    let members = common_members(mcp, revision, result);
    Ok(match handshake {
        Handshake::ListTools => with_tools(mcp, id, &members),
        _ => json_response(
            JSON,
            id.result(|out| out.extend_from_slice(members.to_string().as_bytes())),
        ),
    })
}

async fn read(mcp: &Mcp, request: &RawRequest, id: &mut Id) -> Result<(Revision, Asked), Refusal> {
    let frame = Frame::parse(request.json().map_err(without_a2a_code)?)?;
    *id = frame.id();
    let method = frame.method()?;
    let headers = &request.head.headers;
    let revision = match revision::of(headers, &method, frame.params(), frame.is_notification()) {
        Ok(revision) => revision,
        Err(error) => {
            let response = error_response(id, &bad_request(String::new()), &error);
            return Ok((Revision::Stateless, Asked::Refused(response)));
        }
    };
    let unquoted = (method == "tools/call")
        .then(|| tools::unquoted(mcp, frame.params()))
        .flatten();
    let params = unquoted.as_deref().unwrap_or(frame.params());
    mcp.gate.make_room(request, params).await?;
    let is_stateless = revision == Revision::Stateless;
    let handshake = match (method.as_str(), frame.is_notification()) {
        // A buy whose answer nobody gets is worse than a refusal.
        ("tools/call", true) => return Err(bad_request("tools/call needs an id".into())),
        ("tools/call", false) => {
            return Ok((revision, Asked::Call(tools::invocation(mcp, params)?)));
        }
        (_, true) => Handshake::Notification,
        ("initialize", _) if !is_stateless => Handshake::Initialize {
            version: negotiate(params)?,
        },
        ("ping", _) if !is_stateless => Handshake::Ping,
        ("server/discover", _) if is_stateless => Handshake::Discover,
        ("tools/list", _) => Handshake::ListTools,
        _ => {
            let message = format!(
                "this agent serves MCP's tools, and has no method {}",
                quoted(&method)
            );
            let refusal = Refusal::new(ErrorKind::MethodNotFound, message);
            if !is_stateless {
                return Err(refusal);
            }
            let mut response = refuse_plainly(id, &refusal);
            *response.status_mut() = StatusCode::NOT_FOUND;
            return Ok((revision, Asked::Refused(response)));
        }
    };
    Ok((revision, Asked::Handshake(handshake)))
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

fn negotiate(json: &str) -> Result<&'static str, Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Initialize {
        protocol_version: String,
    }
    let asked = params::<Initialize>(json)?.protocol_version;
    Ok(WITH_HANDSHAKE
        .into_iter()
        .find(|served| *served == asked)
        .unwrap_or(WITH_HANDSHAKE[0]))
}

fn server_info(mcp: &Mcp) -> Value {
    let card = &mcp.card;
    json!({"name": card.name(), "version": card.agent.version, "description": card.description()})
}

/// Adds what every result of the revision has.
fn common_members(mcp: &Mcp, revision: Revision, mut result: Value) -> Value {
    if revision == Revision::Stateless {
        result["resultType"] = json!("complete");
        result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server_info(mcp)});
    }
    result
}

/// Writes an object of what `write_first` appends, and of the members of `rest`.
fn write_object(out: &mut Vec<u8>, rest: &Value, write_first: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'{');
    write_first(out);
    for (name, member) in rest.as_object().into_iter().flatten() {
        out.extend_from_slice(format!(",{}:{member}", json!(name)).as_bytes());
    }
    out.push(b'}');
}

/// The tools may fill a megabyte and need no credentials, so slow readers must not each hold a copy.
fn with_tools(mcp: &Mcp, id: &Id, members: &Value) -> Response {
    let result = mcp.listing.tools(&mcp.engine.skills, &mcp.engine.served);
    let mut start = 0;
    let mut before = Bytes::from(id.result(|out| {
        write_object(out, members, |out| {
            out.extend_from_slice(br#""tools":"#);
            start = out.len();
        })
    }));
    let after = before.split_off(start);
    let length = before.len() + result.len() + after.len();
    let pieces = stream::iter([before, result, after].map(Ok::<_, Infallible>));
    let mut response = json_response(JSON, Body::from_stream(pieces));
    response.headers_mut().insert(CONTENT_LENGTH, length.into());
    response
}
