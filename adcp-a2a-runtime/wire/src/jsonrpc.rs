//! JSON-RPC 2.0 framing, shared by A2A 1.0, A2A 0.3 and MCP.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{A2aError, ErrorKind};

/// Every answer and every event of a stream repeats the id.
const LONGEST_ID: usize = 4096;

/// A request's members, not yet checked, so that a refusal can carry the request's id.
#[derive(Debug, Deserialize)]
pub struct Frame<'a> {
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

fn malformed(message: &str) -> A2aError {
    A2aError::new(ErrorKind::InvalidRequest, message)
}

/// Checks that `json` is well formed, without recursion and without building anything.
pub fn check_syntax(json: &str) -> Result<(), A2aError> {
    let refuse = |cause| {
        A2aError::new(
            ErrorKind::Parse,
            format!("the body is not valid JSON: {cause}"),
        )
    };
    serde_json::from_str::<IgnoredAny>(json)
        .map(drop)
        .map_err(refuse)
}

impl<'a> Frame<'a> {
    pub fn parse(json: &'a str) -> Result<Self, A2aError> {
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
    pub fn id(&self) -> Id {
        Id(self
            .id
            .filter(|id| is_id(id))
            .map_or("null", RawValue::get)
            .to_owned())
    }

    pub fn is_notification(&self) -> bool {
        self.id.is_none()
    }

    /// The method's name, once the framing has been checked.
    pub fn method(&self) -> Result<String, A2aError> {
        let text = |member: Option<&RawValue>| serde_json::from_str::<String>(member?.get()).ok();
        if text(self.jsonrpc).as_deref() != Some("2.0") {
            return Err(malformed(r#"jsonrpc must be "2.0""#));
        }
        if !self.id.is_none_or(is_id) {
            return Err(malformed(&format!(
                "id must be a string or a number, of at most {LONGEST_ID} bytes"
            )));
        }
        text(self.method).ok_or_else(|| malformed("method must be a string"))
    }

    /// Like [`method`](Self::method), for A2A. A buy whose answer nobody gets is worse than a refusal.
    pub fn answerable_method(&self) -> Result<String, A2aError> {
        let method = self.method()?;
        let refusal = || malformed("the request needs an id; A2A has no notifications");
        self.id.map(|_| method).ok_or_else(refusal)
    }

    /// The text of the parameters, which may be absent.
    pub fn params(&self) -> &'a str {
        self.params.map_or("{}", RawValue::get)
    }
}

fn is_id(id: &RawValue) -> bool {
    !id.get().starts_with(['{', '[', 't', 'f']) && id.get().len() <= LONGEST_ID
}

/// A request's id, as it was written.
#[derive(Clone, Debug)]
pub struct Id(String);

impl Default for Id {
    fn default() -> Self {
        Self("null".to_owned())
    }
}

impl Id {
    /// A response whose `result` is what `write` appends.
    pub fn result(&self, write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        self.response("result", write)
    }

    /// A response with this `error` member.
    pub fn error(&self, error: &Value) -> Vec<u8> {
        self.response("error", |out| {
            out.extend_from_slice(error.to_string().as_bytes())
        })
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
