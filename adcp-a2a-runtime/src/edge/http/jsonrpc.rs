//! JSON-RPC 2.0 framing, shared by A2A 1.0, A2A 0.3 and MCP.

use adcp_a2a_wire::ErrorKind;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::response::{JSON, refusal_response, status_of};
use crate::model::{Ground, Refusal};

/// A request's members, not yet checked, so that a refusal can carry the request's id.
#[derive(Deserialize)]
pub(crate) struct Frame<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

fn even_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

fn malformed(message: &str) -> Refusal {
    Refusal::new(ErrorKind::InvalidRequest, message)
}

pub(crate) fn check_post(verb: &Method) -> Result<(), Refusal> {
    let refusal = || Refusal::on_ground(Ground::NotPost, "JSON-RPC requests are sent by POST");
    (verb == Method::POST).then_some(()).ok_or_else(refusal)
}

/// Checks that `json` is well formed, without recursion and without building anything.
pub(crate) fn check_syntax(json: &str) -> Result<(), Refusal> {
    let refuse = |cause| {
        Refusal::new(
            ErrorKind::Parse,
            format!("the body is not valid JSON: {cause}"),
        )
    };
    serde_json::from_str::<IgnoredAny>(json)
        .map(drop)
        .map_err(refuse)
}

impl<'a> Frame<'a> {
    pub(crate) fn parse(json: &'a str) -> Result<Self, Refusal> {
        // serde would also read the struct from an array.
        let fault = match json
            .trim_start()
            .starts_with('{')
            .then(|| serde_json::from_str(json))
        {
            Some(Ok(frame)) => return Ok(frame),
            Some(Err(cause)) => format!("the request can't be read: {cause}"),
            None => "the body must be one JSON-RPC request; batches are not served".to_owned(),
        };
        check_syntax(json)?;
        Err(malformed(&fault))
    }

    /// The id to answer with.
    pub(crate) fn id(&self) -> Id {
        Id(self
            .id
            .filter(|id| is_id(id))
            .map_or("null", RawValue::get)
            .to_owned())
    }

    #[cfg(feature = "mcp")]
    pub(crate) fn is_notification(&self) -> bool {
        self.id.is_none()
    }

    /// The method's name, once the framing has been checked.
    pub(crate) fn method(&self) -> Result<String, Refusal> {
        let text = |member: Option<&RawValue>| serde_json::from_str::<String>(member?.get()).ok();
        if text(self.jsonrpc).as_deref() != Some("2.0") {
            return Err(malformed(r#"jsonrpc must be "2.0""#));
        }
        if !self.id.is_none_or(is_id) {
            return Err(malformed("id must be a string or a number"));
        }
        text(self.method).ok_or_else(|| malformed("method must be a string"))
    }

    /// Like [`method`](Self::method), for A2A. A buy whose answer nobody gets is worse than a refusal.
    pub(crate) fn answerable_method(&self) -> Result<String, Refusal> {
        let method = self.method()?;
        let refusal = || malformed("the request needs an id; A2A has no notifications");
        self.id.map(|_| method).ok_or_else(refusal)
    }

    /// The text of the parameters, which may be absent.
    pub(crate) fn params(&self) -> &'a str {
        self.params.map_or("{}", RawValue::get)
    }
}

fn is_id(id: &RawValue) -> bool {
    !id.get().starts_with(['{', '[', 't', 'f'])
}

/// A request's id, as it was written.
#[derive(Clone, Debug)]
pub(crate) struct Id(String);

impl Default for Id {
    fn default() -> Self {
        Self("null".to_owned())
    }
}

impl Id {
    /// A response whose `result` is what `write` appends.
    pub(crate) fn result(&self, write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        self.response("result", write)
    }

    /// A response with this `error` member, and the refusal's status and headers.
    pub(crate) fn refuse(&self, refusal: &Refusal, error: &Value) -> Response {
        let body = self.response("error", |out| {
            out.extend_from_slice(error.to_string().as_bytes())
        });
        refusal_response(
            refusal,
            status_of(refusal).unwrap_or(StatusCode::OK),
            JSON,
            body,
        )
    }

    fn response(&self, member: &str, write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut out = Vec::with_capacity(512);
        for piece in [r#"{"jsonrpc":"2.0","id":"#, &self.0, ",\"", member, "\":"] {
            out.extend_from_slice(piece.as_bytes());
        }
        write(&mut out);
        out.push(b'}');
        out
    }
}
