//! Which revision of MCP a request is in, and whether it keeps that revision's rules.

use adcp_a2a_wire::ErrorKind;
use axum::http::HeaderMap;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::model::quoted;

/// The revision in which each request stands alone.
pub(super) const STATELESS: &str = "2026-07-28";
/// The revisions that begin with `initialize`, the newest first.
pub(super) const WITH_HANDSHAKE: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const VERSION_HEADER: &str = "MCP-Protocol-Version";
const METHOD_HEADER: &str = "Mcp-Method";
const NAME_HEADER: &str = "Mcp-Name";
const HEADER_MISMATCH: i64 = -32020;
const UNSUPPORTED_VERSION: i64 = -32022;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Revision {
    WithHandshake,
    Stateless,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    name: Option<String>,
    #[serde(rename = "_meta")]
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<IgnoredAny>,
}

pub(super) fn served() -> Vec<&'static str> {
    [STATELESS].into_iter().chain(WITH_HANDSHAKE).collect()
}

/// A refusal is the `error` of a JSON-RPC response, whose HTTP status is 400.
pub(super) fn of(
    headers: &HeaderMap,
    method: &str,
    params: &str,
    is_notification: bool,
) -> Result<Revision, Value> {
    let header = |name| headers.get(name).map(|it| it.to_str().unwrap_or_default());
    let refuse = |code, message: String| Err(json!({"code": code, "message": message}));
    let version = header(VERSION_HEADER);
    let has_handshake =
        |version: Option<&str>| version.is_none_or(|it| WITH_HANDSHAKE.contains(&it));
    let Params { name, meta } = serde_json::from_str(params).unwrap_or_default();
    if has_handshake(version) && has_handshake(meta.version.as_deref()) {
        return Ok(Revision::WithHandshake);
    }
    if is_notification && version == Some(STATELESS) {
        return Ok(Revision::Stateless);
    }
    // Such a client does not speak the stateless revision, and this code sends it to `initialize`.
    if meta.version.is_none() && header(METHOD_HEADER).is_none() {
        let message = format!(
            "{VERSION_HEADER} must be one of {}, or {STATELESS} with {METHOD_HEADER} and _meta",
            WITH_HANDSHAKE.join(", ")
        );
        return refuse(ErrorKind::InvalidRequest.code(), message);
    }
    let missing = |member| {
        let message = format!("params._meta needs io.modelcontextprotocol/{member}");
        refuse(ErrorKind::InvalidParams.code(), message)
    };
    let mismatch = |header, body: &str| {
        refuse(
            HEADER_MISMATCH,
            format!(
                "the header {header} must be {}, as in the body",
                quoted(body)
            ),
        )
    };
    let Some(asked) = meta.version else {
        return missing("protocolVersion");
    };
    if version != Some(&asked) {
        return mismatch(VERSION_HEADER, &asked);
    }
    if asked != STATELESS {
        let data = json!({"supported": served(), "requested": asked});
        return Err(
            json!({"code": UNSUPPORTED_VERSION, "message": "this revision of MCP is not served", "data": data}),
        );
    }
    if header(METHOD_HEADER) != Some(method) {
        return mismatch(METHOD_HEADER, method);
    }
    if let Some(name) = name.filter(|_| method == "tools/call")
        && header(NAME_HEADER).and_then(decoded).as_deref() != Some(name.as_bytes())
    {
        return mismatch(NAME_HEADER, &name);
    }
    match meta.capabilities {
        Some(_) => Ok(Revision::Stateless),
        None => missing("clientCapabilities"),
    }
}

/// A name that a header can't hold is sent as `=?base64?...?=`.
fn decoded(header: &str) -> Option<Vec<u8>> {
    match header
        .strip_prefix("=?base64?")
        .and_then(|it| it.strip_suffix("?="))
    {
        Some(encoded) => STANDARD.decode(encoded).ok(),
        None => Some(header.into()),
    }
}
